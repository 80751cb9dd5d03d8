import { expect, test } from "vitest";
import { rulesFor } from "../../lib/judge/coverage/branches.ts";
import { destinationOf, guardedBy } from "../../lib/workflow/branches/guarded.ts";
import { approval, blob, edit, lines, policy, record, trust, unsigned } from "../core/facts.ts";
import {
  arrives,
  counts,
  FIX,
  FOR_DEVELOP,
  FOR_RELEASE,
  NEW,
  OLD,
  on,
  policyEdits,
  start,
} from "./guarded.ts";
import {
  audit,
  commit,
  firstCommit,
  flawsIn,
  keyOf,
  land,
  refused,
  rename,
  result,
  vouch,
} from "./history.ts";

const BRANCHES = ["develop", "release/*", "!release/0", "m*"];

test("a branch named in full flows to the target, one that a pattern matches is a release", () => {
  const target = { trust: trust(policy({ branches: BRANCHES })) };
  const names = ["develop", "release/1/x", "release/0", "main", "develop/x"];
  expect(names.map((name) => destinationOf(guardedBy(target, name)))).toEqual([
    FOR_DEVELOP,
    { branch: "release/1/x" },
    {},
    {},
    {},
  ]);
});

test.each([
  ["the target", {}, [true, false, false], [true, true]],
  ["develop", FOR_DEVELOP, [true, true, false], [true, true]],
  ["a release", FOR_RELEASE, [false, false, true], [false, true]],
])("where an approval for %s counts", async (_, fields, atOnce, onceLanded) => {
  const signed = vouch(FIX, fields);
  const landed = commit(start, { "a.js": NEW }, signed);
  for (const past of [false, true]) {
    const verdicts = (places) => Promise.all(places.map((one) => counts(signed, { ...one, past })));
    expect(await verdicts([{}, on("develop"), on("release/1")])).toEqual(atOnce);
    expect(await verdicts([on("develop", landed), on("release/1", landed)])).toEqual(onceLanded);
  }
});

test("the target's present signers and checks weigh work for a release", async () => {
  const now = policy({ id: "policy-00000001", people: ["ada", "eve"], checks: ["lint"] });
  const facts = on("release/1", start, { policy: now, grant: { keeps: [] } });
  const signedBy = (name) => vouch(FIX, { ...FOR_RELEASE, by: [name] });
  for (const past of [false, true]) {
    expect(await counts(signedBy("eve"), { ...facts, past })).toBe(true);
    expect(await counts(signedBy("bob"), { ...facts, past })).toBe(false);
  }
  expect(await flawsIn(arrives(result(FIX, FOR_RELEASE), facts))).toEqual(["demands"]);
});

test("a leaver's fix is backported only if the edit that removed them kept it", async () => {
  const signed = vouch(FIX, { by: ["bob"] });
  const landed = commit(start, { "a.js": NEW }, signed);
  const now = policy({ id: "policy-00000001", people: ["ada"] });
  const keeping = (keeps) => on("release/1", landed, { policy: now, grant: { keeps } });
  expect(await counts(signed, keeping([signed.approvals[0].digest]))).toBe(true);
  expect(await counts(signed, keeping([]))).toBe(false);
});

test.each([
  [{}, true],
  [{ outside_changes: "report" }, false],
  [{ guarded: ["b.js"] }, false],
  [{ protected: ["a.js"] }, false],
])("a leaver's fix is backported after a policy with %j: %s", async (once, isTaken) => {
  const [earlier, then, now] = [once, {}, { people: ["ada"] }].map((settings, at) =>
    policy({ id: `policy-0000000${at + 1}`, ...settings }),
  );
  const signed = vouch(FIX, { by: ["bob"], under: then });
  const edits = [earlier, then].map((one) => ({ policy: one, grant: {} }));
  const removal = { policy: now, grant: { keeps: [signed.approvals[0].digest] } };
  const landed = commit(start, { "a.js": NEW }, signed);
  expect(await counts(signed, on("release/1", landed, ...edits, removal))).toBe(isTaken);
});

