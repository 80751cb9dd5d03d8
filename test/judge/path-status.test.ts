// A policy edit turns a path into code, or out of it.
import { expect, test } from "vitest";
import { approval, blob, edit, policy, policyRecord, retiredPolicy, trust } from "../core/facts.ts";
import {
  audit,
  commit,
  firstCommit,
  land,
  move,
  refused,
  rename,
  toSign,
  vouch,
} from "./history.ts";

const [SECOND, THIRD] = ["policy-00000001", "policy-00000002"];
const base = firstCommit({ "ci/job": "1", "src/a": "1" });
const narrow = policy({ guarded: ["src"] });
const wide = policy({ id: SECOND });
const widening = (fields = {}) => policyRecord(wide, [narrow], { base: base.id, ...fields });
const fromNarrow = (target, files, ...records) => land(target, files, records, { policy: narrow });
const protecting = (id, files) => policy({ id, protected: ["ci"], files });

test("a path that becomes guarded is accepted as the target had it at signing", async () => {
  expect(await refused(fromNarrow(base, {}, widening()))).toEqual([]);
  expect(await toSign(fromNarrow(base, { "ci/job": "2" }, widening()))).toEqual({
    "ci/job": ["1", "2"],
  });

  const since = commit(base, { "ci/job": "2", "src/a": "2" });
  expect(await toSign(fromNarrow(since, {}, widening()))).toEqual({ "ci/job": ["1", "2"] });
  const repair = vouch(edit("ci/job", "1", "2"), { under: wide });
  expect(await refused(fromNarrow(since, {}, widening(), repair))).toEqual([]);
});

test("a base that is not the target's accepts nothing", async () => {
  const branch = commit(base, { "ci/job": "2" });
  const signed = widening({ base: branch.id });
  expect(await refused(fromNarrow(base, { "ci/job": "2" }, signed))).toEqual(["ci/job"]);
  expect(await refused(fromNarrow(base, {}, widening({ base: undefined })))).toEqual([]);
  expect(await refused(move(base, commit(branch, {}, signed), { policy: narrow }))).toEqual([
    "ci/job",
  ]);
  expect(await refused(audit(base, commit(branch, {}, signed), { policy: narrow }))).toEqual([]);
});

test("the branch's own edits to it are accepted as the screen showed them", async () => {
  const signed = widening({ manifest: [edit("ci/job", "1", "2")] });
  expect(await refused(fromNarrow(base, { "ci/job": "2" }, signed))).toEqual([]);
  expect(await toSign(fromNarrow(base, {}, signed))).toEqual({ "ci/job": ["2", "1"] });
  const since = commit(base, { "ci/job": "3" });
  expect(await refused(fromNarrow(since, { "ci/job": "2" }, signed))).toEqual([]);
});

test("an approval from before a path was code says nothing of it, and a flawed one must be superseded to arrive", async () => {
  const early = edit("ci/job", "1", "2");
  expect(await refused(fromNarrow(base, { "ci/job": "2" }, widening(), vouch(early)))).toEqual([
    "ci/job",
  ]);
  const head = commit(base, {}, widening(), vouch(early, { by: ["eve"] }));
  expect(await refused(move(base, head, { policy: narrow }))).toEqual(["ci/job"]);
  expect(await refused(audit(base, head, { policy: narrow }))).toEqual([]);
});

test("a rename's source must have been code when it was signed", async () => {
  const files = { "ci/job": null, "src/job": "1" };
  const renamed = (under) => vouch(rename("ci/job", "src/job", "1"), { under });
  expect(await refused(fromNarrow(base, files, widening(), renamed(narrow)))).toEqual([
    "ci/job",
    "src/job",
  ]);
  expect(await refused(fromNarrow(base, files, widening(), renamed(wide)))).toEqual([]);
});

test("a path that stops being guarded is free, as all are once the policy is retired", async () => {
  const narrowing = policyRecord(policy({ id: SECOND, guarded: ["src"] }), [policy()]);
  const files = { "ci/job": "2", "src/a": "2" };
  expect(await refused(land(base, files, [narrowing]))).toEqual(["src/a"]);
  expect(
    await refused(land(base, files, [policyRecord(retiredPolicy(SECOND), [policy()])])),
  ).toEqual([]);

  const movedOut = vouch(rename("src/a", "ci/a", "1"));
  expect(await refused(land(base, { "src/a": null, "ci/a": "1" }, [narrowing, movedOut]))).toEqual(
    [],
  );
});

