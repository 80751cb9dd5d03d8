import { expect, test } from "vitest";
import { applyEdit } from "../../lib/judge/coverage/apply.ts";
import { editsIn, groupsOf, renamesIn } from "../../lib/judge/coverage/edits.ts";
import { filesAt } from "../../lib/judge/coverage/landing-of-group.ts";
import {
  approval,
  blob,
  edit,
  executable,
  lines,
  policy,
  postdated,
  record,
  SIGNING_TIME,
  signer,
  trust,
} from "../core/facts.ts";
import {
  audit,
  commit,
  firstCommit,
  keyOf,
  land,
  lookupsAt,
  manifestIn,
  refused,
  rename,
  result,
  toSign,
  vouch,
} from "./history.ts";

const [OLD, NEW] = [lines("a b c d e f g h"), lines("a B c d e f g h")];
const base = firstCommit({ a: OLD });
const edited = (fields = {}) => result(edit("a", OLD, NEW), { base, ...fields });
const moved = (onto, from, to, fields = {}) =>
  commit(onto, { [from]: null, [to]: OLD }, vouch(rename(from, to, OLD), fields));

test("a rename carries what the target has, and its source must be covered", async () => {
  const renamed = vouch(rename("a", "b", OLD));
  expect(await refused(land(base, { a: null, b: OLD }, [renamed]))).toEqual([]);
  expect(await refused(land(commit(base, { a: NEW }), { a: null, b: NEW }, [renamed]))).toEqual([]);
  expect(await toSign(land(base, { b: OLD }, [renamed]))).toEqual({ a: [null, OLD] });

  // The screen showed a bare rename of a file that the target never had.
  const smuggled = vouch(rename("x", "y", "payload\n"));
  const coverage = await land(base, { y: "payload\n" }, [smuggled]);
  expect(await toSign(coverage)).toEqual({ x: [null, null], y: [null, "payload\n"] });
  expect(coverage.conflicts).toEqual({ x: [keyOf(smuggled)], y: [keyOf(smuggled)] });
  const repair = vouch(edit("y", null, "payload\n"), { supersedes: { y: [keyOf(smuggled)] } });
  expect(await refused(land(base, { y: "payload\n" }, [smuggled, repair]))).toEqual([]);
});

test("a rename out of an unguarded folder covers nothing, and one into it is a removal", async () => {
  const facts = { policy: policy({ guarded: ["a"] }) };
  const free = firstCommit({ free: OLD });
  expect(
    await refused(land(free, { free: null, a: OLD }, [vouch(rename("free", "a", OLD))], facts)),
  ).toEqual(["a"]);
  expect(
    await refused(land(base, { a: null, free: "any" }, [vouch(rename("a", "free", OLD))], facts)),
  ).toEqual([]);
  expect(
    await refused(land(base, { free: OLD }, [vouch(rename("a", "free", OLD))], facts)),
  ).toEqual(["a"]);
});

test("a rename overwrites nothing", async () => {
  const target = commit(base, { b: "theirs\n" });
  expect(await refused(land(target, { a: null, b: OLD }, [vouch(rename("a", "b", OLD))]))).toEqual([
    "a",
    "b",
  ]);
});

test("a file that names a source which is not removed is only an addition", async () => {
  const copied = edit("b", null, OLD, { from: "a" });
  expect(await refused(land(base, { b: OLD }, [vouch(copied)]))).toEqual([]);
  expect(
    await refused(land(base, { a: NEW, b: OLD }, [vouch([edit("a", OLD, NEW), copied])])),
  ).toEqual([]);
});

test("an edit follows a rename that arrives with it, in either order", async () => {
  const files = { a: null, b: NEW };
  expect(await refused(land(base, files, [edited(), vouch(rename("a", "b", OLD))]))).toEqual([]);
  const renamed = vouch(rename("a", "b", OLD));
  const after = result(edit("a", OLD, NEW));
  const coverage = await land(base, files, [renamed, after]);
  expect(coverage.uncovered).toEqual([]);
  expect(coverage.latest).toEqual({ a: [keyOf(renamed), keyOf(after)], b: [keyOf(renamed)] });
});

