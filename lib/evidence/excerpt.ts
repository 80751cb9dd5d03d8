// The part of a failed check's output that says what failed.

/** How test runners and compilers name a failure: TAP, Jest, Vitest, pytest, Cargo, Go, Maven, Gradle, tsc. */
const NAMES_FAILURE =
  /^\s*(not ok\b|--- FAIL|\[ERROR\]|E {2,}|[✖✗×✕●] |\d+\) |panic:|error(\[\w+\])?:)|\bFAIL(ED|URE)?\b|\berror TS\d+|panicked at/;
const MENTIONS_FAILURE = /(Error|Exception)\b|\b(error|fail(ed|ing|ure)?|fatal)\b|not found/i;
const REPORTS_PASS = /^\s*(ok\b|[✓✔√]|PASS\b|# Subtest)|\bPASSED\b|\.\.\. ok$/;
const FOREIGN_FRAME = /^\s+at .*(node_modules|node:internal)/;
const LINES_AFTER = 4;
const LAST_LINES = 8;
const LONGEST_LINE = 240;
/** What the gutter and a mark for a gap add to each line on a screen. */
const BYTES_PER_LINE = 14;

/** In their order, with "..." for each gap. Room goes to the first failures, the end, their details, and then the other failures. */
export function excerptOf(output: string, mostBytes: number): string[] {
  const lines = output
    .trimEnd()
    .split(/\r\n|[\r\n]/)
    .filter((line) => !FOREIGN_FRAME.test(line.slice(0, 1000)));
  const matching = (pattern: RegExp) =>
    lines.flatMap((line, index) => {
      const start = line.slice(0, LONGEST_LINE);
      return pattern.test(start) && !REPORTS_PASS.test(start) ? [index] : [];
    });
  const named = matching(NAMES_FAILURE);
  const failures = (named.length > 0 ? named : matching(MENTIONS_FAILURE)).slice(0, 200);
  const fromEnd = (count: number) =>
    Array.from({ length: count }, (_, at) => lines.length - 1 - at);
  const details = failures.flatMap((index) =>
    Array.from({ length: LINES_AFTER }, (_, at) => index + 1 + at),
  );
  const wanted = [
    ...failures.slice(0, 5),
    ...fromEnd(LAST_LINES),
    ...details.slice(0, 5 * LINES_AFTER),
    ...failures,
    ...fromEnd(failures.length > 0 ? 0 : 40),
  ];

  const chosen = new Map<number, string>();
  let room = mostBytes;
  for (const index of wanted) {
    const line = lines[index]?.slice(0, LONGEST_LINE);
    if (line === undefined || chosen.has(index)) continue;
    room -= Buffer.byteLength(line) + BYTES_PER_LINE;
    if (room < 0) break;
    chosen.set(index, line);
  }
  return [...chosen]
    .sort(([a], [b]) => a - b)
    .flatMap(([index, line]) => (index === 0 || chosen.has(index - 1) ? [line] : ["...", line]));
}
