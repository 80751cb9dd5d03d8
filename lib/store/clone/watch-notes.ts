// What watchers leave in the git directory: that they run, and how far they have judged each branch.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../disk/atomic.ts";
import type { Repository } from "../../git/repository.ts";
import { isRunning } from "./lock.ts";
import { notesFolder } from "./notes.ts";

/** A branch's full name, and its commit. */
export type Tips = Map<string, string>;

const watchersFolder = (repo: Repository) => join(notesFolder(repo), "watchers");
const tipsFile = (repo: Repository) => join(notesFolder(repo), "watched");
const watcherIds = (repo: Repository) =>
  existsSync(watchersFolder(repo)) ? readdirSync(watchersFolder(repo)) : [];

/** Whether a watcher runs in this clone, in any of its worktrees. */
export function isWatched(repo: Repository): boolean {
  return watcherIds(repo).some((pid) => isRunning(Number(pid)));
}

/** Returns the function that takes the note back. */
export function noteWatching(repo: Repository): () => void {
  const folder = watchersFolder(repo);
  for (const pid of watcherIds(repo))
    if (!isRunning(Number(pid))) rmSync(join(folder, pid), { force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, String(process.pid)), "");
  return () => rmSync(join(folder, String(process.pid)), { force: true });
}

/** Undefined until a watcher has run here. */
export function readWatchedTips(repo: Repository): Tips | undefined {
  if (!existsSync(tipsFile(repo))) return undefined;
  const lines = readFileSync(tipsFile(repo), "utf8").matchAll(/^(\S+) ([0-9a-f]{40,64})$/gm);
  return new Map([...lines].map(([, ref = "", tip = ""]) => [ref, tip]));
}

export function writeWatchedTips(repo: Repository, tips: Tips): void {
  const lines = [...tips].map(([ref, tip]) => `${ref} ${tip}\n`);
  writeAtomically(tipsFile(repo), lines.join(""), { disposable: true });
}

/** Commits made from now on are not for a later watcher to reject. */
export function forgetWatchedTips(repo: Repository): void {
  rmSync(tipsFile(repo), { force: true });
}
