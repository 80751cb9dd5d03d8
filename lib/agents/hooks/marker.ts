import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "../../errors.ts";
import { homeFolder } from "../conventions.ts";

const LONGEST_LIFE_MS = 7 * 24 * 3600_000;

const folder = () => join(homeFolder("XDG_CACHE_HOME", ".cache"), "git-skill", "hook-markers");
const fileOf = (key: unknown) =>
  join(folder(), createHash("sha256").update(JSON.stringify(key)).digest("hex"));

function removeIfOlder(file: string, ms: number): void {
  const made = statSync(file, { throwIfNoEntry: false })?.mtimeMs;
  if (made !== undefined && Date.now() - made > ms) rmSync(file, { force: true });
}

/** True for one caller only, also among processes that race, until the marker is released or has expired. */
export function claimMarker(key: unknown, lifeMs = LONGEST_LIFE_MS): boolean {
  mkdirSync(folder(), { recursive: true });
  removeIfOlder(fileOf(key), lifeMs);
  try {
    writeFileSync(fileOf(key), "", { flag: "wx" });
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
  for (const name of readdirSync(folder())) removeIfOlder(join(folder(), name), LONGEST_LIFE_MS);
  return true;
}

export function releaseMarker(key: unknown): void {
  rmSync(fileOf(key), { force: true });
}
