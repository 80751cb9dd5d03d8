// Which policy weighs an approval, and what it asks.
import { expect, test } from "vitest";
import { codeApprovals } from "../../lib/judge/coverage/signed-manifests.ts";
import { advanced, approved, changeAt, started, takenTo, withEntry } from "../core/changes.ts";
import {
  approval,
  blob,
  edit,
  jsonBlob,
  lines,
  policy,
  policyRecord,
  ROOT,
  record,
  SIGNING_TIME,
  signer,
  trust,
  unsigned,
} from "../core/facts.ts";
import { PLANNED, QUICK, withStage } from "../core/workflows.ts";
import {
  firstCommit,
  flawsIn,
  keyOf,
  land,
  manifestIn,
  refused,
  rename,
  result,
  toSign,
  vouch,
} from "./history.ts";

const base = firstCommit({ a: "old\n" });
const EDIT = edit("a", "old\n", "new\n");
const arrive = (records, facts = {}) => land(base, { a: "new\n" }, [records].flat(), facts);
const flawOf = async (signed, facts = {}) => (await arrive(signed, facts)).manifests[0].flaw;
const later = (settings) => policy({ id: "policy-00000001", ...settings });
const codeUnder = async (settings, signed) =>
  (await flawOf(signed, { policy: later(settings) }))?.code;
const withQuick = (entry) => ({ files: { ".skill/workflows/quick.yaml": entry } });

test("an old fork point brings back no removed key", async () => {
  const [signed, facts] = [result(EDIT), { policy: later({ people: ["bob"] }) }];
  const coverage = await arrive(signed, facts);
  expect(coverage.manifests[0]).toMatchObject({
    people: [],
    flaw: { code: "signer", text: "its key is not among the policy's signers" },
  });
  expect(await toSign(coverage)).toEqual({ a: ["old\n", "new\n"] });
  expect(coverage.conflicts).toEqual({ a: [keyOf(signed)] });

  const repair = vouch(EDIT, { by: ["bob"], supersedes: coverage.conflicts });
  expect(await refused(arrive([signed, repair], facts))).toEqual([]);
  expect(await flawsIn(arrive(signed, { newerPolicy: facts.policy }))).toEqual(["signer"]);
});

test("an approval that does not count is superseded even where its code is gone", async () => {
  const forged = [vouch(EDIT, { by: ["eve"] }), vouch(EDIT, { by: ["eve"] })];
  const coverage = await land(base, {}, forged);
  expect(await toSign(coverage)).toEqual({ a: ["old\n", "old\n"] });
  expect(coverage.conflicts).toEqual({ a: forged.map(keyOf) });
  expect(coverage.mismatches).toEqual({});
  expect(await refused(land(base, {}, forged, { policy: policy({ guarded: ["b"] }) }))).toEqual([]);
});

test("the signers must be enough, and agree", async () => {
  const facts = { policy: policy({ gates: { result: { required: 2 } } }) };
  expect(await flawOf(vouch(EDIT), facts)).toEqual({
    code: "awaits-signers",
    text: "it still needs 1 signature from any signer but ada",
  });

  const both = vouch(EDIT, { by: ["ada", "bob"] });
  const before = { signed_at: "1969-01-01T00:00:00Z" };
  const another = approval(both.id, [{ gate: "vouch", manifest: [] }], before);
  const { manifests, uncovered } = await arrive(
    { ...both, approvals: [another, ...both.approvals] },
    facts,
  );
  expect(uncovered).toEqual([]);
  expect(manifests[0].people).toEqual(["bob", "ada"]);
});

test("a key must still be valid when its approval arrives", async () => {
  const expiring = policy({ people: [signer("ada", { validBefore: SIGNING_TIME + 10 })] });
  expect(await flawOf(vouch(EDIT), { policy: expiring, now: SIGNING_TIME + 5 })).toBeUndefined();
  expect(await flawOf(vouch(EDIT), { policy: expiring, now: SIGNING_TIME + 20 })).toEqual({
    code: "signer",
    text: "its key is outside its validity window",
  });
});

