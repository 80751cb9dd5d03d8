// What a person committed by hand while a change was open. The commits themselves do not say who made them.

import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import type { Delta } from "../../workflow/manifest.ts";
import { notesFolder } from "./notes.ts";

const folder = (repo: Repository) => join(notesFolder(repo), "by-hand");

export function noteHandEdits(repo: Repository, changeId: string, deltas: readonly Delta[]): void {
  mkdirSync(folder(repo), { recursive: true });
  appendFileSync(
    join(folder(repo), changeId),
    deltas.map((delta) => `${JSON.stringify(delta)}\n`).join(""),
  );
}

/** Oldest first. */
export function readHandEdits(repo: Repository, changeId: string): Delta[] {
  const file = join(folder(repo), changeId);
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
  return lines.filter((line) => line.endsWith("}")).map((line) => JSON.parse(line));
}