test("an edit follows the signed renames that the target has gained", async () => {
  const target = moved(moved(base, "a", "b"), "b", "c");
  expect(await refused(land(target, { c: NEW }, [edited()]))).toEqual([]);
  for (const unknown of [undefined, commit(base)])
    expect(await refused(land(target, { c: NEW }, [edited({ base: unknown })]))).toEqual([]);
  // Signed when the file had gone, it is an edit of some other file.
  expect(await refused(land(target, { c: NEW }, [edited({ base: target })]))).toEqual(["a", "c"]);
  expect(await refused(land(commit(base, { a: null, b: OLD }), { b: NEW }, [edited()]))).toEqual([
    "a",
    "b",
  ]);
  expect(
    await refused(land(moved(base, "a", "b", { by: ["eve"] }), { b: NEW }, [edited()])),
  ).toEqual(["a", "b"]);
});

test("a rename on the target is followed while its signer has authority, or a policy edit has kept it", async () => {
  const [then, renamed] = [policy(), vouch(rename("a", "b", OLD))];
  const target = commit(base, { a: null, b: OLD }, renamed);
  const arriving = (people, { kept = [], ...facts } = {}) => {
    const now = policy({ id: "policy-00000001", people });
    const lookups = { keptApprovals: async () => new Set(kept) };
    const all = { policy: now, trustAfter: trust(then, now), lookups, ...facts };
    return refused(land(target, { b: NEW }, [edited({ by: "bob", under: now })], all));
  };
  expect(await arriving(["bob"])).toEqual(["a", "b"]);
  expect(await arriving(["bob"], { kept: [renamed.approvals[0].digest] })).toEqual([]);

  const expiring = ["bob", signer("ada", { validBefore: SIGNING_TIME + 10 })];
  expect(await arriving(expiring, { now: SIGNING_TIME + 5 })).toEqual([]);
  expect(await arriving(expiring, { now: SIGNING_TIME + 20 })).toEqual(["a", "b"]);
});

test("a rename with too few signers is not followed, and such a vouch still supersedes one", async () => {
  const strict = policy({ id: "policy-00000001", gates: { default: { required: 2 } } });
  const arriving = (...records) => {
    const target = commit(base, { a: null, b: OLD }, ...records);
    return refused(land(target, { b: NEW }, [edited()], { trustAfter: trust(policy(), strict) }));
  };
  const renamed = vouch(rename("a", "b", OLD));
  const superseding = vouch([], { supersedes: { a: [keyOf(renamed)] }, under: strict });
  expect(await arriving(renamed)).toEqual([]);
  expect(await arriving(renamed, superseding)).toEqual(["a", "b"]);
  const forged = vouch([], { supersedes: { a: [keyOf(renamed)] }, by: ["eve"] });
  expect(await arriving(renamed, forged, record("vouch-1234abcd", []))).toEqual([]);
  expect(await arriving(vouch(rename("a", "b", OLD), { under: strict }))).toEqual(["a", "b"]);
});

test("an edit does not follow another file's rename, even within its group", async () => {
  const twins = firstCommit({ a: OLD, twin: OLD });
  const target = moved(commit(twins, { a: "rewritten\n" }), "twin", "b");
  expect(await refused(land(target, { b: NEW }, [edited({ base: twins })]))).toEqual(["a", "b"]);

  const rotated = [vouch(rename("twin", "b", OLD)), vouch(rename("a", "twin", OLD)), edited()];
  expect(await refused(land(twins, { a: null, twin: OLD, b: NEW }, rotated))).toEqual([
    "b",
    "twin",
  ]);
});

test("a new file does not follow the rename of an earlier one", async () => {
  const target = commit(moved(base, "a", "b"), { a: "theirs\n", b: null });
  expect(await refused(land(target, { b: NEW }, [vouch(edit("a", null, NEW), { base })]))).toEqual([
    "a",
    "b",
  ]);
});

test("two signers may make the same rename, and a name may come back", async () => {
  const [there, back] = [vouch(rename("a", "b", OLD)), vouch(rename("b", "a", OLD))];
  expect(
    await refused(land(base, { a: null, b: NEW }, [there, vouch(rename("a", "b", OLD, NEW))])),
  ).toEqual([]);
  expect(await toSign(land(base, { a: NEW }, [there, back]))).toEqual({ a: [OLD, NEW] });
});

