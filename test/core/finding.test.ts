import { expect, test } from "vitest";
import { impossible, isRefusal, listSome } from "../../lib/workflow/finding.ts";

test("a long list is counted", () => {
  expect([2, 3].map((most) => listSome(["a", "b", "c"], most))).toEqual([
    "a, b and 1 more",
    "a, b, c",
  ]);
});

test("a refusal is told from any other result", () => {
  const refusal = impossible("cannot go back", "It has not begun.", { actor: "agent" });
  expect(refusal.findings).toMatchObject([{ rule: "action-possible" }]);
  expect([refusal, {}, null, "refused"].filter(isRefusal)).toEqual([refusal]);
});
