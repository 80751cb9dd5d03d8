import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect } from "vitest";
import { projectRoot } from "../support/world.ts";

const folder = join(projectRoot, "schemas/output");
const ajv = new Ajv({ allErrors: true, allowUnionTypes: true });
for (const file of readdirSync(folder))
  ajv.addSchema(JSON.parse(readFileSync(join(folder, file), "utf8")), file);

export const outputSchema = (name) => ajv.getSchema(`${name}.schema.json`);

/** Checks a document against schemas/output/<name>.schema.json, and hands it back. */
export function conforming(name, document) {
  const validate = outputSchema(name);
  validate(document);
  expect(validate.errors, `${name}: ${JSON.stringify(document)}`).toBeNull();
  return document;
}
