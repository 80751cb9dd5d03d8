import { expect, test } from "vitest";
import { rulesFor } from "../../lib/judge/coverage/branches.ts";
import { takesBack } from "../../lib/judge/coverage/undone.ts";
import { agreedPart } from "../../lib/workflow/approval.ts";
import { destinationOf, guardedBy } from "../../lib/workflow/branches/guarded.ts";
import { digestOf, shortDigest } from "../../lib/workflow/digest.ts";
import {
  approval,
  blob,
  edit,
  lines,
  policy,
  postdated,
  record,
  trust,
  unsigned,
} from "../core/facts.ts";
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

const [OLD, NEW] = [lines("a b c"), lines("a B c")];
const FIX = edit("a.js", OLD, NEW);
const BRANCHES = ["develop", "release/*", "!release/0", "m*"];
const [FOR_RELEASE, FOR_DEVELOP] = [{ branch: "release/1" }, { branch: "develop", flows: true }];
const start = firstCommit({ "a.js": OLD });

/** The facts for a move of a branch, while the target is at `tip` and has had these policies. */
function on(name, tip = start, ...edits) {
  const chain = [{ policy: policy() }, ...edits];
  const target = { tip: tip.id, trust: trust(...chain.map((one) => one.policy)) };
  return { branch: { name, target, chain } };
}

const arrives = (record, facts) => land(start, { "a.js": NEW }, [record], facts);
const counts = async (record, facts) => (await refused(arrives(record, facts))).length === 0;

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

test("a second signature does not date an edit after its revert", async () => {
  const signed = vouch(FIX, { base: start });
  const second = approval(signed.id, signed.approvals[0].statement.gates, { by: "bob" });
  const later = postdated(second);
  const both = record(signed.id, [...signed.approvals, later], signed.files);
  const facts = on("release/1", commit(start, {}, both, vouch(edit("a.js", NEW, OLD))));
  expect(await flawsIn(arrives(both, facts))).toEqual(["branch"]);
});

test("a second signature does not hide a revert behind a later base", async () => {
  const signed = vouch(FIX, { base: start });
  const revert = vouch(edit("a.js", NEW, OLD, { after: [keyOf(signed)] }));
  const reverted = commit(start, {}, revert);
  const gates = [{ ...signed.approvals[0].statement.gates[0], base: reverted.id }];
  const second = approval(signed.id, gates, { by: "bob" });
  const later = postdated(second);
  const both = record(signed.id, [...signed.approvals, later], signed.files);
  const facts = on("release/1", commit(reverted, {}, both));
  expect(await flawsIn(arrives(both, facts))).toEqual(["branch"]);
});

test("an audit of a branch knows what the edits that it lacks have kept", () => {
  const removal = { policy: policy({ id: "policy-00000001" }), grant: { keeps: ["a"] } };
  const facts = { policy: policy(), policyRecords: [], past: true };
  const { chain } = rulesFor({ ...facts, ...on("release/1", start, removal) });
  expect(chain.map(({ grant }) => grant?.keeps)).toEqual([undefined, ["a"]]);
});

test("what was reverted travels only together with its revert", async () => {
  const signed = vouch(FIX, FOR_DEVELOP);
  const revert = vouch(edit("a.js", NEW, OLD), FOR_DEVELOP);
  const tip = commit(start, {}, signed, revert);
  for (const facts of [on("release/1", tip), { lookups: { tipOf: async () => tip.id } }]) {
    expect(await flawsIn(arrives(signed, facts))).toEqual(["branch"]);
    expect(await refused(land(start, {}, [signed, revert], facts))).toEqual([]);
    expect(await refused(land(start, { "a.js": NEW }, [signed, revert], facts))).toEqual(["a.js"]);
  }
});

test("to rewrite a line is not to revert it", () => {
  const hunk = (removed, added) => ({ removed: [...removed], added: [...added] });
  expect(takesBack([hunk("B", "b")], [hunk("b", "B"), hunk("", "x")])).toBe(true);
  expect(takesBack([hunk("Bc", "bC")], [hunk("b", "B")])).toBe(true);
  expect(takesBack([hunk("xy", "")], [hunk("", "x")])).toBe(true);
  expect(takesBack([hunk("B", "Z")], [hunk("b", "B")])).toBe(false);
  expect(takesBack([hunk("x", "y")], [hunk("", "x")])).toBe(false);
});

