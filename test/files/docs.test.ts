import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readSchema } from "../../lib/store/parse/schemas.ts";
import { projectRoot } from "../support/world.ts";
import { read } from "./read.ts";

const page = readFileSync(join(projectRoot, "docs/file-formats.md"), "utf8");

function fieldsOf(schema) {
  if (typeof schema !== "object") return [];
  return [...Object.keys(schema.properties ?? {}), ...Object.values(schema).flatMap(fieldsOf)];
}

test.each([
  ["policy.yaml", "policy", "policy"],
  ["design-spec.json", "spec", "design-spec"],
  ["todo.md", "todo", "scope"],
  ["plan.json", "plan", "plan"],
  ["review.json", "review", "review"],
])("the page on formats has a valid %s, and names its every field", async (file, kind, schema) => {
  const [, example] = /```\w+\n([\s\S]*?)```/.exec(page.slice(page.indexOf(`### ${file}`)));
  expect((await read(kind, example)).error).toBe("");
  const isNamed = (field) => field === "$schema" || new RegExp(`[\`.]${field}[\`.[]`).test(page);
  expect(fieldsOf(readSchema(schema)).filter((field) => !isNamed(field))).toEqual([]);
});
