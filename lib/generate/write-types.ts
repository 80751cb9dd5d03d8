// npm run types
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../package.ts";
import { fileTypes } from "./file-types.ts";
import { libraryTypes } from "./library-types.ts";

const files = { ...(await fileTypes()), ...(await libraryTypes()) };
for (const [path, text] of Object.entries(files)) writeFileSync(join(packageRoot, path), text);
