import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect } from "vitest";
import { projectRoot } from "../support/world.ts";

const folder = join(projectRoot, "schemas/output");
const schemas = readdirSync(folder).map((name) =>
  JSON.parse(readFileSync(join(folder, name), "utf8")),
);
const ajv = new Ajv({ schemas, allowUnionTypes: true });

/** Runs a command that must succeed, and returns its document, which must fit its schema. */
export function documentOf(actor, command, ...args) {
  const document = JSON.parse(actor.must(command, ...args, "--json").stdout);
  ajv.validate(`${command}.schema.json`, document);
  expect(ajv.errors).toBeNull();
  return document;
}
