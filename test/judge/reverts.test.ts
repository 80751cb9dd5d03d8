// What counts as a revert of an approval that comes from another branch.
import { expect, test } from "vitest";
import { editsIn } from "../../lib/judge/coverage/edits.ts";
import { isRevertedElsewhere, takesBack } from "../../lib/judge/coverage/undone.ts";
import { approval, edit, executable, lines, postdated, record } from "../core/facts.ts";
import { developAt, FIX, FOR_DEVELOP, NEW, OLD } from "./guarded.ts";
import { commit, firstCommit, keyOf, land, manifestIn, refused, rename, vouch } from "./history.ts";

const LATER = lines("a B c d");
const UNDO = edit("a.js", NEW, OLD);
const REVERTED = "it was reverted on develop";
const PERHAPS = expect.stringMatching(/^it may have been reverted, since no signed hunks/);
const start = firstCommit({ "a.js": OLD, "b.js": OLD });

const forDevelop = (edits, fields) => vouch(edits, { ...FOR_DEVELOP, ...fields });
const withoutHunks = (signed) => ({ ...signed, files: {} });

/** Why the target does not take an approval, with these other records, while develop is at `tip`. */
async function objection(signed, tip, ...along) {
  const { manifests } = await land(start, {}, [signed, ...along], developAt(tip));
  return manifests.find(({ id }) => id === signed.id).flaw?.text;
}

/** The same for an approval of these edits, after which develop has gained the `later` ones. */
function objectionAfter(edits, later) {
  const signed = forDevelop(edits);
  return objection(signed, commit(start, {}, signed, forDevelop(later)));
}

test("a refusal says whether the edit that stays behind is surely a revert", async () => {
  const signed = forDevelop(FIX);
  const revert = forDevelop(UNDO);
  const unread = withoutHunks(forDevelop(edit("a.js", NEW, LATER)));
  const tip = commit(start, {}, signed, revert, unread);
  expect(await objection(signed, tip)).toBe(REVERTED);
  expect(await objection(signed, tip, unread)).toBe(REVERTED);
  expect(await objection(signed, tip, revert)).toEqual(PERHAPS);
  expect(await objection(signed, tip, revert, unread)).toBeUndefined();
});

test("a revert stays behind if its record arrives empty, or in another version", async () => {
  const [signed, revert] = [forDevelop(FIX), forDevelop(UNDO)];
  const tip = commit(start, {}, signed, revert);
  const [grant] = revert.approvals[0].statement.gates;
  const another = approval(revert.id, [{ ...grant, manifest: [] }]);
  for (const approvals of [[], [another]])
    expect(await objection(signed, tip, record(revert.id, approvals, revert.files))).toBe(REVERTED);
});

test.each([
  ["is reverted in earnest", [edit("b.js", NEW, OLD)], OLD],
  ["is not reverted", [], NEW],
])("a revert in name only uncovers its own file, and not one that %s", async (_, more, text) => {
  const signed = forDevelop([FIX, edit("b.js", OLD, NEW)]);
  const revert = forDevelop([edit("a.js", NEW, OLD, { landed: true }), ...more]);
  const facts = developAt(commit(start, {}, signed, revert));
  const gaps = refused(land(start, { "a.js": NEW, "b.js": text }, [signed, revert], facts));
  expect(await gaps).toEqual(["a.js"]);
});

test("a base that the branch never had hides no revert", async () => {
  const aside = commit(start);
  const [signed, revert] = [forDevelop(FIX, { base: aside }), forDevelop(UNDO)];
  aside.records.push(revert);
  expect(await objection(signed, commit(start, {}, signed, revert))).toBe(REVERTED);
});

test("an edit that the approval's base already held is no revert, whatever its date", async () => {
  const earlier = forDevelop(UNDO);
  const base = commit(start, {}, { ...earlier, approvals: earlier.approvals.map(postdated) });
  const signed = forDevelop(FIX, { base });
  expect(await objection(signed, commit(base, { "a.js": NEW }, signed))).toBeUndefined();
});

test("an edit with the very same date is a revert only if it names the approval", async () => {
  const signed = forDevelop(FIX);
  const objectionWith = (after) => {
    const mirror = forDevelop({ ...UNDO, after });
    mirror.approvals[0].statement.signed_at = signed.approvals[0].statement.signed_at;
    return objection(signed, commit(start, {}, signed, mirror));
  };
  expect(await objectionWith([])).toBeUndefined();
  expect(await objectionWith([keyOf(signed)])).toBe(REVERTED);
});

