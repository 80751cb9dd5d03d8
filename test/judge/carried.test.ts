// What becomes of a signed edit on a branch whose files have had another history than where it was signed.
import { expect, test } from "vitest";
import { edit, lines, policy, trust } from "../core/facts.ts";
import {
  commit,
  firstCommit,
  flawsIn,
  keyOf,
  land,
  refused,
  rename,
  toSign,
  vouch,
} from "./history.ts";

const [OLD, NEW] = [lines("a b c"), lines("a B c")];
const FIX = edit("a", OLD, NEW);
const [FOR_RELEASE, FOR_DEVELOP] = [{ branch: "release/1" }, { branch: "develop", flows: true }];
const start = firstCommit({ a: OLD });
const renamed = commit(start, { a: null, b: OLD }, vouch(rename("a", "b", OLD)));
/** After that rename, another file has taken the name. */
const reused = commit(renamed, { a: OLD }, vouch(edit("a", null, OLD)));

/** The facts for a move of a release, while the target is at `tip` and has had these policies. */
function onRelease(tip, policies = [policy()]) {
  const chain = policies.map((one) => ({ policy: one }));
  return {
    branch: { name: "release/1", target: { tip: tip.id, trust: trust(...policies) }, chain },
  };
}

test("an edit from develop that has lapsed must be superseded, even where its code stays behind", async () => {
  const [open, now] = [policy({ guarded: ["b"] }), policy({ id: "policy-00000001" })];
  const arriving = (...records) =>
    land(start, {}, records, { policy: now, trustAfter: trust(open, now) });
  const lapsed = vouch(FIX, FOR_DEVELOP);
  const { conflicts } = await arriving(lapsed);
  expect(conflicts).toEqual({ a: [keyOf(lapsed)] });

  const dropping = vouch(edit("a", OLD, OLD), { supersedes: conflicts, under: now });
  expect(await refused(arriving(lapsed, dropping))).toEqual([]);
  expect(await refused(arriving(vouch(FIX)))).toEqual([]);
});

test("a backport whose revert is not made is signed again from the content before it", async () => {
  const records = [vouch(FIX, { base: start }), vouch(edit("a", NEW, OLD, { landed: true }))];
  const coverage = land(start, { a: NEW }, records, onRelease(commit(start, {}, ...records)));
  expect(await toSign(coverage)).toEqual({ a: [OLD, NEW] });
});

test("a revert that was signed under the file's earlier name does not let its backport through", async () => {
  const signed = vouch(edit("b", OLD, NEW), { base: renamed });
  const revert = vouch(edit("a", NEW, OLD), { base: start });
  const facts = onRelease(commit(renamed, {}, signed, revert));
  const { conflicts } = await land(renamed, {}, [signed, revert], facts);
  expect(conflicts.b).toContain(keyOf(signed));
});

test("an edit from develop follows no rename that its base there already held", async () => {
  const signed = vouch(FIX, { ...FOR_DEVELOP, base: reused });
  const gapsWhileDevelopIsAt = (tip) =>
    refused(land(renamed, { b: NEW }, [signed], { lookups: { tipOf: async () => tip?.id } }));
  expect(await gapsWhileDevelopIsAt(commit(reused, { a: NEW }, signed))).toContain("b");

  // With a base that no branch has, it may be of any age.
  expect(await gapsWhileDevelopIsAt(start)).toEqual([]);
  expect(await gapsWhileDevelopIsAt(undefined)).toEqual([]);
});

test("a release's own edit is not dated by a base that only the target has", async () => {
  const signed = vouch(FIX, { ...FOR_RELEASE, base: reused });
  expect(await refused(land(renamed, { b: NEW }, [signed], onRelease(reused)))).toEqual([]);
});

const ONCE_FOLDED = [policy({ generated: ["a"] }), policy({ id: "policy-00000001" })];

test.each([
  ["a signed edit of the new name", [undefined, undefined], "b", "ada"],
  ["a signed edit of another file", ["branch", undefined], "c", "ada"],
  ["a stranger's edit of the new name", ["branch", "signer"], "b", "eve"],
])("a rename of a once folded file, and %s, have the flaws %j", async (_, flaws, path, by) => {
  const fields = { ...FOR_RELEASE, under: ONCE_FOLDED[1] };
  const records = [
    vouch(rename("a", "b", OLD), fields),
    vouch(edit(path, OLD, NEW), { ...fields, by: [by] }),
  ];
  const coverage = land(start, { a: null, b: NEW }, records, onRelease(start, ONCE_FOLDED));
  expect(await flawsIn(coverage)).toEqual(flaws);
});

test("a rename of a once folded file does not count where its new name gains nothing", async () => {
  const signed = vouch(rename("a", "b", OLD), { ...FOR_RELEASE, under: ONCE_FOLDED[1] });
  const coverage = land(start, { a: null }, [signed], onRelease(start, ONCE_FOLDED));
  expect(await flawsIn(coverage)).toEqual(["branch"]);
});
