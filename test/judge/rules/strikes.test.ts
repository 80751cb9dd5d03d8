// Striking a check's output from archived evidence is the one edit that the archive takes.
import { expect, test } from "vitest";
import { recordsKept } from "../../../lib/judge/rules/records-kept.ts";
import { isOnlyStruck, losesOnlyOutput, strikesIn } from "../../../lib/judge/rules/strikes.ts";
import { advanced, checked, started, takenTo, withFiles, withParts } from "../../core/changes.ts";
import { blob, record, rulesOf } from "../../core/facts.ts";
import { commitFacts } from "../commits.ts";
import { vouch } from "../history.ts";

const FILE = "evidence/2.json";
const printed = (output_tail, exit_code = 0) => [
  { run: "a", exit_code, output_tail },
  { run: "b", exit_code, output_tail: "" },
];
const open = checked(checked(started()), { runs: printed("secret") });
const leaky = takenTo("done", advanced(open));

const withRuns = (change, runs) =>
  withParts(change, { evidence: change.evidence.with(1, { ...change.evidence[1], runs }) });
const clean = withRuns(leaky, printed(""));
const strikeOf = (before, after) => ({
  path: `${before.folder}/${FILE}`,
  old: before.files[FILE],
  new: after.files[FILE],
});
const STRIKE = strikeOf(leaky, clean);

test("a strike takes the output from archived evidence, and does nothing else", () => {
  expect(losesOnlyOutput(leaky, clean, FILE)).toBe(true);
  const unreadable = record(leaky.id, []);
  for (const [before, after] of [
    [leaky, withRuns(leaky, printed("", 1))],
    [leaky, withRuns(leaky, printed("other"))],
    [leaky, { ...clean, folder: open.folder }],
    [open, withRuns(open, printed(""))],
    [clean, clean],
    [leaky, unreadable],
    [unreadable, clean],
  ])
    expect(losesOnlyOutput(before, after, FILE)).toBe(false);
  expect(losesOnlyOutput(leaky, clean, "state.json")).toBe(false);
});

test("it needs a vouch for that very edit, which covers no other", () => {
  const others = [{ path: "other" }, { old: blob("other") }, { new: blob("other") }].map(
    (fields) => ({ ...STRIKE, ...fields }),
  );
  expect(isOnlyStruck(leaky, clean, others)).toBe(false);
  expect(isOnlyStruck(leaky, clean, [...others, STRIKE])).toBe(true);
  expect(isOnlyStruck(leaky, leaky, [STRIKE])).toBe(false);
  expect(isOnlyStruck(leaky, withFiles(clean, { "previews/a": blob("x") }), [STRIKE])).toBe(false);

  const failed = withRuns(leaky, printed("", 1));
  expect(isOnlyStruck(leaky, failed, [strikeOf(leaky, failed)])).toBe(false);
  expect(
    strikesIn([
      { gate: "result", strikes: others },
      { gate: "vouch" },
      { gate: "vouch", strikes: [STRIKE] },
    ]),
  ).toEqual([STRIKE]);
});

test("a commit strikes with its vouch, and a merge may take what was struck", () => {
  const rules = (before, after, ...others) => {
    const touched = [{ before, after }, ...others.map((other) => ({ before: [], after: other }))];
    return rulesOf(recordsKept(commitFacts({ touched })));
  };
  expect(rules([leaky], clean, undefined)).toEqual(["records-kept"]);
  expect(rules([leaky], clean, vouch([], { strikes: [STRIKE], by: ["eve"] }))).toEqual([
    "records-kept",
  ]);
  expect(rules([leaky], clean, vouch([], { strikes: [STRIKE] }))).toEqual([]);
  expect(rules([leaky, clean], clean)).toEqual([]);

  const failed = withRuns(leaky, printed("", 1));
  expect(rules([leaky, failed], failed)).toEqual(["records-kept"]);
});
