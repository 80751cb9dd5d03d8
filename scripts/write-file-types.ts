// npm run types
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../lib/package.ts";
import { fileTypes } from "./file-types.ts";

for (const [path, text] of Object.entries(await fileTypes()))
  writeFileSync(join(packageRoot, path), text);
