import { eastAsianWidth } from "get-east-asian-width";

/** Where terminals disagree, this guesses wide: a row that is too long would spill out of its gutter. */
function cellsOf(character: string): number {
  const point = character.codePointAt(0) ?? 0;
  if (point < 0x300) return 1;
  if (point !== 0xfe0f && /\p{Mn}/u.test(character)) return 0;
  return point >= 0x1f000 ? 2 : eastAsianWidth(point);
}

/**
 * Cuts one printable line into rows, after a space where there is one. Joined, the rows are the line again:
 * wrapping libraries normalise or trim, and so would show other characters than are signed.
 */
export function wrap(line: string, columns: number): string[] {
  const width = Math.max(columns, 8);
  if (line.length * 2 <= width) return [line];
  const rows: string[] = [];
  let [start, at, used] = [0, 0, 0];
  let space: { at: number; used: number } | undefined;
  for (const character of line) {
    const cells = cellsOf(character);
    if (used + cells > width) {
      const cut = space && space.used > width / 2 ? space : { at, used };
      rows.push(line.slice(start, cut.at));
      [start, used, space] = [cut.at, used - cut.used, undefined];
    }
    at += character.length;
    used += cells;
    if (character === " ") space = { at, used };
  }
  return [...rows, line.slice(start)];
}
