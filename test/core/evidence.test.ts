import { expect, test } from "vitest";
import { lastValid, passed } from "../../lib/workflow/evidence.ts";
import { checked, run, started } from "./changes.ts";

test("evidence passes if something ran, all of it passed, and no task lacks a file", () => {
  const runs = [run("a"), run("b")];
  expect(passed({ runs, tasks: [{ id: "a" }, { id: "b", missing: [] }] })).toBe(true);
  expect(passed({ runs: [], tasks: [] })).toBe(false);
  expect(passed({ runs: [...runs, run("c", 1)], tasks: [] })).toBe(false);
  expect(passed({ runs, tasks: [{ id: "a" }, { id: "b", missing: ["out"] }] })).toBe(false);
});

test("a failed or partial run never replaces the last valid one", () => {
  const valid = checked(checked(started()));
  const later = checked(checked(valid, { runs: [run("npm test", 1)] }), { complete: false });
  expect(lastValid(later).file).toBe("evidence/2.json");
});
