import { cpSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { projectRoot } from "../support/world.ts";

export const manifest = JSON.parse(readFileSync(join(projectRoot, "package.json"), "utf8"));

/** Lays the package out in `folder` as npm would, with this project's dependencies. Returns its launcher. */
export function installCopy(folder) {
  for (const name of [...manifest.files, "package.json"].filter((name) =>
    existsSync(join(projectRoot, name)),
  ))
    cpSync(join(projectRoot, name), join(folder, name), { recursive: true });
  symlinkSync(join(projectRoot, "node_modules"), join(folder, "node_modules"));
  return join(folder, manifest.bin["git-skill"]);
}