test("to rename a file back is a revert, and to rename it again is none", async () => {
  const moved = rename("a.js", "c.js", OLD);
  expect(await objectionAfter(moved, rename("c.js", "a.js", OLD))).toBe(REVERTED);
  expect(await objectionAfter(moved, rename("c.js", "d.js", OLD))).toBeUndefined();
});

test("the opposite edit of another file is no revert, renamed or not", async () => {
  expect(await objectionAfter(FIX, edit("c.js", NEW, OLD))).toBeUndefined();
  expect(await objectionAfter(FIX, rename("c.js", "d.js", NEW, OLD))).toBeUndefined();
});

test("a branch with no record of a rename reverts it by restoring the file under its old name", async () => {
  const signed = forDevelop(rename("a.js", "c.js", OLD, NEW));
  const objectionWith = (text) =>
    objection(signed, commit(start, {}, forDevelop(edit("a.js", LATER, text))));
  expect(await objectionWith(OLD)).toBe(REVERTED);
  expect(await objectionWith(lines("another"))).toBeUndefined();
});

test("while a file stays in place, an earlier file of its name is another file", async () => {
  const base = commit(start, { "c.js": NEW }, forDevelop(rename("a.js", "c.js", NEW)));
  const signed = forDevelop(FIX, { base });
  const opposite = forDevelop(edit("c.js", NEW, OLD));
  const objectionWith = (text) =>
    objection(signed, commit(base, { "a.js": text, "c.js": OLD }, signed, opposite));
  expect(await objectionWith(NEW)).toBeUndefined();
  expect(await objectionWith(null)).toBe(REVERTED);
});

test("a deletion is reverted under a later name, though its base held the rename's record", async () => {
  const base = commit(start, {}, forDevelop(rename("a.js", "c.js", OLD)));
  const signed = forDevelop(edit("a.js", OLD, null), { base });
  const restored = forDevelop(edit("c.js", null, OLD));
  const tip = commit(base, { "a.js": null, "c.js": OLD }, signed, restored);
  expect(await objection(signed, tip)).toBe(REVERTED);
});

const LOCK = "yarn.lock";
const [FIRST, FIXED, NEXT] = ["\0a", "\0b", "\0c"];

test.each([
  ["both screens folded it", [LOCK], [LOCK], edit(LOCK, FIXED, NEXT), PERHAPS],
  ["it is deleted", [LOCK], [LOCK], edit(LOCK, FIXED, null), PERHAPS],
  ["only the first screen folded it", [LOCK], [], edit(LOCK, FIXED, NEXT), undefined],
  ["only the later screen folded it", [], [LOCK], edit(LOCK, FIXED, NEXT), undefined],
  ["only its mode changes", [LOCK], [LOCK], edit(LOCK, FIXED, executable(FIXED)), undefined],
  ["it stays absent", [LOCK], [LOCK], edit(LOCK, null, null), undefined],
])(
  "whether a later edit may revert a file with no hunks, where %s",
  async (_, folded, foldedLater, later, expected) => {
    const signed = forDevelop(edit(LOCK, FIRST, FIXED), { folded });
    const tip = commit(start, {}, signed, forDevelop(later, { folded: foldedLater }));
    expect(await objection(signed, tip)).toEqual(expected);
  },
);

const hunk = (removed, added) => ({ removed: [...removed], added: [...added] });

test("one mirrored hunk is a revert, whatever else either edit does", () => {
  expect(takesBack([hunk("B", "b"), hunk("", "y")], [hunk("b", "B"), hunk("", "x")])).toBe(true);
});

test("to remove only some of the added lines is no revert", () => {
  expect(takesBack([hunk("x", "")], [hunk("", "xy")])).toBe(false);
});

test("an edit that changed no line has none to take back", () => {
  expect(takesBack([hunk("x", "")], [])).toBe(false);
});

test("an edit is reverted elsewhere only if one of its own reverts is under another name", () => {
  const [own] = editsIn(manifestIn(vouch(FIX)));
  const isElsewhere = (revertedBy) =>
    isRevertedElsewhere({ ...own, signed: { ...own.signed, revertedBy } });
  const inPlace = { path: "a.js", undoes: "a.js" };
  const ofAnother = { path: "c.js", undoes: "b.js" };
  expect(isElsewhere(undefined)).toBe(false);
  expect(isElsewhere([inPlace, ofAnother])).toBe(false);
  expect(isElsewhere([inPlace, { path: "c.js", undoes: "a.js" }])).toBe(true);
});
