import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fileTypes, GENERATED } from "../../lib/generate/file-types.ts";
import { libraryTypes } from "../../lib/generate/library-types.ts";
import { projectRoot } from "../support/world.ts";

test("the committed types are what npm run types derives from the schemas", async () => {
  const paths = readdirSync(join(projectRoot, GENERATED)).map((name) => `${GENERATED}/${name}`);
  const committed = paths.map((path) => [path, readFileSync(join(projectRoot, path), "utf8")]);
  expect(Object.fromEntries(committed)).toEqual(await fileTypes());
});

test("so are the library's", async () => {
  for (const [path, text] of Object.entries(await libraryTypes()))
    expect(readFileSync(join(projectRoot, path), "utf8")).toBe(text);
});
