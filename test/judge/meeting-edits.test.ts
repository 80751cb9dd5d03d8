// Several approvals meet in one file: what each may build on, and which of them the next one names.
import { expect, test } from "vitest";
import { copyFile } from "../../lib/judge/coverage/signed-manifests.ts";
import { oidOf } from "../../lib/workflow/manifest.ts";
import { approval, edit, lines, policy, policyRecord, record } from "../core/facts.ts";
import { commit, firstCommit, keyOf, land, refused, rename, result, vouch } from "./history.ts";

const [OLD, NEW] = [lines("a b c d e f g h"), lines("a B c d e f g h")];
const base = firstCommit({ a: OLD });
const MOVED = { a: null, b: OLD };
const renamed = vouch(rename("a", "b", OLD));
const moved = commit(base, MOVED, renamed);
const edited = (fields = {}) => vouch(edit("a", OLD, NEW), { base, ...fields });

test("a rename of a file that was not there is no repeat of one that the target has", async () => {
  const repeating = (old) =>
    refused(land(moved, {}, [vouch(rename("a", "b", old, OLD), { base })]));
  expect(await repeating(OLD)).toEqual([]);
  expect(await repeating(null)).toContain("b");
});

test("an edit follows no rename whose record holds a second signed version", async () => {
  const [grant] = renamed.approvals[0].statement.gates;
  const rival = approval(renamed.id, [{ ...grant, manifest: [] }]);
  const both = record(renamed.id, [...renamed.approvals, rival], renamed.files);
  expect(await refused(land(commit(base, MOVED, both), { b: NEW }, [edited()]))).toContain("b");
});

test("an edit follows a rename without an owner whom the policy that it names has dropped", async () => {
  const owning = policy({ owners: [{ paths: ["b"], people: ["ada"] }] });
  const free = policy({ id: "policy-00000001" });
  const signedUnder = (under) => {
    const records = [policyRecord(free, [owning]), edited({ by: ["bob"], under })];
    return refused(land(moved, { b: NEW }, records, { policy: owning }));
  };
  expect(await signedUnder(free)).toEqual([]);
  expect(await signedUnder(owning)).toContain("b");
});

test("an owner who arrives in the same push must agree to drop a rename into their path", async () => {
  const owning = policy({ id: "policy-00000001", owners: [{ paths: ["b"], people: ["ada"] }] });
  const dropping = vouch(edit("a", OLD, OLD), { supersedes: { a: [keyOf(renamed)] }, by: ["bob"] });
  const gapsWith = (...more) => refused(land(base, {}, [renamed, dropping, ...more]));
  expect(await gapsWith()).toEqual([]);
  expect(await gapsWith(policyRecord(owning, [policy()]))).toEqual(["a", "b"]);
});

test("an edit may repeat one that the target merged while the file went away and came back", async () => {
  const trip = [rename("a", "b", OLD), rename("b", "a", OLD)].map((one) => vouch(one));
  const other = vouch(edit("a", OLD, lines("a b c d e f g H")));
  const target = commit(base, { a: lines("a B c d e f g H") }, ...trip, edited(), other);
  expect(await refused(land(target, {}, [edited()]))).toEqual([]);
});

test("the next approval of an uncovered file names each of its approvals once, and none if it has none", async () => {
  const signed = edited();
  expect((await land(base, { a: "other" }, [signed])).latest).toEqual({ a: [keyOf(signed)] });
  expect((await land(base, { a: "other" })).latest).toEqual({});
});

test("of the edits that have followed a rename, the next approval names the last three", async () => {
  const texts = [OLD, "1\n", "2\n", "3\n", "4\n"];
  const records = texts.slice(1).map((text, at) => vouch(edit("a", texts[at], text), { base }));
  const { latest } = await land(moved, { b: "other" }, records);
  expect(latest.b).toEqual(records.slice(1).map(keyOf));
});

const FILE = "package.json";
const withBot = policy({
  people: ["ada", "deps"],
  bots: { deps: { paths: [FILE], keys: { [FILE]: ["dependencies"] } } },
});

function manifest({ first = 1, last = 1 }) {
  const dependencies = { first, a: 1, b: 1, c: 1, d: 1, e: 1, f: 1, g: 1, h: 1, last };
  return `${JSON.stringify({ dependencies }, null, 2)}\n`;
}

/** The signed edits are made in this order. A bot's record holds copies of what it signed. */
function landInTurn(from, to, ...steps) {
  const records = [];
  for (const [by, old, now] of steps) {
    const delta = edit(FILE, manifest(old), manifest(now), { after: records.map(keyOf) });
    const signed = vouch(delta, { by: [by] });
    if (by === "deps")
      for (const entry of [delta.old, delta.new]) signed.files[copyFile(oidOf(entry))] = entry;
    records.push(signed);
  }
  const target = firstCommit({ [FILE]: manifest(from) });
  return refused(land(target, { [FILE]: manifest(to) }, records, { policy: withBot }));
}

const UPDATE = ["deps", {}, { last: 2 }];
const BOTH = { first: 3, last: 2 };

test("a bot's update is placed beside a line of the target that a later edit replaces", async () => {
  const replacing = ["ada", { first: 2, last: 2 }, BOTH];
  expect(await landInTurn({ first: 2 }, BOTH, UPDATE, replacing)).toEqual([]);
});

test("a bot's update is placed beside a line that comes and goes only if a squash cannot lose that line", async () => {
  const between = (by) =>
    landInTurn({}, BOTH, [by, {}, { first: 2 }], UPDATE, [by, { first: 2, last: 2 }, BOTH]);
  expect(await between("deps")).toEqual([]);
  expect(await between("ada")).toEqual([FILE]);
});

test("an audit lets an edit follow a rename into an owner's path, unless it is asked to heed owners", async () => {
  const owning = policy({ owners: [{ paths: ["b"], people: ["ada"] }], checks: ["lint"] });
  const gapsIn = (signed, isTrail) =>
    refused(land(moved, { b: NEW }, [signed], { policy: owning, past: true, isTrail }));
  expect(await gapsIn(edited({ by: ["bob"] }), false)).toEqual([]);
  expect(await gapsIn(edited({ by: ["bob"] }), true)).toContain("b");
  expect(await gapsIn(result(edit("a", OLD, NEW), { base }), true)).toEqual([]);
});

test("an edit of a name's next file does not follow the rename of its first", async () => {
  const signedAfter = (...records) =>
    vouch(edit("a", OLD, NEW, { after: records.map(keyOf) }), { base });
  const gaps = async (signed) => [
    await refused(land(base, { a: null, b: NEW }, [renamed, signed])),
    await refused(land(moved, { b: NEW }, [signed])),
  ];
  expect(await gaps(signedAfter())).toEqual([[], []]);
  for (const paths of await gaps(signedAfter(renamed))) expect(paths).toContain("b");
});

test("an edit follows a rename though it was signed after other edits of that file, or another's rename", async () => {
  const start = commit(base, { c: "c\n" });
  const [earlier, other] = [vouch(edit("a", OLD, OLD)), vouch(rename("c", "b", "c\n"))];
  const away = vouch(rename("b", "d", "c\n"));
  const signed = vouch(edit("a", OLD, NEW, { after: [earlier, other].map(keyOf) }), {
    base: start,
  });
  const target = commit(
    start,
    { a: null, c: null, d: "c\n", e: OLD },
    earlier,
    other,
    away,
    vouch(rename("a", "e", OLD)),
  );
  expect(await refused(land(target, { e: NEW }, [signed]))).toEqual([]);
});
