// A file's rows, as each layout wants them.
import { isCode, type Row } from "../../../report/formats/html/diff-rows.ts";

/** How many lines each press reveals, at each end of a gap. */
const STEP = 20;

/** The old side and the new. A row that is on both stands twice. */
export type Pair = [left: Row | undefined, right: Row | undefined];

/** Puts each run of removed lines beside the added lines that follow it. */
export function pairsOf(rows: Row[]): Pair[] {
  const pairs: Pair[] = [];
  let unmatched = 0;
  for (const row of rows) {
    if (row.kind === "removed") {
      pairs.push([row, undefined]);
      continue;
    }
    const waiting = row.kind === "added" ? pairs[unmatched] : undefined;
    if (waiting) {
      waiting[1] = row;
      unmatched++;
    } else unmatched = pairs.push([row.kind === "added" ? undefined : row, row]);
  }
  return pairs;
}

export function partnersIn(pairs: Pair[]): Map<Row, Row> {
  const partners = new Map<Row, Row>();
  for (const [left, right] of pairs)
    if (left && right && left !== right) partners.set(left, right).set(right, left);
  return partners;
}

export interface Context {
  /** The new file's lines, once they have been asked for. */
  lines?: string[];
  /** How often each gap has been pressed. */
  presses: Record<number, number>;
}

/** `gap` marks a row whose button reveals more of the lines above it. */
export type ArrangedRow = Row & { gap?: number };

/** Adds the unchanged lines that have been asked for, between the hunks and after the last. */
export function withContext(rows: Row[], { lines, presses }: Context): ArrangedRow[] {
  const arranged: ArrangedRow[] = [];
  // The next line of each side that no hunk has shown.
  let next = { old: 1, new: 1 };
  let gap = 0;
  const between = (from: number, to: number) =>
    (lines?.slice(from - 1, to - 1) ?? []).map(
      (text, index): Row => ({
        kind: "context",
        text,
        new: from + index,
        old: from + index + next.old - next.new,
      }),
    );
  const append = (more: ArrangedRow[]) => {
    for (const row of more) arranged.push(row);
  };

  for (const row of rows) {
    if (row.kind === "hunk") {
      const [end, shown] = [row.new ?? 1, STEP * (presses[gap] ?? 0)];
      const top = gap === 0 ? next.new : Math.min(end, next.new + shown);
      const bottom = Math.max(top, end - shown);
      append([
        ...between(next.new, top),
        { ...row, gap: bottom > top ? gap : undefined },
        ...between(bottom, end),
      ]);
      next = { old: row.old ?? 1, new: end };
      gap++;
    } else {
      arranged.push(row);
      if (isCode(row))
        next = { old: next.old + (row.old ? 1 : 0), new: next.new + (row.new ? 1 : 0) };
    }
  }

  const end = next.new + STEP * (presses[gap] ?? 0);
  append(between(next.new, end));
  const mayGoOn = lines ? end <= lines.length : rows.at(-1)?.kind === "context";
  if (mayGoOn) arranged.push({ kind: "hunk", text: "", gap });
  return arranged;
}

export function chunksOf<T>(list: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(list.length / size) }, (_, index) =>
    list.slice(index * size, (index + 1) * size),
  );
}
