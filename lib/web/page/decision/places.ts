// Where a comment can sit. `about` is how `reject` is told of that place.
import { isCode, type Row, rowsOf } from "../../../report/formats/html/diff-rows.ts";
import type { Comment } from "../../../workflow/trace/comments.ts";
import type { Draft, ShownFile } from "../../protocol.ts";
import { sectionsOf, type WholeScreen } from "./context.ts";

export interface Place {
  key: string;
  about: string;
  /** For a range of lines, the key of the first. */
  from?: string;
  /** Picks, among the comments from the last look, those that were written here. */
  holds?(comment: Comment): boolean;
}

export const gatePlace = (gate: string): Place => ({ key: `gate ${gate}`, about: `${gate}:` });

export const requirementPlace = (id: string): Place => ({
  key: `requirement ${id}`,
  about: `#${id}`,
  holds: ({ requirement }) => requirement === id,
});

export const itemPlace = (number: number): Place => ({
  key: `item ${number}`,
  about: `todo:${number}`,
  holds: ({ item }) => item === number,
});

/** A removed line goes by its old number, and any other by its new one. */
export const lineKey = (path: string, row: Row) =>
  `line ${row.new ? `+${row.new}` : `-${row.old}`} ${path}`;

/** Takes a file's rows from the first that is commented on to the last. */
export function linesPlace({ path, new: entry }: ShownFile, range: Row[]): Place {
  const rows = range.filter(isCode);
  const [first, last] = [rows[0], rows.at(-1)] as [Row, Row];
  const span = (numbers: number[]) => [...new Set([numbers[0], numbers.at(-1)])].join("-");
  const present = span(rows.flatMap((row) => row.new ?? []));
  const removed = span(rows.flatMap((row) => row.old ?? []));
  // `reject` reads a number as a line of the file as it is now, unless the file is gone.
  const lines = entry ? present || `${first.near} (removed ${removed})` : removed;
  return { key: lineKey(path, last), about: `${path}:${lines}`, from: lineKey(path, first) };
}

/** A line that starts with this much of a quote is taken for the quoted line, edited. */
const TELLING_LENGTH = 12;

/** The code has been edited since, so the quoted line is a better guide than its number. */
export function rowOfComment(rows: Row[], { line = 0, quote = "" }: Comment): Row | undefined {
  const code = rows.filter(isCode);
  const startingWith = (start: string) =>
    code.filter(({ text }) => start && text.trim().startsWith(start));
  const guesses = [startingWith(quote), startingWith(quote.slice(0, TELLING_LENGTH)), code];
  const distance = (row: Row) => Math.abs((row.new ?? row.near ?? 0) - line) + (row.new ? 0 : 0.5);
  return guesses.find(({ length }) => length > 0)?.toSorted((a, b) => distance(a) - distance(b))[0];
}

/** Whether the screen, as it opens, has the place of this draft. */
export function isShown(screen: WholeScreen, key: string, { gate }: Draft): boolean {
  if (key === gatePlace(gate).key) return true;
  return sectionsOf(screen).some(({ detail }) => {
    if (detail?.kind === "entries")
      return detail.entries.some(({ id }) => id && requirementPlace(id).key === key);
    if (detail?.kind === "checklist")
      return detail.items.some((_, index) => itemPlace(index + 1).key === key);
    if (detail?.kind !== "code" || detail.since) return false;
    return screen.code.get(detail.id)?.some((file) => hasLine(file, key));
  });
}

function hasLine({ path, patch }: ShownFile, key: string): boolean {
  return (
    key.endsWith(` ${path}`) &&
    rowsOf(patch).some((row) => isCode(row) && lineKey(path, row) === key)
  );
}
