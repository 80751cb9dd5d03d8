import type { ErrorObject, ValidateFunction } from "ajv";
import { Recent } from "../../git/recent.ts";
import { parseJson } from "./json.ts";
import { LIMITS } from "./limits.ts";
import type { Document, Parsed } from "./parsed.ts";
import { builtInValidator, builtInWorkflow, readSchema } from "./schemas.ts";
import { type Blob, decodeText } from "./text.ts";

/** The newest format of each file. Any other is still at 1. */
const NEWEST_VERSIONS: Record<string, number> = {
  evidence: 2,
  statement: 2,
  hunks: 2,
  state: 2,
  workflow: 2,
};

/** A built-in schema's name, or a compiled schema of the user's. */
export type Schema = string | ValidateFunction | undefined;

/** In prose, an accent is the same however it is encoded. In a command or a manifest's path it is not. */
const PROSE: Schema[] = ["design-spec", "review"];

export async function readJson<T>(
  blob: Blob,
  schema: Schema,
  mostBytes = LIMITS.jsonBytes,
): Promise<Parsed<T>> {
  const text = decodeText(blob, mostBytes);
  if (text.problems) return text;
  return validated(
    await parseJson(
      PROSE.includes(schema) ? text.value.normalize() : text.value,
      mostBytes / LIMITS.bytesPerJsonValue,
    ),
    schema,
  );
}

export async function readYaml<T>(blob: Blob, schema: Schema): Promise<Parsed<T>> {
  const text = decodeText(blob, LIMITS.yamlBytes);
  return text.problems ? text : readYamlText(text.value, schema);
}

/** A process that stays, such as the inbox, reads the same policy afresh for each decision. */
const parsedLately = new Recent<Parsed<Document>>(8);
const LONGEST_KEPT = 10_000;

export async function readYamlText<T>(text: string, schema: Schema): Promise<Parsed<T>> {
  const value = schema === "workflow" && builtInWorkflow(text);
  if (value) return { value: value as T };
  const { parseYaml } = await import("./yaml.ts");
  const parse = () => parseYaml(text);
  return validated(text.length > LONGEST_KEPT ? parse() : parsedLately.get(text, parse), schema);
}

async function validated<T>(parsed: Parsed<Document>, schema: Schema): Promise<Parsed<T>> {
  if (parsed.problems) return parsed;
  const { value } = parsed.value;
  const version = (value as { schema_version?: unknown } | null)?.schema_version;
  const newest = typeof schema === "string" ? (NEWEST_VERSIONS[schema] ?? 1) : Infinity;
  if (typeof version === "number" && version > newest) {
    const text = `its schema_version is ${version}, and this version reads ${newest}: upgrade git-skill`;
    return { problems: [{ text, code: "newer-format" }] };
  }
  const validate = typeof schema === "string" ? await builtInValidator(schema) : schema;
  if (!validate) return { value: value as T };
  const check = (): Parsed<ErrorObject[]> => ({
    value: validate(value) ? [] : (validate.errors ?? []),
  });
  // A user's schema may hold a regular expression that never ends on some text.
  const { value: errors, problems } =
    typeof schema === "string" ? check() : (await import("./bounded.ts")).bounded(check);
  if (problems) return { problems };
  if (errors.length === 0) return { value: value as T };
  const { schemaProblems } = await import("./schema-problems.ts");
  return {
    problems: await schemaProblems(
      errors,
      parsed.value,
      typeof schema === "string" ? readSchema(schema) : validate.schema,
    ),
  };
}
