// A patch's lines, as every screen and report shows them.
import type { QuotedLine } from "./quote.ts";
import type { Style } from "./terminal.ts";

export interface DiffLine {
  text: string;
  kind: "added" | "removed" | "hunk" | "file" | "context";
}

const KINDS: Record<string, DiffLine["kind"]> = {
  "+": "added",
  "-": "removed",
  "@": "hunk",
  f: "file",
};

const DIFF_STYLES: Record<DiffLine["kind"], Style | undefined> = {
  added: "green",
  removed: "red",
  hunk: "cyan",
  file: "bold",
  context: undefined,
};

/** Content always follows a sign or a space, so no file can forge a line of ours. */
export function diffLines(patch: string): DiffLine[] {
  if (patch === "") return [];
  return patch
    .replace(/\n$/, "")
    .split("\n")
    .map((line) => ({ text: line.replace(/\r$/, "^M"), kind: KINDS[line[0] ?? ""] ?? "context" }));
}

export function quotedDiff(patch: string): QuotedLine[] {
  return diffLines(patch).map(({ text, kind }) => ({ text, style: DIFF_STYLES[kind] }));
}
