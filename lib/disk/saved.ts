// Any command may find something of the person's in its way. It saves that, and says where.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { digestOfBytes, shortDigest } from "../workflow/digest.ts";
import { writeAtomically } from "./atomic.ts";

/** Work in a work tree goes under a ref. Any other file gets a copy. */
export type Saved = SavedWork | { file: string; copy: string };

export interface SavedWork {
  paths: string[];
  ref: string;
}

let listener: ((saved: Saved) => void) | undefined;

/** Told at once, because the command may yet fail or be killed. */
export function onSaved(listen: (saved: Saved) => void): void {
  listener = listen;
}

export function announceSaved(saved: Saved): void {
  listener?.(saved);
}

/** Copies a file that is about to be replaced or deleted. Settings hold secrets, so only its owner can read the copy. */
export function saveCopy(file: string, folder: string): void {
  const bytes = readFileSync(file);
  const copy = join(folder, "saved", `${shortDigest(digestOfBytes(bytes))}-${basename(file)}`);
  writeAtomically(copy, bytes, { mode: 0o600 });
  announceSaved({ file, copy });
}
