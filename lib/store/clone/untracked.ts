// What lay untracked in this worktree before an agent could write. It is the person's, however it gets staged.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../disk/atomic.ts";
import type { Repository } from "../../git/repository.ts";
import { foldersAbove } from "../../workflow/paths.ts";

const noteFile = (repo: Repository) => join(repo.gitDir, "skill", "untracked");

/** Files, and folders that stand for all that is in them. */
export function readUntracked(repo: Repository): string[] {
  const file = noteFile(repo);
  return existsSync(file) ? readFileSync(file, "utf8").split("\0").filter(Boolean) : [];
}

export function writeUntracked(repo: Repository, paths: readonly string[]): void {
  if (paths.length > 0 || existsSync(noteFile(repo)))
    writeAtomically(noteFile(repo), paths.join("\0"));
}

export function layUntracked(repo: Repository): (path: string) => boolean {
  const noted = new Set(readUntracked(repo));
  return (path) => [path, ...foldersAbove(path)].some((place) => noted.has(place));
}
