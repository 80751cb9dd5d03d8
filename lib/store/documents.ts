import type { ErrorObject, ValidateFunction } from "ajv";
import { parseJson } from "./json.ts";
import { LIMITS } from "./limits.ts";
import { type Document, failed, type Parsed, type Place } from "./parsed.ts";
import { builtInValidator } from "./schemas.ts";
import { type Blob, decodeText } from "./text.ts";

const SCHEMA_VERSION = 1;

/** A built-in schema's name, or a compiled schema of the user's. */
export type Schema = string | ValidateFunction | undefined;

export async function readJson<T>(blob: Blob, schema: Schema, mostBytes = LIMITS.jsonBytes): Promise<Parsed<T>> {
  const text = decodeText(blob, mostBytes);
  return text.problems ? text : validated(await parseJson(text.value), schema);
}

export async function readYaml<T>(blob: Blob, schema: Schema): Promise<Parsed<T>> {
  const text = decodeText(blob, LIMITS.textBytes);
  return text.problems ? text : readYamlText(text.value, schema);
}

export async function readYamlText<T>(text: string, schema: Schema): Promise<Parsed<T>> {
  const { parseYaml } = await import("./yaml.ts");
  return validated(parseYaml(text), schema);
}

async function validated<T>(parsed: Parsed<Document>, schema: Schema): Promise<Parsed<T>> {
  if (parsed.problems) return parsed;
  const { value, lineOf } = parsed.value;
  const version = (value as { schema_version?: unknown } | null)?.schema_version;
  if (typeof schema === "string" && typeof version === "number" && version > SCHEMA_VERSION) {
    return failed(`its schema_version is ${version}, and this version reads ${SCHEMA_VERSION}: upgrade git-skill`);
  }
  const validate = typeof schema === "string" ? await builtInValidator(schema) : schema;
  if (!validate || validate(value)) return { value: value as T };

  // The errors inside a conditional say more than the conditional's own.
  const errors = (validate.errors ?? []).filter(({ keyword }) => keyword !== "if" && keyword !== "propertyNames");
  const problems = errors.slice(0, LIMITS.problemsPerFile).map(async (error) => {
    const { place, found } = locate(value, error.instancePath);
    const name = place
      .map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`))
      .join("")
      .replace(/^\./, "");
    const key = error.params.additionalProperty;
    return {
      line: await lineOf(key ? [...place, key] : place),
      text: `at ${name || "the top level"}: ${describe(error, found)}`,
    };
  });
  return { problems: await Promise.all(problems) };
}

function locate(value: unknown, pointer: string): { place: Place; found: unknown } {
  const place: Place = [];
  let found = value;
  for (const escaped of pointer.split("/").slice(1)) {
    const key = escaped.replaceAll("~1", "/").replaceAll("~0", "~");
    place.push(Array.isArray(found) ? Number(key) : key);
    found = (found as Record<string, unknown>)[key];
  }
  return { place, found };
}

function describe({ keyword, params, message, propertyName }: ErrorObject, value: unknown): string {
  const shown = JSON.stringify(propertyName ?? value);
  const found = `found ${shown.length > 60 ? `${shown.slice(0, 57)}...` : shown}`;
  if (keyword === "required") return `expected the key "${params.missingProperty}", found none`;
  if (keyword === "additionalProperties")
    return `expected only the documented keys, found "${params.additionalProperty}"`;
  if (keyword === "type") return `expected ${[params.type].flat().join(" or ")}, ${found}`;
  if (keyword === "enum") return `expected one of ${params.allowedValues.join(", ")}, ${found}`;
  if (keyword === "const") return `expected ${JSON.stringify(params.allowedValue)}, ${found}`;
  if (keyword === "maxItems")
    return `expected at most the limit of ${params.limit} items, found ${(value as unknown[]).length}`;
  if (keyword === "pattern" && params.pattern === "\\S") return `expected some text, ${found}`;
  return `expected a value that ${message}, ${found}`;
}
