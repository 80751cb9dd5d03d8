// A backport of an approval that the target has since reverted or replaced.
import { expect, test } from "vitest";
import { takesBack } from "../../lib/judge/coverage/undone.ts";
import { approval, blob, edit, lines, policy, postdated, record } from "../core/facts.ts";
import { arrives, counts, FIX, FOR_DEVELOP, NEW, OLD, on, policyEdits, start } from "./guarded.ts";
import { commit, firstCommit, flawsIn, keyOf, land, refused, rename, vouch } from "./history.ts";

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

  const tip = commit(start, {}, signed, other, rewrite);
  for (const unreadable of [signed, rewrite]) {
    const lookups = { hasHunks: async ({ id }) => id !== unreadable.id };
    expect(await counts(signed, { ...on("release/1", tip), lookups })).toBe(false);
  }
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