test("only the edits of a path must be superseded for it", async () => {
  const renamed = vouch(rename("a", "b", OLD));
  const stale = vouch(edit("b", "unknown\n", "other\n"));
  const { conflicts } = await land(base, { a: null, b: "other\n" }, [renamed, stale]);
  expect(conflicts).toEqual({ a: [keyOf(renamed)], b: [keyOf(renamed), keyOf(stale)] });
});

test("a result follows only if it passed the checks for the new name", async () => {
  const payments = { run: "npm run audit", paths: ["pay"] };
  const facts = { policy: policy({ checks: ["npm test", payments] }) };
  const [target, files] = [moved(base, "a", "pay/a"), { "pay/a": NEW }];
  const coverage = await land(target, files, [edited()], facts);
  expect(await toSign(coverage)).toEqual({ a: [null, null], "pay/a": [OLD, NEW] });

  expect(
    await refused(land(target, files, [edited({ checks: ["npm test", payments] })], facts)),
  ).toEqual([]);
  expect(await refused(land(target, files, [vouch(edit("a", OLD, NEW), { base })], facts))).toEqual(
    [],
  );
  expect(await refused(audit(target, commit(target, files, edited()), facts))).toEqual([]);
});

test("in format 1, a file that moved unchanged is a rename, if only one could be its source", async () => {
  const inFormat1 = (...edits) => [vouch(edits, { format: 1 })];
  const [gone, added] = [edit("a", OLD, null), edit("b", null, OLD)];
  const others = [edit("c", "other", null), edit("d", OLD, "other")];
  const sources = (...edits) =>
    editsIn(manifestIn(inFormat1(...edits)[0])).map(
      ({ source, delta }) => `${source}>${delta.path}`,
    );
  expect(sources(gone, added, ...others)).toEqual(["a>b", "c>c", "d>d"]);
  expect(sources(gone, added, edit("c", OLD, null))).toEqual(["a>a", "b>b", "c>c"]);
  expect(sources(added, edit("c", null, null))).toEqual(["b>b", "c>c"]);
  expect(sources(gone, edit("b", "other", OLD))).toEqual(["a>a", "b>b"]);

  const late = vouch(edit("a", `${OLD}i\n`, `${NEW}i\n`));
  const target = commit(base, { a: null, b: OLD }, ...inFormat1(gone, added));
  expect(await refused(land(target, { b: NEW }, [edited()]))).toEqual([]);
  expect(await refused(land(base, { a: null, b: NEW }, [...inFormat1(gone, added), late]))).toEqual(
    [],
  );
});

test("hunks land on a file that an arriving rename has moved", async () => {
  const records = [vouch(rename("a", "b", OLD)), vouch(edit("b", `${OLD}i\n`, `${NEW}i\n`))];
  expect(await refused(land(base, { a: null, b: NEW }, records))).toEqual([]);
});

test("a name that a file only passed through is no gap", async () => {
  const target = moved(moved(base, "a", "b"), "b", "c");
  expect(
    await refused(land(target, { c: "x" }, [vouch(edit("a", "unknown", "x"), { base })])),
  ).toEqual(["a", "c"]);
  expect(await refused(land(target, {}, [vouch(edit("a", "unknown", "x"), { base })]))).toEqual([
    "a",
  ]);
});

test("renames join paths into groups, each path once", () => {
  const records = [
    vouch(rename("a", "b", OLD)),
    vouch(rename("b", "a", OLD)),
    vouch(edit("c", OLD, NEW)),
  ];
  const edits = records.map(manifestIn).flatMap(editsIn);
  expect(renamesIn(edits)).toEqual([
    ["a", "b"],
    ["b", "a"],
  ]);
  expect(groupsOf(["d"], edits).map(({ paths }) => paths)).toEqual([["d"], ["a", "b"], ["c"]]);
});