test.each([
  [{}, true],
  [{ outside_changes: "report" }, false],
])(
  "a fix that its screen folded is backported after a policy with %j: %s",
  async (once, isTaken) => {
    const [then, between, now] = [{ generated: ["a.js"] }, once, {}].map((settings, at) =>
      policy({ id: `policy-0000000${at + 1}`, ...settings }),
    );
    const signed = vouch(FIX, { under: then, folded: ["a.js"] });
    const edits = [then, between, now].map((one) => ({ policy: one, grant: {} }));
    const landed = commit(start, { "a.js": NEW }, signed);
    expect(await counts(signed, on("release/1", landed, ...edits))).toBe(isTaken);
  },
);

test("a leaver's vouch that made no edit on the target excuses nothing on a branch", async () => {
  const flawOf = async (edits, replacedAt = [], people = ["ada"]) => {
    const signed = vouch(edits, { by: ["bob"], excuses: [{ rule: "records-kept", path: "a" }] });
    const others = replacedAt.map((path) =>
      vouch(FIX, { supersedes: { [path]: [keyOf(signed)] } }),
    );
    const tip = commit(start, {}, signed, ...others);
    const facts = on("release/1", tip, ...policyEdits(signed.approvals, { people }));
    return (await flawsIn(land(start, {}, [signed, ...others], facts)))[0];
  };
  expect(await flawOf([])).toBe("signer");
  expect(await flawOf(FIX, ["a.js"])).toBe("signer");
  expect(await flawOf([FIX, edit("b.js", null, NEW)], ["a.js"])).toBeUndefined();
  expect(await flawOf([], [], ["ada", "bob"])).toBeUndefined();
});

test("an audit of a branch knows what the edits that it lacks have kept", () => {
  const removal = { policy: policy({ id: "policy-00000001" }), grant: { keeps: ["a"] } };
  const facts = { policy: policy(), policyRecords: [], past: true };
  const { chain } = rulesFor({ ...facts, ...on("release/1", start, removal) });
  expect(chain.map(({ grant }) => grant?.keeps)).toEqual([undefined, ["a"]]);
});

test("an audit excuses a path that has since been protected only as the target has had it", async () => {
  const files = { "a.js": blob(NEW) };
  const later = (settings) =>
    on("release/1", start, { policy: policy({ id: "policy-00000001", ...settings }), grant: {} });
  const gaps = (text, settings) =>
    refused(land(start, { "a.js": text }, [], { ...later(settings), past: true }));
  expect(await gaps(NEW, { protected: ["a.js"], files })).toEqual([]);
  expect(await gaps(lines("mine"), { protected: ["a.js"], files })).toEqual(["a.js"]);
  expect(await gaps(null, { protected: ["a.js"], files: {} })).toEqual([]);
  expect(await gaps(lines("mine"), { guarded: ["src"] })).toEqual([]);
  expect(await gaps(lines("mine"), {})).toEqual(["a.js"]);
});

test("a vouch for landed code travels only if the target has that code", async () => {
  const signed = vouch(edit("a.js", OLD, NEW, { landed: true }));
  const LATER = lines("a B c d");
  const travels = (text, ...later) =>
    counts(signed, on("release/1", commit(start, { "a.js": text }, signed, ...later)));
  expect(await travels(NEW)).toBe(true);
  // As a vouch for the rollback of an earlier edit would have it.
  expect(await travels(LATER, vouch(edit("a.js", NEW, LATER)))).toBe(false);
  expect(await travels(OLD)).toBe(false);
  expect(await travels(LATER, vouch(edit("a.js", NEW, LATER, { landed: true })))).toBe(false);
});

test("a rename that had landed travels whole, or not at all", async () => {
  const moved = vouch(rename("a.js", "b.js", OLD, OLD, { landed: true }));
  const gaps = (onTarget, arriving) =>
    refused(land(start, arriving, [moved], on("release/1", commit(start, onTarget, moved))));
  const whole = { "a.js": null, "b.js": OLD };
  expect(await gaps(whole, whole)).toEqual([]);
  expect(await gaps({ "a.js": null, "b.js": NEW }, { "a.js": null })).toEqual(["a.js"]);
  expect(await gaps({ "b.js": OLD }, { "b.js": OLD })).toEqual(["b.js"]);
});

