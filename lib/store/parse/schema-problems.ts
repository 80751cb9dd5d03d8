import type { ErrorObject } from "ajv";
import { LIMITS } from "./limits.ts";
import type { Document, Place, Problem } from "./parsed.ts";

/** The part of a schema that holds the keyword that failed. */
interface Rule {
  /** Beside a pattern or inside a `not`, it says in words what is expected. */
  title?: string;
  not?: Rule;
  properties?: object;
}

/** Says for each of a validator's errors where it is, what was expected and what was found. */
export function schemaProblems(
  errors: ErrorObject[],
  { value, lineOf }: Document,
  schema: unknown,
): Promise<Problem[]> {
  // The errors inside a conditional say more than the conditional's own.
  const telling = errors.filter(({ keyword }) => keyword !== "if" && keyword !== "propertyNames");
  const problems = telling.slice(0, LIMITS.problemsPerFile).map(async (error) => {
    const { place, found } = locate(value, error.instancePath);
    const rule =
      locate(schema, decodeURIComponent(error.schemaPath).replace(/\/[^/]*$/, "")).found ?? {};
    const name = place
      .map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`))
      .join("");
    const key = error.params.additionalProperty ?? error.propertyName;
    return {
      line: await lineOf(key === undefined ? place : [...place, key]),
      about: [error.instancePath, error.keyword, key ?? error.params.missingProperty]
        .join(" ")
        .trim(),
      text: `at ${name.replace(/^\./, "") || "the top level"}: expected ${expectation(error, rule)}, found ${finding(error, found)}`,
    };
  });
  return Promise.all(problems);
}

function locate(value: unknown, pointer: string): { place: Place; found: unknown } {
  const place: Place = [];
  let found = value;
  for (const escaped of pointer.split("/").slice(1)) {
    const key = escaped.replaceAll("~1", "/").replaceAll("~0", "~");
    place.push(Array.isArray(found) ? Number(key) : key);
    found = (found as Record<string, unknown> | undefined)?.[key];
  }
  return { place, found };
}

function expectation({ keyword, params, message }: ErrorObject, rule: Rule): string {
  if (keyword === "required") return `the key "${params.missingProperty}"`;
  if (keyword === "additionalProperties")
    return `only the keys ${Object.keys(rule.properties ?? {}).join(", ") || "that the schema names"}`;
  if (keyword === "type")
    return [params.type].flat().join(" or ").replace("boolean", "true or false");
  if (keyword === "enum") return `one of ${params.allowedValues.join(", ")}`;
  if (keyword === "const") return JSON.stringify(params.allowedValue);
  if (keyword === "maxItems") return `at most the limit of ${params.limit} items`;
  if (keyword === "maxLength") return `at most the limit of ${params.limit} characters`;
  if (keyword === "pattern" && params.pattern === "\\S") return "some text";
  if (keyword === "pattern" && rule.title) return rule.title;
  if (keyword === "not" && rule.not?.title) return rule.not.title;
  return `a value that ${message}`;
}

function finding({ keyword, params, propertyName }: ErrorObject, value: unknown): string {
  if (keyword === "required") return "none";
  if (keyword === "maxItems" || keyword === "maxLength") return String((value as unknown[]).length);
  const shown = JSON.stringify(params.additionalProperty ?? propertyName ?? value) ?? "nothing";
  return shown.length > 60 ? `${shown.slice(0, 57)}...` : shown;
}