test("protecting a folder accepts what the signer saw, and no file that was deleted unseen", async () => {
  const kept = policyRecord(protecting(SECOND, { "ci/job": blob("2") }), [policy()]);
  expect(await refused(land(base, { "ci/job": "2" }, [kept]))).toEqual([]);

  const gone = { "ci/job": null };
  const emptied = protecting(SECOND, {});
  const shown = { manifest: [edit("ci/job", "1", null)] };
  expect(await refused(land(base, gone, [policyRecord(emptied, [policy()])]))).toEqual(["ci/job"]);
  expect(await refused(land(base, gone, [policyRecord(emptied, [policy()], shown)]))).toEqual([]);
  const staying = policyRecord(emptied, [policy()], { manifest: [edit("ci/job", "1", "1")] });
  expect(await refused(land(base, gone, [staying]))).toEqual(["ci/job"]);

  const repair = policyRecord(protecting(THIRD, {}), [emptied], {
    manifest: shown.manifest,
  });
  expect(await refused(land(base, gone, [policyRecord(emptied, [policy()]), repair]))).toEqual([]);
});

test("a file that is code again starts as the last policy had it", async () => {
  const before = protecting("policy-00000000", { "ci/job": blob("1") });
  const release = policyRecord(wide, [before], { base: base.id });
  const released = (target, files) => toSign(land(target, files, [release], { policy: before }));
  expect(await released(base, {})).toEqual({});
  expect(await released(base, { "ci/job": "2", "ci/new": "1" })).toEqual({
    "ci/job": ["1", "2"],
    "ci/new": [null, "1"],
  });

  const tampered = firstCommit({ "ci/job": "2" });
  expect(await released(tampered, {})).toEqual({ "ci/job": ["1", "2"] });
});

test("a folder that was free, then protected, is code from what the policy listed", async () => {
  const between = policy({ id: SECOND, guarded: ["src"], protected: ["ci"] });
  const records = [
    policyRecord(between, [narrow]),
    policyRecord(policy({ id: THIRD }), [between], { base: base.id }),
  ];
  expect(await toSign(fromNarrow(base, { "ci/job": "2" }, ...records))).toEqual({
    "ci/job": [null, "2"],
  });
});

test("nor does it keep a file that no policy listed, and that the push leaves as it is", async () => {
  const gapsWith = (files, kept = ["ops"]) => {
    const between = policy({ id: SECOND, guarded: ["src"], protected: ["ci", ...kept], files });
    const last = policy({ id: THIRD, protected: kept });
    const records = [policyRecord(between, [narrow]), policyRecord(last, [between])];
    return toSign(fromNarrow(base, {}, ...records));
  };
  expect(await gapsWith({})).toEqual({ "ci/job": [null, "1"] });
  expect(await gapsWith({}, [])).toEqual({ "ci/job": [null, "1"] });
  expect(await gapsWith({ "ci/job": base.tree.get("ci/job") })).toEqual({});
});

test("the target's own policy has been compared with its tree, so releasing a folder asks nothing of the rest", async () => {
  const before = protecting("policy-00000000", {});
  const release = policyRecord(wide, [before], { base: base.id });
  expect(await toSign(land(base, {}, [release], { policy: before }))).toEqual({});
});

test("a path turns at the edit that turns it, whatever edits follow", async () => {
  const unrelated = policyRecord(policy({ id: THIRD }), [wide]);
  const signed = vouch(edit("ci/job", "1", "2"), { under: wide });
  expect(await refused(fromNarrow(base, { "ci/job": "2" }, widening(), unrelated, signed))).toEqual(
    [],
  );
});

test("a rename's source starts as the target has it, though it has stopped being code", async () => {
  const narrowing = policyRecord(policy({ id: SECOND, guarded: ["src"] }), [policy()], {
    base: base.id,
  });
  const records = [narrowing, vouch(rename("ci/job", "src/job", "2"))];
  expect(
    await refused(
      land(commit(base, { "ci/job": "2" }), { "ci/job": null, "src/job": "2" }, records),
    ),
  ).toEqual([]);
});

test("an approval does not outlive a time when its path was no code, though that is behind the target", async () => {
  const [first, last] = [policy(), policy({ id: "policy-00000003" })];
  const freed = policy({ id: SECOND, guarded: ["src"] });
  const files = { "ci/job": "2", "src/a": "2" };
  const deltas = [edit("ci/job", "1", "2"), edit("src/a", "1", "2")];
  const signedUnder = (under, trustAfter) =>
    refused(land(base, files, [vouch(deltas, { under })], { policy: last, trustAfter }));
  expect(await signedUnder(first, trust(first, freed, last))).toEqual(["ci/job"]);
  expect(await signedUnder(first, trust(freed, first, last))).toEqual([]);
  expect(await signedUnder(first, trust(first, last, freed))).toEqual([]);
  expect(await signedUnder(first, trust(first, freed, policy({ id: THIRD })))).toEqual([]);
});