test.each([
  ["open", { guarded: ["b.js"] }],
  ["folded", { generated: ["a.js"] }],
  ["in a pilot", { outside_changes: "report" }],
  ["a bot's", { bots: { deps: { paths: ["a.js"] } } }],
])(
  "a rename of a file that was once %s moves only the content that was signed",
  async (_, once) => {
    const policies = [once, {}].map((settings, at) => ({
      policy: policy({ id: `policy-0000000${at + 1}`, ...settings }),
      grant: {},
    }));
    const moved = vouch(rename("a.js", "b.js", OLD), { under: policies[1].policy });
    const tip = commit(start, { "a.js": null, "b.js": OLD }, moved);
    const moves = async (text, facts) => {
      const branch = firstCommit({ "a.js": text });
      return (
        (await refused(land(branch, { "a.js": null, "b.js": text }, [moved], facts))).length === 0
      );
    };
    expect(await moves(NEW, on("release/1", tip))).toBe(true);
    expect(await moves(NEW, on("release/1", tip, ...policies))).toBe(false);
    expect(await moves(OLD, on("release/1", tip, ...policies))).toBe(true);
  },
);

test("of two versions in one record, signed or not, neither is known to have landed", async () => {
  const signed = vouch(FIX);
  const withRival = (by) => {
    const [grant] = signed.approvals[0].statement.gates;
    const rival = approval(signed.id, [{ ...grant, manifest: [edit("b.js", null, NEW)] }], { by });
    const both = record(signed.id, [...signed.approvals, rival], signed.files);
    return on("release/1", commit(start, {}, both));
  };
  expect(await flawsIn(arrives(signed, withRival("bob")))).toEqual(["branch"]);
  expect(await flawsIn(arrives(signed, withRival("stranger")))).toEqual(["branch"]);
  expect(await counts(signed, { ...withRival("bob"), past: true })).toBe(true);
});

test("two versions of a record are told apart though their signer has made their keys alike", async () => {
  const { id, approvals, files } = vouch(FIX);
  const [grant] = approvals[0].statement.gates;
  // Trying some 100,000 messages finds such a pair.
  const versions = [
    { ...grant, digest: "alike", message: "9309" },
    { ...grant, digest: "alike", message: "20075", manifest: [] },
  ];
  const [own, rival] = versions.map((one) => approval(id, [one], { by: "ada" }));
  expect(keyOf(record(id, [own]))).toBe(keyOf(record(id, [rival])));

  const facts = on("release/1", commit(start, {}, record(id, [own, rival], files)));
  expect(await flawsIn(arrives(record(id, [own], files), facts))).toEqual(["branch"]);
});

test("a record with two signed versions does not spare the branch's own from the present checks", async () => {
  const signed = result(FIX, FOR_DEVELOP);
  const own = signed.approvals.at(-1);
  const gates = [{ ...own.statement.gates[0], manifest: [edit("b.js", null, NEW)] }];
  const rival = { ...own, statement: { ...own.statement, gates } };
  const stricter = { policy: policy({ id: "policy-00000001", checks: ["lint"] }), grant: {} };
  const flawsWith = (copy) =>
    flawsIn(arrives(signed, on("develop", commit(start, {}, copy), stricter)));
  expect(await flawsWith(signed)).toEqual([undefined]);
  expect(await flawsWith({ ...signed, approvals: [...signed.approvals, rival] })).toEqual([
    "demands",
  ]);
});

test("what had landed on develop reaches the target with its record, unless it is there", async () => {
  const signed = vouch(edit("a.js", OLD, NEW, { landed: true }), {
    branch: "develop",
    flows: true,
  });
  const gapsWith = (from, text) => refused(land(from, { "a.js": text }, [signed]));
  expect(await gapsWith(start, OLD)).toEqual(["a.js"]);
  expect(await gapsWith(start, NEW)).toEqual([]);
  expect(await gapsWith(commit(start, { "a.js": NEW }), NEW)).toEqual([]);
});

test("an edit from another branch follows no rename that its base already held", async () => {
  const renamed = { "a.js": null, "b.js": OLD };
  const cut = commit(start, renamed, vouch(rename("a.js", "b.js", OLD)));
  const reused = commit(cut, { "a.js": OLD }, vouch(edit("a.js", null, OLD)));
  const gapsFrom = (base) => {
    const signed = vouch(FIX, { base });
    const facts = on("release/1", commit(reused, { "a.js": NEW }, signed));
    return refused(land(cut, { "b.js": NEW }, [signed], facts));
  };
  expect(await gapsFrom(start)).toEqual([]);
  expect(await gapsFrom(reused)).toContain("b.js");
});

