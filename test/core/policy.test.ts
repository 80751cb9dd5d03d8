import { expect, test } from "vitest";
import {
  DEFAULT_SETTINGS,
  gateRule,
  generatedMatcher,
  isGuarded,
  isPolicyPath,
  isRetired,
} from "../../lib/workflow/policy.ts";
import { policy, retiredPolicy } from "./facts.ts";

test("by default all is guarded, checks run again, and an unattended key is refused", () => {
  expect(DEFAULT_SETTINGS).toMatchObject({
    target: "main",
    guarded: ["**"],
    protected: [],
    checks: [],
    layers: [],
    rerun: "approve",
    outside_changes: "refuse",
    allow_unattended_key: false,
  });
  for (const pattern of DEFAULT_SETTINGS.generated) expect(pattern).toMatch(/^\*\*\/[\w.-]+$/);
  expect(DEFAULT_SETTINGS.generated).toContain("**/package-lock.json");
});

test.each([
  ["src/a.js", true, false],
  ["ci.js", true, false],
  ["docs/a.md", false, false],
  ["ci/job", false, true],
  [".skill/policy.yaml", false, true],
  [".Skill/a", false, true],
  [".skill/changes/csv/todo.md", false, false],
  [".skill/archive/12/csv/todo.md", false, false],
])("%s is code: %s, and policy: %s", (path, isCode, isPolicy) => {
  const { settings } = policy({ guarded: ["**", "!docs"], protected: ["ci", "other"] });
  expect([isGuarded(settings, path), isPolicyPath(settings, path)]).toEqual([isCode, isPolicy]);
});

test("a policy with no files is retired", () => {
  expect([retiredPolicy(), policy()].map(isRetired)).toEqual([true, false]);
});

test("a gate has its own rule, or a related gate's, or the default", () => {
  const gates = { result: { required: 2 }, todo_plan: { required: 3 }, default: { required: 4 } };
  const required = (rules) =>
    ["vouch", "policy", "scope-1", "goal"].map((gate) => gateRule({ gates: rules }, gate).required);
  expect(required(gates)).toEqual([2, 2, 3, 4]);
  expect(required({ ...gates, vouch: { required: 5 } })).toEqual([5, 2, 3, 4]);
  expect(gateRule({ gates: {} }, "constructor")).toEqual({});
});

test("a folder that is named like a lockfile holds nothing generated", () => {
  const isGenerated = generatedMatcher(["**/yarn.lock", "dist"]);
  const paths = ["a/yarn.lock", "dist/app.js", "a/yarn.lock/app.js", "app.js"];
  expect(paths.map(isGenerated)).toEqual([true, true, false, false]);
});
