import { expect, test } from "vitest";
import { withFurtherEdits } from "../../../lib/judge/coverage/gaps.ts";
import { UPDATE } from "../../../lib/judge/repairs.ts";
import { canBeRenewed, uncoveredFindings } from "../../../lib/judge/rules/code-covered.ts";
import { edit, outline, policy, retiredPolicy } from "../../core/facts.ts";

const [CHECK, VOUCH] = ["agent git-skill check --change csv", 'human git-skill vouch -m "<why>"'];
const gaps = (paths, more = {}) => ({
  uncovered: paths.map((path) => edit(path, "0", "1")),
  conflicts: {},
  mismatches: {},
  manifests: [],
  ...more,
});
const CHANGE = { key: "change", id: "csv-1234abcd", name: "csv" };
const VOUCHED = { key: "vouch", id: "vouch-1234abcd" };

function staleFinding(signed, flaw = undefined, circumstances = undefined) {
  const manifests = [{ ...signed, flaw: flaw && { code: flaw, text: "it is flawed" } }];
  const stale = gaps(["a"], { manifests, mismatches: { a: signed.key } });
  return uncoveredFindings(stale, [], circumstances)[0];
}

test("each uncovered path is put down to its approvals, or to none", () => {
  const mixed = gaps(["a", "b", "c", "d"], {
    manifests: [CHANGE, VOUCHED, { key: "sound" }],
    conflicts: { a: ["change", "vouch"] },
    mismatches: { b: "change" },
  });
  expect(outline(uncoveredFindings(mixed, []))).toEqual([
    `code-covered a,b > ${CHECK}`,
    `code-covered a > ${VOUCH}`,
    `code-covered c,d > ${VOUCH}`,
  ]);
  expect(outline(uncoveredFindings(gaps(["a"]), ["csv"]))).toEqual([
    "code-covered a > agent git-skill next",
  ]);
  expect(uncoveredFindings(gaps([]), ["csv"])).toEqual([]);
});

test.each([
  [CHANGE, undefined, false, CHECK],
  [CHANGE, undefined, true, CHECK],
  [CHANGE, "demands", false, CHECK],
  [CHANGE, "demands", true, VOUCH],
  [CHANGE, "workflow", false, VOUCH],
  [CHANGE, "withdrawn", false, VOUCH],
  [VOUCHED, undefined, false, VOUCH],
])("%j with the flaw %s, in an audit %s, is mended by %s", (signed, flaw, isAudit, repair) => {
  expect(outline([staleFinding(signed, flaw, { isAudit })])).toEqual([
    `code-covered a > ${repair}`,
  ]);
});

test("a finding says why, and what comes before the repair", () => {
  expect(staleFinding(CHANGE).message).toBe(
    "The approval of csv does not cover a: the content is not what was approved.",
  );
  expect(staleFinding(VOUCHED, "signer").message).toBe(
    "The approval of vouch-1234abcd does not cover a: it is flawed.",
  );
  expect(staleFinding(VOUCHED, "signer").next.repair).toBeUndefined();
  expect(staleFinding(VOUCHED, "awaits-signers").next.repair).toBe("Another signer runs");
  expect(staleFinding(VOUCHED, undefined, { update: UPDATE }).next).toMatchObject({
    actor: "human",
    repair: "Merge the target into this branch, or rebase on it. Then run",
  });
});

test("further edits widen the gaps, or close them unless an approval must be superseded", () => {
  const before = gaps(["b", "c", "d"], { conflicts: { d: ["change"] } });
  const deltas = [
    edit("a", "0", "1"),
    edit("b", "1", "2"),
    edit("c", "1", "0"),
    edit("d", "1", "0"),
    edit("free", "0", "1"),
  ];
  expect(withFurtherEdits(before, deltas, policy({ guarded: ["?"] }))).toEqual({
    ...before,
    uncovered: [edit("a", "0", "1"), edit("b", "0", "2"), edit("d", "0", "0")],
  });
  expect(withFurtherEdits(gaps([]), deltas, retiredPolicy()).uncovered).toEqual([]);
});

test("where the edits all applied, the last is blamed, with any that is flawed", () => {
  const manifests = [CHANGE, { ...VOUCHED, flaw: { code: "signer" } }, { key: "earlier" }];
  const conflicts = { a: ["earlier", "vouch", "change"] };
  const stale = gaps(["a", "constructor"], { manifests, conflicts, mismatches: { a: "change" } });
  expect(outline(uncoveredFindings(stale, []))).toEqual([
    `code-covered a > ${CHECK}`,
    `code-covered a > ${VOUCH}`,
    `code-covered constructor > ${VOUCH}`,
  ]);
  expect([CHANGE, VOUCHED].map(canBeRenewed)).toEqual([true, false]);
});

test("a change from another branch is mended by a vouch, since its record must stay as it is", () => {
  expect(outline([staleFinding({ ...CHANGE, isCarried: true })])).toEqual([
    `code-covered a > ${VOUCH}`,
  ]);
});

test("code that no approval covers is named, and then whose signatures are awaited", () => {
  const said = (circumstances) => uncoveredFindings(gaps(["a"]), [], circumstances)[0].message;
  expect(said(undefined)).toBe("No approval covers a.");
  expect(said({ awaited: ["It needs bob."] })).toBe("No approval covers a. It needs bob.");
});
