import { expect, test } from "vitest";
import { withEntry as withJournalEntry } from "../../../lib/workflow/journal.ts";
import { commentAnswered } from "../../../lib/workflow/proofs/comment-answered.ts";
import { commentsIn, standingRejection } from "../../../lib/workflow/trace/comments.ts";
import { approved, changeAt, withEntry } from "../changes.ts";
import { outline, trust } from "../facts.ts";
import { QUICK } from "../workflows.ts";

const reviewed = changeAt("review");
const seen = { edits: "first", digest: reviewed.gates.result.digest };
const rejected = (change, fields = {}) =>
  withEntry(change, "reject", "write", {
    gate: "result",
    seen,
    comments: [{ text: "A" }, { text: "B" }],
    ...fields,
  });
const replied = (change, comment) =>
  withEntry(change, "reply", "write", { comment, reason: "Because" });

test("comments are numbered through the change, and a bare reason is one", () => {
  const change = replied(rejected(rejected(reviewed, { comments: undefined, reason: "No" })), "c2");
  expect(commentsIn(change.state)).toEqual([
    { id: "c1", gate: "result", text: "No" },
    { id: "c2", gate: "result", text: "A", reply: "Because" },
    { id: "c3", gate: "result", text: "B" },
  ]);
});

test("a comment stands until the person has had its reply, or approves the gate", () => {
  const standing = (change) => standingRejection(change, "result", trust());
  const ids = (change) => standing(change).comments.map(({ id }) => id);
  const first = replied(rejected(reviewed), "c1");
  expect(ids(replied(rejected(first), "c2"))).toEqual(["c2", "c3", "c4"]);
  expect(ids(rejected(approved(first, "result")))).toEqual(["c3", "c4"]);

  const added = rejected(first, { seen: undefined });
  expect(ids(added)).toEqual(["c1", "c2", "c3", "c4"]);
  expect(standing(added)).toMatchObject({ seen, index: standing(first).index });
});

test("a rejected result comes back only with an edit or a reply", () => {
  const findings = (change, edits = "first", stage = QUICK.stages[0]) =>
    outline(commentAnswered(stage, { change, trust: trust(), code: { edits } }));
  const change = rejected(replied(rejected(reviewed), "c1"));
  expect(findings(change)).toEqual(['comment-answered > agent git-skill reply c2 -m "<why>"']);
  const reworded = rejected(reviewed, { seen: { ...seen, digest: "an earlier review" } });
  expect(findings(reworded)).toHaveLength(1);
  expect(findings(change, "second")).toEqual([]);
  expect(findings(change, "first", { id: "earlier", writes: true })).toEqual([]);
  for (const other of [
    replied(change, "c4"),
    approved(change, "result"),
    rejected(reviewed, { seen: undefined }),
  ])
    expect(findings(other)).toEqual([]);
});

test("a journal stays in format 1 until an entry needs format 2", () => {
  const entries = [{}, { event: "reply" }, { comments: [] }, { request: "a" }, { cause: "a" }];
  const states = entries.map((fields) =>
    withJournalEntry(reviewed.state, { event: "reject", stage: "write", ...fields }),
  );
  expect(states.map(({ schema_version }) => schema_version)).toEqual([1, 2, 2, 2, 2]);
  expect(states[0]).toMatchObject({
    stage: "write",
    journal: [...reviewed.state.journal, { event: "reject" }],
  });
});
