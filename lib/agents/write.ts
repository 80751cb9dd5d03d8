// The one way to agents' settings and role files. What would be lost there is copied to the user's folder first.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { writeAtomically } from "../disk/atomic.ts";
import { saveCopy } from "../disk/saved.ts";
import { POLICY_FILE } from "../workflow/paths.ts";
import { userFolder } from "./standard.ts";

export interface FileChange {
  /** From the project's top, or absolute for a user. */
  path: string;
  change: "create" | "update" | "remove";
  text?: string;
  link?: string;
  /** The text that the plan was made from. */
  was?: string;
  /** It drops text that may be the person's, and that git does not hold. */
  savesFirst?: boolean;
}

export function writeChanges(top: string, changes: FileChange[]): void {
  // After a kill, a file that the policy does not list yet would be taken for the person's own.
  const isPolicy = ({ path }: FileChange) => Number(path === POLICY_FILE);
  for (const change of changes.toSorted((a, b) => isPolicy(b) - isPolicy(a))) {
    const file = resolve(top, change.path);
    if (losesText(file, change)) saveCopy(file, userFolder());
    if (change.link !== undefined) {
      mkdirSync(dirname(file), { recursive: true });
      symlinkSync(change.link, file);
    } else if (change.text !== undefined) writeAtomically(file, change.text);
    else removeWithFolders(file, top || homedir());
  }
}

function losesText(file: string, { change, was, savesFirst }: FileChange): boolean {
  const removesOurLink = change === "remove" && was === undefined;
  if (removesOurLink || !existsSync(file)) return false;
  // It may have been edited while the person was signing.
  return savesFirst || readFileSync(file, "utf8") !== was;
}

function removeWithFolders(file: string, top: string): void {
  rmSync(file, { force: true });
  const isSpare = (folder: string) =>
    folder !== top &&
    lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() &&
    readdirSync(folder).length === 0;
  for (let folder = dirname(file); isSpare(folder); folder = dirname(folder)) rmdirSync(folder);
}

/** Puts new text in the place of a file that the person wrote, perhaps under another name. */
export function replaceOwnFile(file: string, target: string, text: string): void {
  saveCopy(file, userFolder());
  writeAtomically(target, text);
  if (target !== file) rmSync(file);
}
