// An agent's text on a person's screen. Every row of it starts with a gutter, so none can pass for ours.
import { printable, printableLine } from "./printable.ts";
import type { Style, Terminal } from "./terminal.ts";
import { wrap } from "./wrap.ts";

const GUTTER = { line: "  | ", continued: "  : ", folded: "  ~ " };
const MOST_REPEATS = 5;

export interface QuotedLine {
  text: string;
  style?: Style;
}

/** Padding is counted rather than shown, so that it cannot push anything out of sight. */
function withoutPadding(line: string): string {
  return line
    .replace(/\s{65,}/g, (run) => ` <${run.length} spaces> `)
    .replace(/(<U\+[0-9A-F]+>)\1{8,}/g, (run, one) => `${one}<${run.length / one.length} times>`)
    .replaceAll("\t", "    ");
}

/** Takes lines one at a time and hands on the rows to show. Call `end` after the last. */
export function quoter({ columns, paint }: Terminal, show: (row: string) => void) {
  let previous: string | undefined;
  let repeats = 0;
  const end = () => {
    const folded = repeats - MOST_REPEATS;
    const what = `${folded} more ${previous ? "such" : "blank"} ${folded === 1 ? "line" : "lines"}`;
    if (folded > 0) show(paint("yellow", GUTTER.folded + what));
    [previous, repeats] = [undefined, 0];
  };
  const add = ({ text, style }: QuotedLine) => {
    const line = printable(text);
    if (line.trimEnd() !== previous) end();
    previous = line.trimEnd();
    if (++repeats > MOST_REPEATS) return;
    for (const [index, row] of wrap(withoutPadding(line), columns - GUTTER.line.length).entries())
      show(paint("dim", index ? GUTTER.continued : GUTTER.line) + paint(style, row));
  };
  return { add, end };
}

export function quote(lines: readonly QuotedLine[], terminal: Terminal): string[] {
  const rows: string[] = [];
  const { add, end } = quoter(terminal, (row) => rows.push(row));
  for (const line of lines) add(line);
  end();
  return rows;
}

export const plainLines = (text: string): QuotedLine[] =>
  text
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => ({ text: line }));

/** A line of our own that names something of the agent's, such as a file. Only its first row starts at the margin. */
export function heading(
  text: string,
  style: Style | undefined,
  { columns, paint }: Terminal,
): string[] {
  return wrap(withoutPadding(printableLine(text)), columns - GUTTER.continued.length).map(
    (row, index) => (index ? paint("dim", GUTTER.continued) : "") + paint(style, row),
  );
}
