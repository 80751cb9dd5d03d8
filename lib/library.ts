// What bin/library.js exports. Each part is typed by the public declarations, so the two cannot drift apart.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import type * as Public from "../bin/library.d.ts";
import { packageRoot } from "./package.ts";
import { readSchema } from "./store/parse/schemas.ts";

export { Undecided, UsageError } from "./errors.ts";

export const status: typeof Public.status = async ({ cwd = process.cwd(), change } = {}) =>
  asDocument(await (await import("./ops/status/status.ts")).status(cwd, change));

export const verify: typeof Public.verify = async ({ cwd = process.cwd(), ...request } = {}) =>
  asDocument(await (await import("./ops/guard/verify.ts")).verify(cwd, request));

export const readSchemas = (): typeof Public.schemas => ({
  files: schemasIn("."),
  output: schemasIn("output"),
});

function schemasIn(folder: string): Record<string, Public.Schema> {
  const names = readdirSync(join(packageRoot, "schemas", folder)).flatMap(
    (file) => /^(.+)\.schema\.json$/.exec(file)?.[1] ?? [],
  );
  return Object.fromEntries(
    names.map((name) => [name, readSchema(join(folder, name)) as Public.Schema]),
  );
}

/** Plain data, as `--json` prints it. */
const asDocument = (result: object) => JSON.parse(JSON.stringify(result));