test("neither a rename nor a slow clock hides a revert", async () => {
  const backdated = (record) => {
    record.approvals[0].statement.signed_at = "1969-01-01T00:00:00Z";
    return record;
  };
  const signed = vouch(FIX, { base: start });
  const landed = commit(start, { "a.js": NEW }, signed);
  const moved = vouch(rename("a.js", "b.js", NEW));
  const afterMove = commit(landed, {}, moved, vouch(edit("b.js", NEW, OLD)));
  const withMove = land(
    start,
    { "a.js": null, "b.js": NEW },
    [signed, moved],
    on("release/1", afterMove),
  );
  expect(await flawsIn(withMove)).toEqual(["branch", undefined]);

  const early = backdated(vouch(rename("a.js", "b.js", OLD)));
  const afterEarlyMove = commit(landed, {}, early, vouch(edit("b.js", NEW, OLD)));
  expect(await flawsIn(arrives(signed, on("release/1", afterEarlyMove)))).toEqual(["branch"]);

  const flawsWith = (base) => {
    const mirror = backdated(vouch(edit("a.js", NEW, OLD), { base }));
    return flawsIn(arrives(signed, on("release/1", commit(landed, {}, mirror))));
  };
  expect(await flawsWith(landed)).toEqual(["branch"]);
  for (const base of [start, undefined]) expect(await flawsWith(base)).toEqual([undefined]);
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

test("a revert that travels along is made after what it reverts, whatever the branch has already", async () => {
  const signed = vouch(FIX, { base: start });
  const landed = commit(start, { "a.js": NEW }, signed);
  const revert = vouch(edit("a.js", NEW, OLD), { base: landed });
  const facts = on("release/1", commit(landed, { "a.js": OLD }, revert));
  const twin = firstCommit({ "a.js": NEW });
  const gapsWith = (text) => refused(land(twin, { "a.js": text }, [signed, revert], facts));
  expect(await gapsWith(NEW)).toEqual(["a.js"]);
  expect(await gapsWith(OLD)).toEqual([]);
});

const withoutHunks = (signed) => ({ ...signed, files: {} });

test("a revert is not hidden by leaving out its hunks, or the backport's", async () => {
  const signed = vouch(FIX, { base: start });
  const other = vouch(edit("a.js", NEW, lines("a B c d")));
  const [revert, rewrite] = ["a b c d", "a Z c d"].map((text) =>
    vouch(edit("a.js", lines("a B c d"), lines(text))),
  );
  const backports = (copy, last) =>
    counts(copy, on("release/1", commit(start, {}, signed, other, last)));
  expect(await backports(signed, rewrite)).toBe(true);
  expect(await backports(signed, revert)).toBe(false);
  expect(await backports(withoutHunks(signed), revert)).toBe(false);
  expect(await backports(signed, withoutHunks(revert))).toBe(false);
});

test("any later edit of a lockfile that has no hunks counts as a revert", async () => {
  const [lock, first, fixed] = ["yarn.lock", "\0a", "\0b"];
  const branch = firstCommit({ [lock]: first });
  const signed = vouch(edit(lock, first, fixed), { folded: [lock] });
  const flawsAfter = (...later) =>
    flawsIn(
      land(
        branch,
        { [lock]: fixed },
        [signed],
        on("release/1", commit(branch, {}, signed, ...later)),
      ),
    );
  expect(await flawsAfter()).toEqual([undefined]);
  expect(await flawsAfter(vouch(edit(lock, fixed, "\0c"), { folded: [lock] }))).toEqual(["branch"]);
});

test("a revert's record excuses nothing unless its edit must be made too", async () => {
  const signed = vouch(FIX, { base: start });
  const gapsWith = (...later) => {
    const facts = on("release/1", commit(start, {}, signed, ...later));
    return refused(land(start, { "a.js": NEW }, [signed, ...later], facts));
  };
  expect(await gapsWith(vouch(edit("a.js", NEW, OLD, { landed: true })))).toEqual(["a.js"]);

  const revert = vouch(edit("a.js", NEW, OLD));
  const supersedes = { "a.js": [keyOf(revert)] };
  expect(await gapsWith(revert, vouch(edit("b.js", null, null), { supersedes }))).toEqual(["a.js"]);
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
  const keyed = (message, manifest) => {
    const version = { ...grant, message, manifest };
    return [shortDigest(digestOf(agreedPart(version)), 8), version];
  };
  const empty = new Map(Array.from({ length: 1 << 16 }, (_, at) => keyed(`${at}`, [])));
  let [key, withCode] = keyed("", grant.manifest);
  for (let at = 0; !empty.has(key); at++) [key, withCode] = keyed(`${at}`, grant.manifest);

  const [own, rival] = [withCode, empty.get(key)].map((one) => approval(id, [one], { by: "ada" }));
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

test("a revert under a later name counts only on a branch where that is the same file", async () => {
  const signed = vouch(FIX, { base: start });
  const moved = vouch(rename("a.js", "b.js", NEW));
  const revert = vouch(edit("b.js", NEW, OLD));
  const facts = on(
    "release/1",
    commit(start, { "a.js": null, "b.js": OLD }, signed, moved, revert),
  );
  const twin = firstCommit({ "a.js": OLD, "b.js": NEW });
  const apart = land(twin, { "a.js": NEW, "b.js": OLD }, [signed, revert], facts);
  expect(await refused(apart)).toEqual(["a.js"]);

  const renamed = { "a.js": null, "b.js": OLD };
  expect(await refused(land(start, renamed, [signed, moved, revert], facts))).toEqual([]);
  const movedEarlier = commit(start, renamed, vouch(rename("a.js", "b.js", OLD)));
  expect(await refused(land(movedEarlier, {}, [signed, revert], facts))).toEqual([]);
});

test("a revert that was signed under the file's earlier name counts", async () => {
  const renamed = { "a.js": null, "b.js": OLD };
  const moved = commit(start, renamed, vouch(rename("a.js", "b.js", OLD)));
  const signed = vouch(edit("b.js", OLD, NEW), { base: moved });
  const flawsAfter = (text) => {
    const tip = commit(moved, { "b.js": text }, signed, vouch(edit("a.js", NEW, text)));
    return flawsIn(land(moved, { "b.js": NEW }, [signed], on("release/1", tip)));
  };
  expect(await flawsAfter(OLD)).toEqual(["branch"]);
  expect(await flawsAfter(lines("a B c d"))).toEqual([undefined]);
});

test("a later edit under the old name does not revert a rename", async () => {
  const moved = vouch(rename("a.js", "b.js", OLD), { base: start });
  const tip = commit(start, { "a.js": null, "b.js": NEW }, moved, vouch(FIX));
  const backport = land(start, { "a.js": null, "b.js": OLD }, [moved], on("release/1", tip));
  expect(await refused(backport)).toEqual([]);
});

test("to restore a file's bytes or its mode is a revert, whatever else has changed", async () => {
  const flawsOf = (edits, ...later) => {
    const signed = vouch(edits, { base: start });
    const tip = commit(start, {}, signed, ...later.map((one) => vouch(one)));
    return flawsIn(land(start, {}, [signed], on("release/1", tip)));
  };
  const [GOOD, BAD] = ["\0good", "\0bad"];
  const moved = rename("a.bin", "b.bin", GOOD, BAD);
  expect(await flawsOf(moved, edit("b.bin", BAD, GOOD))).toEqual(["branch"]);
  expect(await flawsOf(moved, edit("a.bin", null, GOOD))).toEqual(["branch"]);
  expect(await flawsOf(moved, edit("b.bin", BAD, "\0better"))).toEqual([undefined]);
  expect(await flawsOf(moved, edit("a.bin", null, "\0another"))).toEqual([undefined]);

  const runnable = (text) => blob(text, "100755");
  const chmod = { path: "a.js", old: blob(OLD), new: runnable(OLD) };
  const back = { path: "a.js", old: runnable(NEW), new: blob(NEW) };
  expect(await flawsOf(chmod, back)).toEqual(["branch"]);
  expect(await flawsOf(chmod, FIX)).toEqual([undefined]);
});

test("a replaced approval does not travel with a replacement that stays behind", async () => {
  const replaced = vouch(FIX, { base: start });
  const [OTHER, LATER] = [lines("a Z c"), lines("a Y c")];
  const supersedes = { "a.js": [keyOf(replaced)] };
  const replacement = vouch(edit("a.js", OLD, OTHER, { landed: true }), { supersedes });
  const gapsWith = (onTarget, text, ...own) => {
    const facts = on("release/1", commit(start, { "a.js": onTarget }, replaced, replacement));
    return refused(land(start, { "a.js": text }, [replaced, replacement, ...own], facts));
  };
  expect(await gapsWith(OTHER, OTHER)).toEqual([]);
  expect(await gapsWith(LATER, NEW)).toEqual(["a.js"]);

  const anew = vouch(FIX, { supersedes, branch: "release/1" });
  expect(await gapsWith(LATER, NEW, anew)).toEqual([]);
});

test("a replacement counts though the approval was signed on a base that held its record", async () => {
  const supersedes = {};
  const replacement = vouch(edit("a.js", OLD, lines("a Z c")), { supersedes });
  const base = commit(start, {}, replacement);
  const signed = vouch(FIX, { base });
  supersedes["a.js"] = [keyOf(signed)];
  const tip = commit(base, { "a.js": lines("a Z c") }, signed);
  expect(await flawsIn(arrives(signed, on("release/1", tip)))).toEqual(["branch"]);
});

test("a signer who has no authority now cannot hide a replacement in the base that they name", async () => {
  const supersedes = {};
  const replacement = vouch(FIX, { supersedes });
  const base = commit(start, { "a.js": NEW }, replacement);
  const signed = vouch(FIX, { base, by: ["bob"] });
  const now = policy({ id: "policy-00000001", people: ["ada"] });
  const removal = { policy: now, grant: { keeps: [signed.approvals[0].digest] } };
  const backport = () => arrives(signed, on("release/1", commit(base, {}, signed), removal));
  expect(await refused(backport())).toEqual([]);
  supersedes["a.js"] = [keyOf(signed)];
  expect(await flawsIn(backport())).toEqual(["branch"]);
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

test("a leaver's date in the future does not put their edit after its revert", async () => {
  const { approvals, ...signed } = vouch(FIX, { by: ["bob"] });
  const [own] = approvals;
  const ahead = postdated(own);
  const dated = { ...signed, approvals: [ahead] };
  const now = policy({ id: "policy-00000001", people: ["ada"] });
  const removal = { policy: now, grant: { keeps: [own.digest] } };
  const tip = commit(start, {}, dated, vouch(edit("a.js", NEW, OLD)));
  expect(await flawsIn(arrives(dated, on("release/1", tip, removal)))).toEqual(["branch"]);
});

/** Edits of the target's policy, one after another, each of which keeps these approvals. */
const policyEdits = (kept, ...settings) =>
  settings.map((one, at) => ({
    policy: policy({ id: `policy-0000000${at + 1}`, ...one }),
    grant: { keeps: kept.map(({ digest }) => digest) },
  }));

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

test("an audit of the target does not ask what develop has reverted since", async () => {
  const signed = vouch(FIX, FOR_DEVELOP);
  const tip = commit(start, {}, signed, vouch(edit("a.js", NEW, OLD), FOR_DEVELOP));
  expect(await counts(signed, { lookups: { tipOf: async () => tip.id }, past: true })).toBe(true);
});

test("an approval without authority is refused for that, though it was reverted too", async () => {
  const signed = vouch(FIX, { ...FOR_DEVELOP, by: ["eve"] });
  const tip = commit(start, {}, signed, vouch(edit("a.js", NEW, OLD), FOR_DEVELOP));
  for (const facts of [on("release/1", tip), { lookups: { tipOf: async () => tip.id } }])
    expect(await flawsIn(arrives(signed, facts))).toEqual(["signer"]);
});

test("a signer who is no longer enough alone cannot date their edit after its revert", async () => {
  const signed = vouch(FIX);
  const dated = { ...signed, approvals: signed.approvals.map(postdated) };
  const edits = policyEdits(dated.approvals, { gates: { result: { required: 2 } } });
  const flawsAfter = (...later) =>
    flawsIn(arrives(dated, on("release/1", commit(start, {}, dated, ...later), ...edits)));
  expect(await flawsAfter()).toEqual([undefined]);
  expect(await flawsAfter(vouch(edit("a.js", NEW, OLD)))).toEqual(["branch"]);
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