test("two renames of one file to different names conflict", async () => {
  const [target, ours] = [moved(base, "a", "b"), vouch(rename("a", "c", OLD), { base })];
  expect(await refused(land(target, { b: null, c: OLD }, [ours]))).toEqual(["a", "b", "c"]);
  expect(await refused(land(target, { b: null, c: OLD }, [vouch(rename("b", "c", OLD))]))).toEqual(
    [],
  );
});

test("an edit does not follow a rename to or from a name that another file has taken", async () => {
  const retaken = (onto, path) =>
    commit(onto, { [path]: "new\n" }, vouch(edit(path, null, "new\n")));
  const oldNameInUse = retaken(moved(base, "a", "b"), "a");
  expect(await refused(land(oldNameInUse, { b: NEW }, [edited()]))).toContain("b");

  const gone = moved(moved(base, "a", "b"), "b", "c");
  const twin = commit(gone, { b: OLD }, vouch(edit("b", null, OLD)));
  expect(await refused(land(twin, { b: NEW }, [edited()]))).toContain("b");
});

test("an edit that the screen folded keeps to its name and its mode", async () => {
  const folding = { policy: policy({ generated: ["a"] }) };
  const folded = vouch(edit("a", OLD, NEW), { base, folded: ["a"] });
  expect(await refused(land(base, { a: NEW }, [folded], folding))).toEqual([]);
  expect(await refused(land(moved(base, "a", "b"), { b: NEW }, [folded], folding))).toContain("b");
  const script = firstCommit({ a: executable(OLD) });
  expect(await refused(land(script, { a: executable(NEW) }, [folded], folding))).toEqual(["a"]);
});

test("a folded edit still lands on other text under its own name and mode", async () => {
  const [longer, folding] = [
    firstCommit({ a: `${OLD}i\n` }),
    { policy: policy({ generated: ["a"] }) },
  ];
  const folded = vouch(edit("a", OLD, NEW), { folded: ["a"] });
  expect(await refused(land(longer, { a: `${NEW}i\n` }, [folded], folding))).toEqual([]);
});

test("an edit follows only the renames that start from its own file", async () => {
  const lookups = lookupsAt(base);
  const [signed] = editsIn(manifestIn(edited()));
  const entries = { a: null, twin: null, b: blob(OLD) };
  async function appliedAfter(...renames) {
    const files = await filesAt(
      Object.keys(entries),
      async (path) => entries[path],
      lookups,
      renames,
    );
    return applyEdit(files, signed, "exact", {
      lookups,
      mayFollow: () => true,
      isForSuccessor: () => false,
    });
  }
  expect(await appliedAfter(["twin", "b"])).toBeUndefined();
  expect(await appliedAfter(["a", "elsewhere"], ["twin", "b"])).toBeUndefined();
  expect((await appliedAfter(["a", "b"])).contents.get("b").entry).toBe(blob(NEW));

  entries.a = blob("another file\n");
  expect(await appliedAfter(["a", "b"])).toBeUndefined();
});

test("an edit never goes where an earlier file of the same name went", async () => {
  const twins = firstCommit({ a: OLD, index: OLD });
  const steps = [
    ["index", "auth"],
    ["a", "index"],
    ["index", "start"],
  ];
  const signed = edited({ base: twins });
  const target = steps.reduce((onto, [from, to]) => moved(onto, from, to), twins);
  expect(await refused(land(target, { auth: NEW }, [signed]))).toContain("auth");

  const passing = steps.slice(0, 2).reduce((onto, [from, to]) => moved(onto, from, to), twins);
  const emptied = commit(passing, { index: null }, vouch(edit("index", OLD, null)));
  expect(await refused(land(emptied, { auth: NEW }, [signed]))).toContain("auth");

  const renames = [];
  for (const [from, to] of steps)
    renames.push(vouch(rename(from, to, OLD, OLD, { after: renames.map(keyOf) })));
  const arriving = (files) => land(twins, { a: null, index: null, ...files }, [...renames, signed]);
  expect(await refused(arriving({ auth: OLD, start: NEW }))).toEqual([]);
  expect(await refused(arriving({ auth: NEW, start: OLD }))).toContain("auth");
});

test("two edits follow one chain of renames from different places on it", async () => {
  const between = moved(base, "a", "b");
  const later = result(edit("b", OLD, lines("a b c d e f g H")), { base: between });
  const both = { c: lines("a B c d e f g H") };
  expect(await refused(land(moved(between, "b", "c"), both, [later, edited()]))).toEqual([]);
});

