export interface Case {
  /** Not timed. */
  before?(round: number): void;
  run(): unknown;
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

export function timeOnce(run: () => unknown): number {
  const start = performance.now();
  run();
  return performance.now() - start;
}

/** Median milliseconds. The cases take turns, so that a busy moment hits all alike; the first round only warms up. */
export function timeCases<Name extends string>(
  rounds: number,
  cases: Record<Name, Case>,
): Record<Name, number> {
  const entries = Object.entries<Case>(cases).map(([name, one]) => ({
    name,
    one,
    times: [] as number[],
  }));
  for (let round = 0; round <= rounds; round++) {
    for (const { one, times } of entries) {
      one.before?.(round);
      times.push(timeOnce(one.run));
    }
  }
  return Object.fromEntries(
    entries.map(({ name, times }) => [name, median(times.slice(1))]),
  ) as Record<Name, number>;
}

export function table(title: string, header: string[], rows: string[][]): void {
  const lines = [header, header.map(() => "---"), ...rows].map(
    (cells) => `| ${cells.join(" | ")} |`,
  );
  console.info(`\n## ${title}\n\n${lines.join("\n")}`);
}

export const ms = (time: number) =>
  `${time < 100 ? time.toFixed(1) : Math.round(time).toLocaleString("en")} ms`;
export const times = (ratio: number) => `${ratio.toFixed(ratio < 10 ? 2 : 1)}×`;
export const atMost = (value: number, most: number) =>
  `at most ${most}×: ${value <= most ? "met" : "missed"}`;
export const atLeast = (value: number, least: number) =>
  `at least ${least}×: ${value >= least ? "met" : "missed"}`;
