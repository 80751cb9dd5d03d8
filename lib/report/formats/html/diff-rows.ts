import { diffLines } from "../../text/diff.ts";

export interface Row {
  /** A `note` is ours, such as "new file" or a file's name. */
  kind: "added" | "removed" | "context" | "hunk" | "note";
  /** A line of code comes without its sign. */
  text: string;
  /** Its numbers in the old file and in the new. For a hunk's heading, those of its first line. */
  old?: number;
  new?: number;
  /** For a removed line, the line of the new file that stands in its place. */
  near?: number;
}

const HUNK = /^@@ -(\d+)(,0 )?\S* ?\+(\d+)(,0 )?/;

export function rowsOf(patch: string): Row[] {
  let [old, present] = [1, 1];
  return diffLines(patch).map(({ kind, text: line }): Row => {
    const text = line.slice(1);
    if (kind === "added") return { kind, text, new: present++ };
    if (kind === "removed") return { kind, text, old: old++, near: present };
    if (line.startsWith(" ")) return { kind: "context", text, old: old++, new: present++ };

    const [, oldStart, oldIsEmpty, newStart, newIsEmpty] = HUNK.exec(line) ?? [];
    if (!oldStart) return { kind: "note", text: line };
    // An empty range is named after the line before it.
    old = Number(oldStart) + (oldIsEmpty ? 1 : 0);
    present = Number(newStart) + (newIsEmpty ? 1 : 0);
    return { kind: "hunk", text: line, old, new: present };
  });
}

export const isCode = ({ kind }: Row) => kind !== "hunk" && kind !== "note";
