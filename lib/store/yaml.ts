import { isNode, parseDocument } from "yaml";
import { errorMessage } from "../errors.ts";
import { nestsTooDeep, TOO_DEEP } from "./json.ts";
import { LIMITS } from "./limits.ts";
import { type Document, failed, lineAt, type Parsed } from "./parsed.ts";

export function parseYaml(text: string): Parsed<Document> {
  const document = parseDocument(text, { prettyErrors: false, logLevel: "error" });
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const [start] = error.pos;
    const key = /^[^:\n]*/.exec(text.slice(start))?.[0];
    const hint = /^[*!]/.test(text.slice(start)) ? QUOTE_HINT : "";
    return failed(
      error.code === "DUPLICATE_KEY" ? `duplicate key "${key}"` : `not valid YAML: ${error.message}${hint}`,
      lineAt(text, start),
    );
  }

  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: LIMITS.yamlAliases });
  } catch (cause) {
    const message = errorMessage(cause);
    return failed(
      message.includes("alias count")
        ? `it uses more than the limit of ${LIMITS.yamlAliases} YAML aliases`
        : `not valid YAML: ${message}${QUOTE_HINT}`,
    );
  }
  if (nestsTooDeep(value)) return failed(TOO_DEEP);
  return {
    value: {
      value: withoutEmptyKeys(value ?? {}),
      async lineOf(place) {
        const node = document.getIn(place, true);
        return isNode(node) && node.range ? lineAt(text, node.range[0]) : undefined;
      },
    },
  };
}

const QUOTE_HINT = "; put quotes around a value that starts with * or !";

/** A key with nothing after it, as in "checks:", means the same as no key. */
function withoutEmptyKeys(value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== null));
}