test("only a vouch or a finished change of this repository covers code", async () => {
  const signed = approved(changeAt("review"), "result");
  const id = "vouch-1234abcd";
  const records = [
    withEntry(signed, "abandon", "abandoned"),
    withEntry(withEntry(signed, "abandon", "abandoned"), "advance", "done"),
    withEntry(signed, "reject", "review"),
    record(id, [approval(id, [{ gate: "vouch", manifest: [EDIT] }], { repository: "other" })]),
    record(id, [approval(id, [{ gate: "result", manifest: [EDIT] }])]),
  ];
  for (const one of records) {
    expect(codeApprovals(one, ROOT)).toEqual([]);
    expect(await arrive(one)).toMatchObject({ manifests: [], uncovered: [EDIT] });
    expect(await arrive(one, { past: true })).toMatchObject({ manifests: [] });
  }
  const bare = record(id, [unsigned(approval(id, [{ gate: "vouch", manifest: [EDIT] }]))]);
  expect(await flawOf(bare)).toEqual({ code: "signer", text: "it is not signed" });
});

test("a key names the very grant, wherever its signer stood", () => {
  const signed = result(EDIT);
  const [{ statement }] = signed.approvals;
  const regranted = (fields) => {
    const gates = [{ ...statement.gates[0], ...fields }];
    return keyOf({ ...signed, approvals: [approval(signed.id, gates)] });
  };
  expect(manifestIn(signed)).toMatchObject({ id: signed.id, name: signed.state.name });
  expect(regranted({ base: "elsewhere" })).toBe(keyOf(signed));
  expect(regranted({ manifest: [] })).not.toBe(keyOf(signed));
});

test("a withdrawal binds once it is in an open journal on either side", async () => {
  const signed = result(EDIT);
  const reopened = (change) => withEntry(change, "reopen", "write", { voids: ["result"] });
  expect(await flawsIn(arrive(signed, { open: [started(), reopened(signed)] }))).toEqual([
    "withdrawn",
  ]);
  expect(await flawsIn(arrive(signed, { open: [reopened(signed)], past: true }))).toEqual([
    "withdrawn",
  ]);
  expect(await flawsIn(arrive(signed, { open: [signed, reopened(changeAt("done"))] }))).toEqual([
    undefined,
  ]);
});

test("a copy's own voiding does not stand in for the withdrawal of a later result", async () => {
  const reopened = (change) => withEntry(change, "reopen", "write", { voids: ["result"] });
  const start = changeAt("review");
  const { grant } = manifestIn(result(EDIT));
  const kept = advanced(approved(takenTo("review", reopened(start)), "result", { grant }));
  const parted = reopened(start);
  expect(await flawsIn(arrive(kept, { open: [parted] }))).toEqual([undefined]);
  const withdrawn = reopened(takenTo("done", parted));
  expect(await flawsIn(arrive(kept, { open: [withdrawn] }))).toEqual(["withdrawn"]);
});

test("the workflow must have been approved and still exist, with no gate that the change lacks", async () => {
  const gated = withStage(QUICK, "review", { gates: [{ id: "result" }, { id: "security" }] });
  const signed = result(EDIT);
  const codeOnceReplaced = async (entry, one = signed, earlier = QUICK) => {
    const present = policy({ ...withQuick(entry), id: "policy-00000001" });
    const trustAfter = trust(policy(withQuick(jsonBlob(earlier))), present);
    const [code] = await flawsIn(arrive(one, { policy: present, trustAfter }));
    return code;
  };
  const reworded = jsonBlob({ ...QUICK, description: "Reworded" });
  expect(await codeOnceReplaced(undefined)).toBe("workflow");
  expect(await codeOnceReplaced(jsonBlob(gated))).toBe("workflow");
  expect(await codeOnceReplaced(reworded)).toBeUndefined();
  expect(await codeOnceReplaced(reworded, signed, gated)).toBe("workflow");
  expect(
    await codeOnceReplaced(jsonBlob(QUICK), result(EDIT, { workflow: gated }), gated),
  ).toBeUndefined();
  expect(await codeOnceReplaced(blob("null"))).toBeUndefined();
  expect(await codeOnceReplaced(undefined, vouch(EDIT))).toBeUndefined();
});

