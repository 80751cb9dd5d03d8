// What a person committed by hand while a change was open. The commits themselves do not say who made them.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../disk/atomic.ts";
import type { Repository } from "../../git/repository.ts";
import type { Delta } from "../../workflow/manifest.ts";
import { notesFolder } from "./notes.ts";

const editsFile = (repo: Repository, id: string) => join(notesFolder(repo), "by-hand", id);
const agentFolder = (repo: Repository) => join(notesFolder(repo), "by-agent");

export function noteHandEdits(repo: Repository, changeId: string, deltas: readonly Delta[]): void {
  const lines = [...readHandEdits(repo, changeId), ...deltas].map((one) => JSON.stringify(one));
  writeAtomically(editsFile(repo, changeId), `${lines.join("\n")}\n`);
}

/** Oldest first. */
export function readHandEdits(repo: Repository, changeId: string): Delta[] {
  const file = editsFile(repo, changeId);
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
  return lines.filter((line) => line.endsWith("}")).map((line) => JSON.parse(line));
}

/** An agent whose shell we can recognise works on this change, so a commit from any other shell is a person's. */
export function noteAgentAtWork(repo: Repository, changeId: string): void {
  if (!isAgentAtWork(repo, changeId))
    writeAtomically(join(agentFolder(repo), changeId), "", { disposable: true });
}

/** Without an id: on any change, ever. */
export function isAgentAtWork(repo: Repository, changeId = ""): boolean {
  return existsSync(join(agentFolder(repo), changeId));
}