test("a backport lapses where a further signature made it lapse on the target", async () => {
  const [open, now] = [{ guarded: ["b.js"] }, {}].map((settings, at) =>
    policy({ id: `policy-0000000${at + 1}`, ...settings }),
  );
  const signed = vouch(FIX, { under: now });
  const second = approval(signed.id, signed.approvals[0].statement.gates, {
    by: "bob",
    policy: open.id,
  });
  const edits = [open, now].map((one) => ({ policy: one, grant: {} }));
  const countsBeside = (...more) => {
    const copy = record(signed.id, [...signed.approvals, ...more], signed.files);
    return counts(signed, on("release/1", commit(start, {}, copy), ...edits));
  };
  expect(await countsBeside()).toBe(true);
  expect(await countsBeside(second)).toBe(false);
});

test("a rival version counts though it names a policy from before its signer joined", async () => {
  const [before, now] = [["ada"], ["ada", "eve"]].map((people, at) =>
    policy({ id: `policy-0000000${at + 1}`, people }),
  );
  const signed = vouch(FIX, { under: now });
  const other = { ...signed.approvals[0].statement.gates[0], manifest: [] };
  const rival = approval(signed.id, [other], { by: "eve", policy: before.id });
  const tip = commit(start, {}, record(signed.id, [...signed.approvals, rival], signed.files));
  const edits = [before, now].map((one) => ({ policy: one, grant: {} }));
  expect(await flawsIn(arrives(signed, on("release/1", tip, ...edits)))).toEqual(["branch"]);
});

test("an approval is refused for its branch where it does not count", async () => {
  expect(await flawsIn(arrives(vouch(FIX, FOR_RELEASE)))).toEqual(["branch"]);
  expect(await flawsIn(arrives(vouch(FIX), on("release/1")))).toEqual(["branch"]);
});

test("a backport holds no signature that the target's copy lacks", async () => {
  const both = vouch(FIX, { by: ["ada", "bob"] });
  const first = { ...both, approvals: both.approvals.slice(0, 1) };
  expect(await counts(first, on("release/1", commit(start, {}, both)))).toBe(true);
  expect(await counts(both, on("release/1", commit(start, {}, first)))).toBe(false);
});

test("an audit of a branch is excused by no policy from before its own", async () => {
  const edits = policyEdits([], { guarded: ["src"] }, {});
  const facts = { ...on("release/1", start, ...edits), policy: edits[1].policy };
  expect(await refused(audit(start, commit(start, { "a.js": NEW }), facts))).toEqual(["a.js"]);
});

test("an audit finds unsigned code on a branch whose policy the target has never had", async () => {
  const facts = { ...on("release/1"), policy: policy({ id: "policy-0000000f" }) };
  expect(await refused(audit(start, commit(start, { "a.js": NEW }), facts))).toEqual(["a.js"]);
});

test("an audit accepts a kept fix of a leaver on a branch that was cut after they left", async () => {
  const signed = vouch(FIX, { by: ["bob"] });
  const [removal] = policyEdits(signed.approvals, { people: ["ada"] });
  const facts = on("release/1", commit(start, {}, signed), removal);
  expect(await counts(signed, { ...facts, policy: removal.policy, past: true })).toBe(true);
});

test("a leaver's fix is not backported if even one of its paths was once open", async () => {
  const signed = vouch([FIX, edit("b.js", null, NEW)], { by: ["bob"] });
  const flawsAfter = (guarded) => {
    const edits = policyEdits(signed.approvals, { guarded }, { people: ["ada"] });
    return flawsIn(arrives(signed, on("release/1", commit(start, {}, signed), ...edits)));
  };
  expect(await flawsAfter(["a.js", "b.js"])).toEqual([undefined]);
  expect(await flawsAfter(["a.js"])).toEqual(["signer"]);
});

test("an unsigned version beside a backport does not hide that it awaits a signer", async () => {
  const { id, approvals, files } = vouch(FIX, { by: ["eve"] });
  const [grant] = approvals[0].statement.gates;
  const beside = (manifest) =>
    record(id, [unsigned(approval(id, [{ ...grant, manifest }])), ...approvals], files);
  const edits = policyEdits([], { people: ["ada", "eve"], gates: { result: { required: 2 } } });
  const facts = on("release/1", commit(start, {}, beside(grant.manifest)), ...edits);
  expect(await flawsIn(arrives(beside([]), facts))).toEqual(["awaits-signers"]);
});
