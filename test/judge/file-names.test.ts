// Which file a name stands for, and what the target's archive says of it.
import { expect, test } from "vitest";
import { editsIn } from "../../lib/judge/coverage/edits.ts";
import { FileNames } from "../../lib/judge/coverage/file-names.ts";
import { PathStatuses } from "../../lib/judge/coverage/path-status.ts";
import { TargetHistory } from "../../lib/judge/coverage/target-history.ts";
import { edit, policy, ROOT, trust } from "../core/facts.ts";
import { commit, firstCommit, keyOf, lookupsAt, manifestIn, rename, vouch } from "./history.ts";

/** A step is a rename, as in `a>b`, or an addition `>a`, a deletion `a>`, an edit `a`, or `!a` for a path that stays absent. */
function signing(step, fields = {}) {
  if (step.startsWith("!")) return vouch(edit(step.slice(1), null, null), fields);
  const [from, to] = step.split(">");
  if (to === undefined) return vouch(edit(from, "old", "new"), fields);
  if (from && to) return vouch(rename(from, to, "old"), fields);
  return vouch(from ? edit(from, "old", null) : edit(to, null, "old"), fields);
}
const editsOf = (...records) => records.map(manifestIn).flatMap(editsIn);

function namesAfter(steps, remaining) {
  const records = steps.split(" ").map((step) => signing(step));
  return new FileNames(editsOf(...records), async (path) => remaining.split(" ").includes(path));
}

test.each([
  ["a> >a", "a"],
  ["a>b >a", "a b"],
  ["a>b c>a", "a b"],
  ["a>b >a a>", "b"],
  ["a>b >a a>c", "b c"],
  ["x a> >a", "a x"],
])("after %s, with %s left, two files have had the name a", async (steps, remaining) => {
  expect(await namesAfter(steps, remaining).isShared("a")).toBe(true);
});

test.each([
  ["a>b b>a", "a"],
  ["a>b a>b", "b"],
  ["a>b a>c a", "b c"],
  ["a>b a>c !a", "b c"],
  ["a>b a>c >x", "b c x"],
  [">a a>b b>c >b", "b c"],
  ["!a b>a >b", "a b"],
  ["a b>a >b", "a b"],
  ["x> >x a>b b>a", "a x"],
])("after %s, with %s left, the name a is not shared", async (steps, remaining) => {
  expect(await namesAfter(steps, remaining).isShared("a")).toBe(false);
});

test("a file is followed to its last name, unless it is gone or a name on its way is shared", async () => {
  const lastName = (steps, remaining) => namesAfter(steps, remaining).lastNameOf("a", () => true);
  expect(await lastName("a>b b>c", "c")).toBe("c");
  expect(await lastName("a>b b>a", "a")).toBe("a");
  expect(await lastName("a>b b>", "")).toBeUndefined();
  expect(await lastName("a>b b>c >b", "b c")).toBeUndefined();

  const toNothing = new FileNames(
    editsOf(vouch(rename("a", "b", "old", null))),
    async (path) => path === "b",
  );
  expect(await toNothing.lastNameOf("a", () => true)).toBeUndefined();
});

const base = firstCommit({ a: "old", x: "old" });

function historyOf(target, { lookups = {}, ...more } = {}) {
  const facts = { start: target?.id, root: ROOT, policy: policy(), deltas: [], ...more };
  const all = { ...lookupsAt(target), ...lookups };
  return new TargetHistory(facts, new PathStatuses([{ policy: facts.policy }], facts, all), all);
}
const keysOf = (edits) => edits.map(({ signed }) => signed.key);

test("the target's archive is read once for each range, and only if it has moved", async () => {
  const gained = signing("x");
  const target = commit(base, { x: "new" }, gained);
  const { archivedBetween } = lookupsAt(target);
  const asked = [];
  const lookups = { archivedBetween: (...range) => asked.push(range) && archivedBetween(...range) };
  const history = historyOf(target, { lookups });
  const [fresh, older] = editsOf(signing("a", { base: target }), signing("a", { base }));

  expect(await history.gainedSinceSigning(fresh)).toEqual([]);
  expect(keysOf(await history.gainedSinceSigning(older))).toEqual([keyOf(gained)]);
  expect(await history.renamesFor([fresh, older])).toEqual([]);
  expect(asked).toEqual([[base.id, target.id]]);
});

test("an edit has missed what the target gained since its base, or all if that is unknown", async () => {
  const [first, second] = [signing("x"), signing(">y")];
  const middle = commit(base, { x: "new" }, first);
  const history = historyOf(commit(middle, { y: "old" }, second, signing("!z")));
  const missed = async (base) =>
    keysOf(await history.gainedSinceSigning(editsOf(signing("a", { base }))[0]));
  expect(await missed(middle)).toEqual([keyOf(second)]);
  for (const unknown of [undefined, commit(middle)])
    expect(await missed(unknown)).toEqual([first, second].map(keyOf));
});

test("a file that came back to its name, or was deleted, has no new one", async () => {
  const renamesAfter = (files, ...steps) => {
    const target = commit(base, files, ...steps.map((step) => signing(step)));
    return historyOf(target).renamesFor(editsOf(signing("a", { base })));
  };
  expect(await renamesAfter({ a: null, b: "old" }, "x", "a>b")).toEqual([["a", "b"]]);
  expect(await renamesAfter({}, "a>b", "b>a")).toEqual([]);
  expect(await renamesAfter({ a: null }, "a>")).toEqual([]);
});

test("a rename stands only if the target's policy calls both its names code", async () => {
  const target = commit(base, { a: null, b: "old" }, signing("a>b"));
  const standing = (guarded) => {
    const present = policy({ guarded });
    const history = historyOf(target, { policy: present, trustAfter: trust(present) });
    return history.editsBetween(base.id, target.id);
  };
  expect(await standing(["a", "b"])).toHaveLength(1);
  expect(await standing(["a"])).toEqual([]);
  expect(await standing(["b"])).toEqual([]);
});