test("a result must have passed every check that the policy now demands of its paths", async () => {
  const checks = ["npm test", { run: "npm run lint", paths: ["a"] }, { run: "make", paths: ["b"] }];
  expect(await codeUnder({ checks }, result(EDIT))).toBe("demands");
  expect(await codeUnder({}, result(EDIT, { checks: undefined }))).toBe("demands");
  expect(
    await codeUnder({ checks }, result(EDIT, { checks: ["npm test", "npm run lint"] })),
  ).toBeUndefined();
  expect(await codeUnder({ checks }, vouch(EDIT))).toBeUndefined();
});

test("naming the present policy spares a result none of its demands, and an audit makes no demands", async () => {
  const strict = later({ checks: ["make"] });
  expect(await refused(arrive(result(EDIT, { under: strict }), { policy: strict }))).toEqual(["a"]);
  const checked = result(EDIT, { under: strict, checks: ["make"] });
  expect(await refused(arrive(checked, { policy: strict }))).toEqual([]);
  expect(await refused(arrive(result(EDIT), { policy: strict, past: true }))).toEqual([]);
});

test("a limited change must fit the present limits, less what is generated", async () => {
  const limits = { limits: { quick_files: 2, quick_lines: 10 } };
  const [two, three] = [
    [EDIT, edit("b", null, "x")],
    [EDIT, edit("b", null, "x"), edit("c", null, "x")],
  ];
  expect(await codeUnder(limits, result(two, { lines: 10 }))).toBeUndefined();
  expect(await codeUnder(limits, result(two, { lines: 11 }))).toBe("demands");
  expect(await codeUnder(limits, result(three))).toBe("demands");
  expect(await codeUnder({ ...limits, generated: ["c"] }, result(three))).toBeUndefined();
  expect(await codeUnder(limits, result(three, { workflow: PLANNED }))).toBeUndefined();
});

test("a file that was folded on the screen must still be called generated", async () => {
  for (const signed of [result(EDIT, { folded: ["a"] }), vouch(EDIT, { folded: ["a"] })]) {
    expect(await codeUnder({ generated: [] }, signed)).toBe("demands");
    expect(await codeUnder({ generated: ["a"] }, signed)).toBeUndefined();
  }
});

test("a new signer's approval counts under the arriving policy that it names", async () => {
  const joined = later({ people: ["ada", "cy"] });
  const edit = policyRecord(joined, [policy()]);
  const [named, unnamed] = [
    vouch(EDIT, { by: ["cy"], under: joined }),
    vouch(EDIT, { by: ["cy"] }),
  ];
  expect(await refused(arrive([edit, named]))).toEqual([]);
  expect(await refused(arrive([edit, named], { newerPolicy: policy() }))).toEqual([]);
  expect(await refused(arrive(named))).toEqual(["a"]);
  expect(await refused(arrive([edit, unnamed]))).toEqual(["a"]);

  // An audit cannot know which was in force.
  expect(await refused(arrive([edit, unnamed], { past: true }))).toEqual([]);
  expect(
    await flawsIn(arrive([edit, vouch(EDIT, { by: ["bob"], under: joined })], { past: true })),
  ).toEqual(["signer"]);
});

test("an audit reports the flaw under the policy that is named, and stops at the first that accepts", async () => {
  const pair = policy({ gates: { vouch: { required: 2 } } });
  const without = policyRecord(later({ people: ["bob"] }), [pair]);
  expect(await flawsIn(arrive([without, vouch(EDIT)], { policy: pair, past: true }))).toEqual([
    "awaits-signers",
  ]);

  const renamed = policyRecord(
    later({ people: [{ ...signer("ada"), principals: ["lovelace"] }] }),
    [policy()],
  );
  const { manifests } = await arrive([renamed, vouch(EDIT)], { past: true });
  expect(manifests[0].people).toEqual(["ada"]);
});

test("an edit that takes a signer's authority keeps only the approvals that it lists", async () => {
  const signed = vouch(EDIT);
  const removal = (keeps) => policyRecord(later({ people: ["bob"] }), [policy()], { keeps });
  for (const past of [false, true]) {
    expect(await flawsIn(arrive([removal([]), signed], { past }))).toEqual(["signer"]);
    expect(
      await refused(arrive([removal([signed.approvals[0].digest]), signed], { past })),
    ).toEqual([]);
    expect(await refused(arrive([removal([]), vouch(EDIT, { by: ["bob"] })], { past }))).toEqual(
      [],
    );
  }
});

