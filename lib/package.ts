import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

declare const BUILD_STAMP: string | undefined;

export const packageRoot = dirname(import.meta.dirname);
export const launcherPath = join(packageRoot, "bin", "git-skill.js");
/** Where a clone notes that path, for agents' hooks that find it neither in the project nor on PATH. */
export const LAUNCHER_SETTING = "skill.launcher";

/** Identifies this build of the bundle; absent when running from source. */
export const buildStamp = typeof BUILD_STAMP === "string" ? BUILD_STAMP : undefined;

export function packageVersion(): string {
  return JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8")).version;
}