test("an edit does not follow a name that was taken again and then deleted", async () => {
  const again = commit(moved(base, "a", "b"), { a: OLD }, vouch(edit("a", null, OLD)));
  const target = commit(again, { a: null }, vouch(edit("a", OLD, null)));
  expect(await refused(land(target, { b: NEW }, [edited()]))).toContain("b");
});

test("an edit is not placed in another file that has taken its name, for good or for a moment", async () => {
  const [REAL, EDITED] = [`${OLD}real\n`, `${NEW}real\n`];
  const start = firstCommit({ a: OLD, auth: REAL });
  const [away, there, back] = [
    rename("a", "double", OLD),
    rename("auth", "a", REAL),
    rename("a", "auth", REAL),
  ].map((edits) => vouch(edits));
  const signed = edited({ base: start });

  const shuffled = { a: null, double: OLD, auth: EDITED };
  expect(await refused(land(start, shuffled, [signed, away, there, back]))).toContain("auth");
  const honest = { a: null, double: NEW, auth: REAL };
  expect(await refused(land(start, honest, [signed, away, there, back]))).toEqual([]);
  const audited = (files) => refused(audit(start, commit(start, files, signed, away, there, back)));
  expect(await audited(shuffled)).toContain("auth");
  expect(await audited(honest)).toEqual([]);

  const target = commit(start, { a: REAL, auth: null, double: OLD }, away, there);
  for (const base of [start, commit(start), undefined])
    expect(await refused(land(target, { a: EDITED }, [edited({ base })]))).toContain("a");
  const fresh = result(edit("a", OLD, NEW), { base: target });
  expect(await refused(land(target, { a: EDITED }, [fresh]))).toEqual([]);

  // An audit cannot know what the target had gained when the edit landed.
  expect(await refused(audit(target, commit(target, { a: EDITED }, signed)))).toEqual([]);
});

test("a rename that was superseded on its way leaves no doubt about where the file went", async () => {
  const dropped = vouch(rename("a", "b", OLD));
  const instead = vouch(rename("a", "c", OLD), { supersedes: { a: [keyOf(dropped)] } });
  const target = commit(base, { a: null, c: OLD }, dropped, instead, vouch(edit("a", null, null)));
  expect(await refused(land(target, { c: NEW }, [edited()]))).toEqual([]);
});

test("a file that is renamed there and back is still the same file", async () => {
  const LATER = lines("a b c d e f g H");
  const both = lines("a B c d e f g H");
  const trip = () =>
    [rename("a", "b", OLD), rename("b", "a", OLD)].map((one) => vouch(one, { base }));
  const later = () => vouch(edit("a", OLD, LATER));
  const rewritten = commit(base, { a: LATER }, later());
  expect(await refused(land(rewritten, { a: LATER }, trip()))).toEqual([]);
  const returned = commit(base, { a: LATER }, ...trip(), later());
  expect(await refused(land(returned, { a: both }, [edited()]))).toEqual([]);
});

test("a base that the agent made up hides no record that tells two files apart", async () => {
  const renamed = vouch(rename("a", "b", OLD));
  const replaced = [vouch(edit("b", OLD, null)), vouch(edit("b", null, OLD))];
  const side = commit(base, {}, ...replaced);
  const target = commit(side, { a: null, b: OLD }, renamed);
  expect(await refused(land(target, { b: NEW }, [edited({ base: side })]))).toContain("b");
});

test("an edit follows no rename that was superseded, or only said to have landed", async () => {
  const dropped = vouch(rename("a", "b", OLD));
  const side = commit(base, {}, vouch([], { supersedes: { a: [keyOf(dropped)] } }));
  const claimed = vouch(rename("a", "b", OLD, OLD, { landed: true }));
  for (const record of [dropped, claimed]) {
    const target = commit(side, { a: null, b: OLD }, record);
    expect(await refused(land(target, { b: NEW }, [edited({ base: side })]))).toContain("b");
  }
});