test("the approvals that are kept must be enough by themselves", async () => {
  const gates = { vouch: { required: 2 } };
  const signed = vouch(EDIT, { by: ["ada", "bob", "cy"] });
  const [ada, bob] = signed.approvals.map(({ digest }) => digest);
  const before = policy({ gates, people: ["ada", "bob", "cy"] });
  const keeping = (...keeps) =>
    arrive([policyRecord(later({ gates, people: ["dee"] }), [before], { keeps }), signed], {
      policy: before,
    });
  expect(await flawsIn(keeping(ada))).toEqual(["signer"]);
  expect((await keeping(ada, bob)).manifests).toMatchObject([
    { people: ["bob", "ada"], flaw: undefined },
  ]);
});

test("a result is not asked for checks again because its hunks have to be placed", async () => {
  const [text, strict] = [lines("a b c d e"), later({ checks: ["make"] })];
  const signed = result(edit("a", text, text.replace("a", "A")), {
    under: strict,
    checks: ["make"],
  });
  const target = firstCommit({ a: `${text}f\n` });
  expect(
    await refused(land(target, { a: lines("A b c d e f") }, [signed], { policy: strict })),
  ).toEqual([]);
});

test("only a loss of authority after the policy that is named can void an approval", async () => {
  const [without, back] = [later({ people: ["bob"] }), policy({ id: "policy-00000002" })];
  const edits = [
    policyRecord(without, [policy()], { keeps: [] }),
    policyRecord(back, [without], { by: ["bob"] }),
  ];
  expect(await refused(arrive([...edits, vouch(EDIT, { under: back })]))).toEqual([]);
  expect(await refused(arrive([...edits, vouch(EDIT)]))).toEqual(["a"]);
});

test("an approval that lacks signers says so, whatever later edits do", async () => {
  const pair = policy({ gates: { vouch: { required: 2 } } });
  const removal = policyRecord(policy({ id: "policy-00000002", people: ["bob"] }), [later()], {
    keeps: [],
  });
  expect(
    await flawsIn(arrive([policyRecord(later(), [pair]), removal, vouch(EDIT)], { policy: pair })),
  ).toEqual(["awaits-signers"]);
});

test("a rename out of a file that the policy now calls generated was never read", async () => {
  const signed = vouch(rename("a", "b", "old\n"));
  expect(await codeUnder({ generated: ["a"] }, signed)).toBe("demands");
  expect(await codeUnder({ generated: ["b"] }, signed)).toBeUndefined();
  expect(await codeUnder({ generated: ["**"] }, vouch(EDIT))).toBeUndefined();
});

test("a workflow counts neither from a fork of the policy, nor without a limit that it now has", async () => {
  const [unlimited, limited] = [false, true].map((limited) =>
    withStage(QUICK, "write", { limited }),
  );
  const arriving = (pinned, present, forks = []) => {
    const [then, now] = [policy(withQuick(jsonBlob(pinned))), later(withQuick(jsonBlob(present)))];
    const trustAfter = { ...trust(then, now), forks };
    return flawsIn(arrive(result(EDIT, { workflow: pinned }), { policy: now, trustAfter }));
  };
  expect(await arriving(limited, unlimited)).toEqual([undefined]);
  expect(await arriving(limited, { ...limited, description: "Reworded" })).toEqual([undefined]);
  expect(await arriving(limited, unlimited, [policy().id])).toEqual(["workflow"]);
  expect(await arriving(unlimited, limited)).toEqual(["workflow"]);
  expect(await arriving(unlimited, null)).toEqual([undefined]);
});

test("a result that counted no lines may have as many as its own policy allowed", async () => {
  const limited = withStage(QUICK, "write", { limited: true });
  const allowing = (quick_lines) => ({
    ...withQuick(jsonBlob(limited)),
    limits: { quick_files: 10, quick_lines },
  });
  const arriving = (now) => {
    const facts = { policy: now, trustAfter: trust(policy(allowing(200)), now) };
    return flawsIn(arrive(result(EDIT, { workflow: limited, format: 1 }), facts));
  };
  expect(await arriving(later(allowing(200)))).toEqual([undefined]);
  expect(await arriving(later(allowing(199)))).toEqual(["demands"]);

  const present = policy(allowing(200));
  const underUnknown = result(EDIT, { workflow: limited, format: 1, under: later() });
  const facts = { policy: present, trustAfter: trust(present) };
  expect(await flawsIn(arrive(underUnknown, facts))).toEqual(["demands"]);
});

