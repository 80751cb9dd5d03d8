// npm run docs
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../package.ts";
import { referenceFiles } from "./reference.ts";

for (const [path, text] of Object.entries(await referenceFiles()))
  writeFileSync(join(packageRoot, path), text);