test("an edit does not follow a rename into a file that this landing puts in its place", async () => {
  const target = moved(base, "a", "b");
  const [OTHER, EDITED] = [`${OLD}other\n`, `${NEW}other\n`];
  const replaced = [vouch(edit("b", OLD, null)), vouch(edit("b", null, OTHER))];
  expect(await refused(land(target, { b: EDITED }, [...replaced, edited()]))).toContain("b");
});

test("an edit is not placed in a new file that this landing gives a name which the target has freed", async () => {
  const target = moved(base, "a", "b");
  const [OTHER, EDITED] = [`${OLD}other\n`, `${NEW}other\n`];
  const added = vouch(edit("a", null, OTHER), { base: target });
  expect(await refused(land(target, { a: EDITED }, [added, edited()]))).toContain("a");
  expect(await refused(land(target, { a: EDITED }, [added, edited({ base: target })]))).toEqual([]);
});

test("an edit follows no rename between paths that were not code all the while", async () => {
  const freed = policy({ id: "policy-00000001", guarded: ["b"] });
  const [then, now] = [policy(), policy({ id: "policy-00000002" })];
  const [target, signed] = [moved(base, "a", "b"), edited({ under: now })];
  const arriving = (...policies) =>
    refused(land(target, { b: NEW }, [signed], { policy: now, trustAfter: trust(...policies) }));
  expect(await arriving(then, now)).toEqual([]);
  expect(await arriving(then, freed, now)).toContain("b");
});

test("a vouch that supersedes a landed rename does not hide that the name has had two files", async () => {
  const renamed = vouch(rename("a", "b", OLD));
  const erased = vouch(edit("a", null, null), { supersedes: { a: [keyOf(renamed)] } });
  const [OTHER, EDITED] = [`${OLD}other\n`, `${NEW}other\n`];
  const target = commit(base, { a: OTHER, b: OLD }, renamed, erased, vouch(edit("a", null, OTHER)));
  expect(await refused(land(target, { a: EDITED }, [edited()]))).toContain("a");
});

test("a deletion that was superseded leaves the name to the file that stayed", async () => {
  const [dropped, LONGER] = [vouch(edit("a", OLD, null)), `${OLD}i\n`];
  const instead = vouch(edit("a", OLD, LONGER), { supersedes: { a: [keyOf(dropped)] } });
  const target = commit(base, { a: LONGER }, dropped, instead);
  expect(await refused(land(target, { a: `${NEW}i\n` }, [edited()]))).toEqual([]);
});

test("a deletion that the target has already is skipped, whichever file last had the name", async () => {
  const deleted = commit(base, { a: null }, vouch(edit("a", OLD, null)));
  const again = commit(deleted, { a: NEW }, vouch(edit("a", null, NEW)));
  const target = commit(again, { a: null }, vouch(edit("a", NEW, null)));
  expect(await refused(land(target, {}, [vouch(edit("a", OLD, null), { base })]))).toEqual([]);
});

test("a signed deletion makes room for a rename, though that path is no code", async () => {
  const [target, files] = [commit(base, { free: NEW }), { a: null, free: OLD }];
  const arriving = (...records) =>
    refused(land(target, files, records, { policy: policy({ guarded: ["a"] }) }));
  const renamed = vouch(rename("a", "free", OLD));
  expect(await arriving(renamed)).toEqual(["a"]);
  expect(await arriving(vouch(edit("free", NEW, null)), renamed)).toEqual([]);
});

test("in format 1, a new file counts only if the target has each file that it may have been shown against", async () => {
  const signed = vouch([edit("draft", "unseen", null), edit("login", null, "unseen too")], {
    format: 1,
  });
  const arrive = (target, facts, ...more) =>
    land(target, { draft: null, login: "unseen too" }, [signed, ...more], facts);
  const holding = firstCommit({ draft: "unseen" });
  expect(await refused(arrive(holding))).toEqual([]);
  expect(await refused(arrive(holding, { policy: policy({ guarded: ["login"] }) }))).toEqual([
    "login",
  ]);

  const lacking = firstCommit({});
  const key = keyOf(signed);
  const deletionAlone = vouch(edit("draft", null, null), { supersedes: { draft: [key] } });
  expect(await refused(arrive(lacking, {}, deletionAlone))).toEqual(["login"]);
  const shown = vouch(edit("login", null, "unseen too"), { supersedes: { login: [key] } });
  expect(await refused(arrive(lacking, {}, deletionAlone, shown))).toEqual([]);
});

