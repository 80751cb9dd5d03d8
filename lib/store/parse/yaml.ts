import {
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  type Node,
  parseDocument,
  type Scalar,
  visit,
  type YAMLError,
} from "yaml";
import { errorMessage } from "../../errors.ts";
import { bounded } from "./bounded.ts";
import { isInexact, nestsTooDeep } from "./json.ts";
import { LIMITS, TOO_DEEP } from "./limits.ts";
import { type Document, failed, lineAt, type Parsed } from "./parsed.ts";

const QUOTE_HINT = "put quotes around a value that starts with * or !";
const TOO_MANY_ALIASES = `it uses more than the limit of ${LIMITS.yamlAliases} YAML aliases`;
/** Keys that some reader takes for a merge, a number, a truth value or null, unless they are quoted. */
const MORE_THAN_TEXT = /^(<<|=|~|[-+.\d].*|null|true|false|yes|no|on|off|y|n|)$/i;
/** Between brackets, libyaml ends an unquoted value at some of these, and the rest may open a string or a comment. */
const DOUBTFUL_IN_FLOW = /[?"'#]|^:|:$/;
const PLAIN_ANCHOR = /^[\w-]+$/;
/** Only what JSON can hold, whatever version the file names. The library's check for equal keys is quadratic. */
const OPTIONS = {
  schema: "core",
  merge: true,
  stringKeys: true,
  uniqueKeys: false,
  prettyErrors: false,
  logLevel: "error",
} as const;

/**
 * `asWritten` is for comparing two versions. 3.10 then differs from 3.1, "yes" from yes, and `<<` is a key like any other,
 * since readers disagree about each.
 */
export function parseYaml(text: string, { asWritten = false } = {}): Parsed<Document> {
  return bounded(() => {
    const document = parseDocument(text, { ...OPTIONS, merge: !asWritten });
    const error = document.errors[0] ?? document.warnings[0];
    if (error) return failed(describeError(error, text), lineAt(text, error.pos[0]));
    const fault = findFault(document.contents);
    if (fault) return failed(fault.problem, lineAt(text, fault.node.range?.[0] ?? 0));

    if (asWritten && document.directives?.yaml.explicit) return failed("it names a YAML version");
    if (asWritten && hasDoubtfulAnchor(document.contents)) return failed("an anchor is doubtful");
    if (asWritten && hasDoubtfulFlow(document.contents)) return failed("a value needs quotes");
    if (asWritten) visit(document, { Scalar: keepSpelling });

    let value: unknown;
    try {
      value = document.toJS({ maxAliasCount: LIMITS.yamlAliases + 1 });
    } catch (cause) {
      const message = errorMessage(cause);
      return failed(
        message.includes("alias count") ? TOO_MANY_ALIASES : `not valid YAML: ${message}`,
      );
    }
    if (nestsTooDeep(value)) return failed(TOO_DEEP);
    return {
      value: {
        value: asWritten ? value : withoutEmptyKeys(value ?? {}),
        async lineOf(place) {
          const parent = document.getIn(place.slice(0, -1), true);
          const pair =
            isMap(parent) &&
            parent.items.find(({ key }) => isScalar(key) && key.value === place.at(-1));
          const node = pair ? pair.key : document.getIn(place, true);
          return isNode(node) && node.range ? lineAt(text, node.range[0]) : undefined;
        },
      },
    };
  });
}

function keepSpelling(role: unknown, scalar: Scalar): void {
  const { type, source = "" } = scalar;
  if (role !== "key") scalar.value = `${type} ${source}`;
  else if (type !== "PLAIN" && (MORE_THAN_TEXT.test(source) || source.startsWith('"')))
    scalar.value = JSON.stringify(source);
}

/** An alias of a key would be a value without its spelling. And where a name ends, libyaml takes the rest for the value. */
function hasDoubtfulAnchor(top: Node | null): boolean {
  let found = false;
  visit(top, (role, node) => {
    if (isNode(node) && node.anchor) found ||= role === "key" || !PLAIN_ANCHOR.test(node.anchor);
  });
  return found;
}

function hasDoubtfulFlow(top: Node | null): boolean {
  let found = false;
  visit(top, {
    Scalar(_, { type, source = "" }, path) {
      const isInFlow = path.some((outer) => isCollection(outer) && outer.flow);
      found ||= isInFlow && type === "PLAIN" && DOUBTFUL_IN_FLOW.test(source);
    },
  });
  return found;
}

function describeError({ code, message, pos: [start] }: YAMLError, text: string): string {
  if (code === "RESOURCE_EXHAUSTION") return TOO_DEEP;
  if (code === "MULTIPLE_DOCS") return 'expected one YAML document, found a second after "---"';
  const found = (text.slice(start, start + 40).split("\n")[0] as string).replaceAll(
    "\u00a0",
    "<no-break space>",
  );
  const hint = /^[*!]/.test(found) ? `; ${QUOTE_HINT}` : "";
  return `not valid YAML: ${message.slice(0, 200)}, found ${found ? JSON.stringify(found) : "the end of the line"}${hint}`;
}

/** What is valid YAML, but would not mean what its writer sees. */
function findFault(top: Node | null): { node: Node; problem: string } | undefined {
  const anchors = new Set<string | undefined>();
  let aliases = 0;
  function problemOf(node: Node): [Node, string] | undefined {
    anchors.add(node.anchor);
    // YAML reads "! grep TODO" as the tag "!" and the opposite command.
    if (node.tag) return [node, `expected a plain value, found a YAML tag; ${QUOTE_HINT}`];
    if (isAlias(node) && !anchors.has(node.source))
      return [node, `*${node.source} names no anchor; ${QUOTE_HINT}`];
    if (isAlias(node) && ++aliases > LIMITS.yamlAliases) return [node, TOO_MANY_ALIASES];
    if (isScalar(node) && isInexact(node.value, node.source))
      return [node, `the number ${node.source} cannot be held exactly; put it in quotes`];
    const keys = new Set<string>();
    for (const { key } of isMap(node) ? node.items : []) {
      if (keys.has(String(key))) return [isNode(key) ? key : node, `duplicate key "${key}"`];
      keys.add(String(key));
    }
    return undefined;
  }

  let fault: [Node, string] | undefined;
  visit(top, (_, node, path) => {
    if (isNode(node)) fault = path.length > 2 * LIMITS.nesting ? [node, TOO_DEEP] : problemOf(node);
    return fault && visit.BREAK;
  });
  return fault && { node: fault[0], problem: fault[1] };
}

/** A key with nothing after it, as in "checks:", means the same as no key. */
function withoutEmptyKeys(value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== null));
}