test("checks that only the agent ran are enough only while the policy leaves them to CI", async () => {
  const ranBy = (by) => result(EDIT, { proof: { by } });
  expect(await flawOf(ranBy("agent"))).toEqual({
    code: "demands",
    text: "the policy now has the signer run the checks",
  });
  expect(await codeUnder({}, ranBy("sandbox"))).toBeUndefined();
  expect(await codeUnder({ rerun: "ci" }, ranBy("agent"))).toBeUndefined();
});

test("a rename does not arrive with a policy that folds its source", async () => {
  const arriving = (generated) => {
    const records = [
      vouch(rename("a", "b", "old\n")),
      policyRecord(later({ generated }), [policy()]),
    ];
    return flawsIn(land(base, { a: null, b: "old\n" }, records));
  };
  expect(await arriving(["c"])).toEqual([undefined]);
  expect(await arriving(["a"])).toEqual(["demands"]);
});

test("a rename may arrive under a policy that has stopped folding its source", async () => {
  const [folding, plain] = [policy({ generated: ["a"] }), later()];
  const records = [
    vouch(rename("a", "b", "old\n"), { under: plain }),
    policyRecord(plain, [folding]),
  ];
  const coverage = land(base, { a: null, b: "old\n" }, records, { policy: folding });
  expect(await flawsIn(coverage)).toEqual([undefined]);
});

test("a result that counted no lines and names an unknown policy is held to the target's demands", async () => {
  const signed = result(EDIT, { under: later(), format: 1 });
  const strict = policy({ checks: ["make"] });
  expect(await flawsIn(arrive(signed, { policy: strict, trustAfter: trust(strict) }))).toEqual([
    "demands",
  ]);
});

test("a warning with no reason does not land once the policy is strict", async () => {
  const warned = (reason) =>
    result(EDIT, { proof: { by: "sandbox", flaky: ["npm test"], reason } });
  expect(await codeUnder({}, warned())).toBeUndefined();
  expect(await codeUnder({ proof: "strict" }, warned())).toBe("demands");
  expect(await codeUnder({ proof: "strict" }, warned("The clock"))).toBeUndefined();
});

test("a result in format 1 was checked as its own policy had it, and its tests were never tried", async () => {
  const arriving = (then, now) => {
    const facts = { policy: later(now), trustAfter: trust(policy(then), later(now)) };
    return flawsIn(arrive(result(EDIT, { format: 1 }), facts));
  };
  expect(await arriving({}, {})).toEqual([undefined]);
  expect(await arriving({ rerun: "ci" }, { rerun: "ci" })).toEqual([undefined]);
  expect(await arriving({ rerun: "ci" }, {})).toEqual(["demands"]);
  expect(await arriving({}, { proof: "strict" })).toEqual(["demands"]);
});

test("a rename in format 1 cannot bring out what the policy now folds", async () => {
  const moved = vouch([edit("a", "old\n", null), edit("b", null, "old\n")], { format: 1 });
  const flawsUnder = (generated) =>
    flawsIn(land(base, { a: null, b: "old\n" }, [moved], { policy: policy({ generated }) }));
  expect(await flawsUnder([])).toEqual([undefined]);
  expect(await flawsUnder(["a"])).toEqual(["demands"]);
});

const [GONE, ADDED] = [edit("a", "old\n", null), edit("b", null, "other\n")];

test.each([
  ["a deletion beside a new file", 1, "demands", [GONE, ADDED]],
  ["a deletion beside a new file", 2, undefined, [GONE, ADDED]],
  ["a deletion alone", 1, undefined, [GONE]],
  ["an edit beside a new file", 1, undefined, [EDIT, ADDED]],
])(
  "if a file is folded or unknown, %s in format %d has the flaw %s",
  async (_, format, flaw, edits) => {
    const signed = vouch(edits, { format });
    expect(await codeUnder({ generated: ["a"] }, signed)).toBe(flaw);
    expect(await flawsIn(land(firstCommit({}), {}, [signed]))).toEqual([flaw]);
  },
);
