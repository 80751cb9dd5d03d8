// Where a comment can sit. `about` is how `reject` is told of that place.
import { isCode, type Row, rowsOf } from "../../../report/formats/html/diff-rows.ts";
import type { Comment } from "../../../workflow/trace/comments.ts";
import type { Draft, ShownFile } from "../../protocol.ts";
import { sectionsOf, type WholeScreen } from "./context.ts";

export interface Place {
  key: string;
  about: string;
  /** For a place that goes by a number: how to name it once that number means something else. */
  quoted?: string;
  /** For a range of lines, the key of the first. */
  from?: string;
  /** Picks, among the comments from the last look, those that were written here. */
  holds?(comment: Comment): boolean;
}

const MOST_QUOTED = 80;
const inQuotes = (text: string) => `"${[...text.trim()].slice(0, MOST_QUOTED).join("")}"`;

export const gatePlace = (gate: string): Place => ({
  key: `gate ${gate}`,
  about: `${gate}:`,
  holds: ({ text }) => text.startsWith(`${gate}:`),
});

export const requirementPlace = (id: string): Place => ({
  key: `requirement ${id}`,
  about: `#${id}`,
  holds: ({ requirement }) => requirement === id,
});

export const itemPlace = (number: number, text: string): Place => ({
  key: `item ${number} ${text}`,
  about: `todo:${number}`,
  quoted: `todo ${inQuotes(text)}`,
  holds: ({ item }) => item === number,
});

/** A line's number holds for one version of its file. */
const fileKey = ({ path, old, new: entry }: ShownFile) => ` ${old} ${entry} ${path}`;

export const isInFile = (key: string, file: ShownFile) => key.endsWith(fileKey(file));

/** A removed line goes by its old number, and any other by its new one. */
export const lineKey = (file: ShownFile, row: Row) =>
  `line ${row.new ? `+${row.new}` : `-${row.old}`}${fileKey(file)}`;

/** Takes a file's rows from the first that is commented on to the last. */
export function linesPlace(file: ShownFile, range: Row[]): Place {
  const { path, new: entry } = file;
  const rows = range.filter(isCode);
  const [first, last] = [rows[0], rows.at(-1)] as [Row, Row];
  const span = (numbers: number[]) => [...new Set([numbers[0], numbers.at(-1)])].join("-");
  const present = span(rows.flatMap((row) => row.new ?? []));
  const removed = span(rows.flatMap((row) => row.old ?? []));
  // `reject` reads a number as a line of the file as it is now, unless the file is gone.
  const lines = entry ? present || `${first.near} (removed ${removed})` : removed;
  return {
    key: lineKey(file, last),
    about: `${path}:${lines}`,
    quoted: `${path} ${inQuotes(first.text)}`,
    from: lineKey(file, first),
  };
}

/** A line that starts with this much of a quote is taken for the quoted line, edited. */
const TELLING_LENGTH = 12;
/** With no such line, one this near is taken for it. Further off, it may lie in context that is not shown. */
const MOST_LINES_AWAY = 3;

/** The code has been edited since, so the quoted line is a better guide than its number. */
export function rowOfComment(rows: Row[], { line = 0, quote = "" }: Comment): Row | undefined {
  const code = rows.filter(isCode);
  const startingWith = (start: string) =>
    code.filter(({ text }) => start && text.trim().startsWith(start));
  const distance = (row: Row) => Math.abs((row.new ?? row.near ?? 0) - line) + (row.new ? 0 : 0.5);
  const near = code.filter((row) => distance(row) <= MOST_LINES_AWAY);
  const guesses = [startingWith(quote), startingWith(quote.slice(0, TELLING_LENGTH)), near];
  return guesses.find(({ length }) => length > 0)?.toSorted((a, b) => distance(a) - distance(b))[0];
}

/** Whether the screen, as it opens, has the place of this draft. */
export function isShown(screen: WholeScreen, key: string, { gate }: Draft): boolean {
  if (key === gatePlace(gate).key) return true;
  return sectionsOf(screen).some(({ detail }) => {
    if (detail?.kind === "entries")
      return detail.entries.some(({ id }) => id && requirementPlace(id).key === key);
    if (detail?.kind === "checklist")
      return detail.items.some(({ text }, index) => itemPlace(index + 1, text).key === key);
    if (detail?.kind !== "code" || detail.since) return false;
    return screen.code.get(detail.id)?.some((file) => hasLine(file, key));
  });
}

function hasLine(file: ShownFile, key: string): boolean {
  return (
    isInFile(key, file) &&
    rowsOf(file.patch).some((row) => isCode(row) && lineKey(file, row) === key)
  );
}

/** A draft on an item or a file that has changed since quotes its place, whose number would now mislead. */
export function asItStands(screen: WholeScreen, key: string, draft: Draft): Draft {
  const isInCode = [...screen.code.values()].some((files) =>
    files.some((file) => isInFile(key, file)),
  );
  if (!draft.quoted || isInCode || isShown(screen, key, draft)) return draft;
  return { ...draft, about: draft.quoted };
}
