import { expect, test } from "vitest";
import { addedEntries, extendsJournal } from "../../../lib/judge/facts.ts";
import { dropsVoiding, journalGrows } from "../../../lib/judge/rules/journal-grows.ts";
import { changeAt, takenTo, withEntry, withState } from "../../core/changes.ts";
import { messagesOf, record } from "../../core/facts.ts";
import { step } from "../commits.ts";

const reviewed = changeAt("review");
const unreadable = record(reviewed.id, []);
const back = (change, ...voids) => withEntry(change, "reopen", "write", { voids });
const faults = (before, after) => messagesOf(journalGrows(step(before, after)));
const REWRITES = [expect.stringContaining("shortens or rewrites")];
const DROPS = [expect.stringContaining("drops a merged journal entry")];

test("a journal may grow, and may not shrink or change", () => {
  const longer = back(reviewed);
  expect(journalGrows(step(longer, reviewed))).toMatchObject([
    { rule: "journal-grows", path: ".skill/changes/csv/state.json", next: { actor: "agent" } },
  ]);
  expect(faults(longer, back(reviewed))).toEqual(REWRITES);
  expect(faults(reviewed, withState(reviewed, { workflow_blob: "other" }))).toEqual(REWRITES);
  expect(faults(reviewed, longer)).toEqual([]);
  expect(faults(reviewed, reviewed)).toEqual([]);
});

test("it leaves a new, lost or unreadable state to other rules", () => {
  expect(faults(undefined, reviewed)).toEqual([]);
  expect(faults(unreadable, reviewed)).toEqual([]);
  expect(faults([unreadable, back(reviewed)], reviewed)).toEqual(REWRITES);
  expect(faults(reviewed, unreadable)).toEqual([]);
  expect(faults(reviewed, undefined)).toEqual([]);
});

test("a merge may take either journal, unless that drops a voiding", () => {
  const [ours, theirs] = [
    withEntry(reviewed, "reject", "review"),
    back(reviewed, "goal", "result"),
  ];
  expect(faults([ours, theirs], theirs)).toEqual([]);
  expect(faults([ours, theirs], ours)).toEqual(DROPS);
  expect(faults([ours, theirs], back(ours, "result"))).toEqual(DROPS);
  expect(faults([ours, theirs], back(ours, "goal", "result"))).toEqual([]);
});

test("a copy that closes the change may replace the one that it parted from", () => {
  const [ours, done] = [back(reviewed), takenTo("done", reviewed)];
  expect(faults(ours, done)).toEqual([]);
  expect(faults(back(reviewed, "result"), done)).toEqual(DROPS);
  expect(faults({ ...back(done), folder: ours.folder }, done)).toEqual(REWRITES);
  expect(faults({ ...ours, folder: done.folder }, done)).toEqual(REWRITES);
  expect(faults(withState(ours, { workflow_blob: "other" }), done)).toEqual(REWRITES);
  const [first, ...rest] = ours.state.journal;
  const otherStart = withState(ours, { journal: [{ ...first, reason: "other" }, ...rest] });
  expect(faults(otherStart, done)).toEqual(REWRITES);
  expect(faults(changeAt("write"), withState(done, { workflow_blob: "other" }))).toEqual(REWRITES);
});

test("a voiding from before the fork does not stand in for a later one", () => {
  const fork = back(reviewed, "result");
  const [ours, theirs] = [back(fork), back(fork, "result")];
  expect(faults([ours, theirs], ours)).toEqual(DROPS);
});

test("abandon voids everything", () => {
  const [abandoned, reopened] = [
    withEntry(reviewed, "abandon", "abandoned"),
    back(reviewed, "result"),
  ];
  expect(faults([abandoned, reopened], reopened)).toEqual(DROPS);
  expect(faults([abandoned, reopened], abandoned)).toEqual([]);
});

test("a record with no journal voids nothing, and has no entries", () => {
  expect(dropsVoiding(unreadable, reviewed)).toBe(false);
  const archived = { ...unreadable, folder: changeAt("done").folder };
  expect(dropsVoiding(back(reviewed, "result"), archived)).toBe(true);
  expect(extendsJournal(unreadable, reviewed)).toBe(true);
  expect(addedEntries({ before: [reviewed], after: unreadable })).toEqual([]);
  expect(addedEntries({ before: [reviewed] })).toEqual([]);
});

test("the added entries are those that no parent had", () => {
  const [once, other] = [back(reviewed), back(reviewed)];
  const indexes = (before, after) => addedEntries({ before, after }).map(([index]) => index);
  expect(indexes([], reviewed)).toEqual([0, 1]);
  expect(indexes([unreadable], reviewed)).toEqual([0, 1]);
  expect(indexes([other, once], back(once))).toEqual([3]);
  expect(indexes([other], once)).toEqual([2]);
  expect(indexes([reviewed], withState(reviewed, { name: "pdf" }))).toEqual([0, 1]);
});
