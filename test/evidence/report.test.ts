import { expect, test } from "vitest";
import { reportRuns } from "../../lib/ops/prove/evidence.ts";

test.each(["not ok\n", "失败\n", "\u001b"])("runs that print %j share little room", (noise) => {
  const output = `${noise.repeat(5000)}end`;
  const runs = reportRuns([0, 0, 1, 1, 1].map((exit_code) => ({ run: { exit_code }, output })));
  const tails = runs.map(({ output_tail }) => output_tail);
  expect(Buffer.byteLength(JSON.stringify(tails))).toBeLessThan(1850);
  for (const tail of tails) expect(tail).toMatch(/end$/);
  expect(tails[2].length).toBeGreaterThan(tails[0].length);
});
