// Commits at which everything was covered. A clone with no remote has no other mark of what has landed.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { notesFolder } from "./notes.ts";

const MOST_NOTED = 16;

const noteFile = (repo: Repository) => join(notesFolder(repo), "landed");

/** Newest first. */
export function settledCommits(repo: Repository): string[] {
  if (!existsSync(noteFile(repo))) return [];
  return readFileSync(noteFile(repo), "utf8").match(/^[0-9a-f]{40,64}$/gm) ?? [];
}

export function noteSettled(repo: Repository, commit: string): void {
  const commits = [...new Set([commit, ...settledCommits(repo)])].slice(0, MOST_NOTED);
  try {
    mkdirSync(notesFolder(repo), { recursive: true });
    writeFileSync(noteFile(repo), commits.join("\n"));
  } catch {
    // Without the note, the next command reads from the root.
  }
}