test("an audit remembers, past a checkpoint, that two files have had a name", async () => {
  const [view, admin] = ["view", "admin"].map((last) => lines(`a b c d e f g h i j ${last}`));
  const start = firstCommit({ a: view, admin });
  const signedLine = (text) => text.replace("c\n", "c\nnew\n");
  const line = vouch(edit("a", view, signedLine(view)), { base: start });
  let head = start;
  for (const [from, to, text] of [
    ["a", "view", view],
    ["admin", "a", admin],
    ["a", "admin", admin],
  ])
    head = commit(
      head,
      { [from]: null, [to]: text },
      vouch(rename(from, to, text), { base: head }),
    );
  expect(await refused(audit(start, head))).toEqual([]);
  expect(await refused(audit(start, commit(head, { admin: signedLine(admin) }, line)))).toContain(
    "admin",
  );
});

test("a second signed version in a record does not hide that a name has changed hands", async () => {
  const renamed = vouch(rename("a", "b", OLD));
  const [grant] = renamed.approvals[0].statement.gates;
  const rival = approval(renamed.id, [{ ...grant, manifest: [edit("c", null, OLD)] }]);
  const both = record(renamed.id, [...renamed.approvals, rival], renamed.files);
  const [another, merged] = [lines("a b c d e f g h i"), lines("a B c d e f g h i")];
  const target = commit(base, { a: another, b: OLD }, both, vouch(edit("a", null, another)));
  expect(await refused(land(target, { a: merged }, [edited()]))).toEqual(["a"]);
});

test("the next approval of a renamed file names the edits that have followed it there", async () => {
  const moved = commit(base, { a: null, b: OLD }, vouch(rename("a", "b", OLD)));
  const followed = vouch(edit("a", OLD, NEW), { base });
  const { latest } = await land(moved, { b: `${NEW}more\n` }, [followed]);
  expect(latest.b).toEqual([keyOf(followed)]);
});

test("a second signature's later base does not move an edit into the file that took its name", async () => {
  const twins = firstCommit({ a: `${OLD}demo\n`, next: `${OLD}real\n` });
  const signed = vouch(edit("a", `${OLD}demo\n`, `${NEW}demo\n`), { base: twins });
  const renamed = (onto, from, to, text) =>
    commit(onto, { [from]: null, [to]: text }, vouch(rename(from, to, text)));
  const target = renamed(renamed(twins, "a", "old", `${OLD}demo\n`), "next", "a", `${OLD}real\n`);

  const gates = [{ ...signed.approvals[0].statement.gates[0], base: target.id }];
  const second = approval(signed.id, gates, { by: "bob" });
  const later = postdated(second);
  const landsWith = (...approvals) =>
    refused(land(target, { a: `${NEW}real\n` }, [{ ...signed, approvals }]));
  expect(await landsWith(later)).toEqual([]);
  expect(await landsWith(...signed.approvals, later)).toContain("a");
});

test.each(["a", "b"])(
  "only the owner of %s drops a rename that has it for a name",
  async (owned) => {
    const facts = { policy: policy({ owners: [{ paths: [owned], people: ["ada"] }] }) };
    const renamed = vouch(rename("a", "b", OLD));
    const stays = { a: edit("a", OLD, OLD), b: edit("b", null, null) };
    const dropping = (name, by) =>
      vouch(stays[name], { supersedes: { [name]: [keyOf(renamed)] }, by: [by] });
    const gapsWith = (...records) => refused(land(base, {}, [renamed, ...records], facts));
    const byOther = dropping(owned === "a" ? "b" : "a", "bob");
    expect(await gapsWith(byOther)).toEqual(["a", "b"]);
    expect(await gapsWith(byOther, dropping(owned, "ada"))).toEqual([]);
    expect(await gapsWith(dropping(owned, "ada"))).toEqual([]);
    expect(await refused(audit(base, commit(base, {}, renamed, byOther), facts))).toEqual([]);
  },
);
