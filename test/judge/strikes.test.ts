import { expect, test } from "vitest";
import { recordsKept } from "../../lib/judge/rules/records-kept.ts";
import { isOnlyStruck, struck } from "../../lib/judge/rules/strikes.ts";
import { changeAt } from "../core/changes.ts";
import { approval, blob, record, unsigned } from "../core/facts.ts";
import { step } from "./commits.ts";

/** The change with its evidence replaced. */
function holding(change, evidence) {
  const files = { ...change.files, [evidence.file]: blob(JSON.stringify(evidence)) };
  return { ...change, evidence: [evidence], files };
}
const withOutput = (change, text) => {
  const [evidence] = change.evidence;
  return holding(change, {
    ...evidence,
    runs: evidence.runs.map((run) => ({ ...run, output_tail: text })),
  });
};

const leaking = withOutput(changeAt("done"), "password");
const [evidence] = leaking.evidence;
const clean = holding(leaking, struck(evidence));
const strike = (before, after, file = evidence.file) => [
  { path: `${before.folder}/${file}`, old: before.files[file], new: after.files[file] },
];

function commitFaults(before, after, strikes, sign = (one) => one) {
  const id = "vouch-1234abcd";
  const vouch = record(id, [sign(approval(id, [{ gate: "vouch", manifest: [], strikes }]))]);
  const facts = step(before, after);
  return recordsKept({ ...facts, touched: [...facts.touched, { before: [], after: vouch }] })
    .length;
}

test("a signed strike removes output, and a merge may take it from one parent", () => {
  expect(isOnlyStruck(leaking, clean, strike(leaking, clean))).toBe(true);
  expect(commitFaults(leaking, clean, strike(leaking, clean))).toBe(0);
  expect(commitFaults([leaking, clean], clean, [])).toBe(0);
  expect(commitFaults([leaking, clean], leaking, [])).toBe(1);
});

test("a strike needs a signature on that very edit", () => {
  const other = strike(withOutput(leaking, "other"), clean);
  expect([[], other].map((strikes) => isOnlyStruck(leaking, clean, strikes))).toEqual([
    false,
    false,
  ]);
  expect(commitFaults(leaking, clean, other)).toBe(1);
  expect(commitFaults(leaking, clean, strike(leaking, clean), unsigned)).toBe(1);
});

test.each([
  ["other output", withOutput(leaking, "12 passed")],
  [
    "another exit code",
    holding(leaking, {
      ...struck(evidence),
      runs: [{ ...struck(evidence).runs[0], exit_code: 1 }],
    }),
  ],
  ["another time", holding(leaking, { ...struck(evidence), at: "2020-01-01T00:00:00Z" })],
  ["no evidence", { ...clean, evidence: [] }],
  ["another file too", { ...clean, files: { ...clean.files, "todo.md": blob("edited") } }],
])("no signature makes it an edit to %s", (_, after) => {
  const strikes = [...strike(leaking, after), ...strike(leaking, after, "todo.md")];
  expect([isOnlyStruck(leaking, after, strikes), commitFaults(leaking, after, strikes)]).toEqual([
    false,
    1,
  ]);
});

test("output cannot be put back, and an open change's evidence is not struck", () => {
  expect(isOnlyStruck(clean, leaking, strike(clean, leaking))).toBe(false);
  const open = withOutput(changeAt("review"), "password");
  const after = holding(open, struck(open.evidence[0]));
  expect(commitFaults(open, after, strike(open, after))).toBe(1);
});