test("a later edit may show the deleted file, among edits to the kit", async () => {
  const emptied = protecting(SECOND, {});
  const manifest = [edit(".skill/prompt.md", null, "x"), edit("ci/job", "1", null)];
  const records = [
    policyRecord(emptied, [policy()]),
    policyRecord(protecting(THIRD, {}), [emptied], { manifest }),
  ];
  expect(await refused(land(base, { "ci/job": null }, records))).toEqual([]);
});

test("an edit may do nothing but show a deleted file", async () => {
  const emptied = protecting(SECOND, {});
  const shown = policyRecord({ ...emptied, id: THIRD }, [emptied], {
    manifest: [edit("ci/job", "1", null)],
  });
  expect(
    await refused(land(base, { "ci/job": null }, [policyRecord(emptied, [policy()]), shown])),
  ).toEqual([]);
});

test("a file is code again from what the last policy had, though an edit in format 1 does not list it", async () => {
  const before = protecting("policy-00000000", { "ci/job": blob("1") });
  const { grant: listing, ...release } = policyRecord(wide, [before]);
  const grant = { ...listing, manifest: undefined };
  const approvals = [approval(wide.id, [grant], { schema_version: 1 })];
  const coverage = land(firstCommit({ "ci/job": "2" }), {}, [{ ...release, grant, approvals }], {
    policy: before,
  });
  expect(await toSign(coverage)).toEqual({ "ci/job": ["1", "2"] });
});

test("a protected folder's deleted file counts as shown only with what the target had in it", async () => {
  const start = firstCommit({ "ci/job": "real" });
  const deleting = (old) =>
    policyRecord(protecting(SECOND, {}), [policy()], { manifest: [edit("ci/job", old, null)] });
  const gone = { "ci/job": null };
  expect(await refused(land(start, gone, [deleting("real")]))).toEqual([]);
  expect(await refused(land(start, gone, [deleting("made up")]))).toEqual(["ci/job"]);
  const rewritten = vouch(edit("ci/job", "real", "later"));
  expect(await refused(land(start, gone, [rewritten, deleting("later")]))).toEqual([]);
  const madeUp = vouch(edit("ci/job", "made up", "later"));
  expect(await refused(land(start, gone, [madeUp, deleting("later")]))).toEqual(["ci/job"]);

  const twins = commit(start, { twin: "real" });
  const records = [vouch(edit("twin", "real", "later")), deleting("later")];
  expect(await refused(land(twins, { ...gone, twin: "later" }, records))).toEqual(["ci/job"]);

  // An audit cannot know what the target had then.
  expect(await refused(audit(start, commit(start, gone, deleting("later"))))).toEqual([]);
});

test("a rename carries nothing that was written while its source was free", async () => {
  const freed = policy({ id: THIRD, guarded: ["src"] });
  const moved = vouch(rename("ci/job", "src/job", "1"), { under: wide });
  const records = [widening(), moved, policyRecord(freed, [wide])];
  const landing = (text) =>
    fromNarrow(commit(base, { "ci/job": text }), { "ci/job": null, "src/job": text }, ...records);
  expect(await refused(landing("1"))).toEqual([]);
  expect(await refused(landing("unsigned"))).toEqual(["src/job"]);

  const [first, again] = [policy(), policy({ id: THIRD })];
  const heldBack = (...policies) => {
    const facts = { policy: again, trustAfter: trust(...policies) };
    const files = { "ci/job": null, "src/job": "1" };
    return refused(land(base, files, [vouch(rename("ci/job", "src/job", "1"))], facts));
  };
  expect(await heldBack(first, again)).toEqual([]);
  expect(await heldBack(first, policy({ id: SECOND, guarded: ["src"] }), again)).toContain(
    "src/job",
  );
});

test("code may be renamed into a free folder that the same landing protects", async () => {
  const files = { "ci/a": blob("1"), "ci/job": blob("1") };
  const guarding = policy({ id: SECOND, guarded: ["src"], protected: ["ci"], files });
  const records = [
    vouch(rename("src/a", "ci/a", "1")),
    policyRecord(guarding, [narrow], { manifest: [edit("ci/a", null, "1")] }),
  ];
  expect(await refused(fromNarrow(base, { "src/a": null, "ci/a": "1" }, ...records))).toEqual([]);
});

test("a file that was deleted unseen stays code until an edit shows it, which format 1 does not", async () => {
  const emptied = protecting(SECOND, {});
  const showing = policyRecord(protecting(THIRD, { "ci/job": blob("2") }), [emptied]);
  const grant = { ...showing.grant, manifest: undefined };
  const approvals = [approval(THIRD, [grant], { schema_version: 1, policy: SECOND })];
  const arriving = (last) =>
    refused(land(base, { "ci/job": "2" }, [policyRecord(emptied, [policy()]), last]));
  expect(await arriving({ ...showing, grant, approvals })).toEqual(["ci/job"]);
  expect(await arriving(showing)).toEqual([]);
});
