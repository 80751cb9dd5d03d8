import { expect, test } from "vitest";
import { transitionLegal } from "../../../lib/judge/rules/transition-legal.ts";
import {
  advanced,
  approvalOf,
  approved,
  changeAt,
  checked,
  earned,
  run,
  started,
  takenTo,
  withApprovals,
  withArtifact,
  withEntry,
  withFiles,
  withQuestions,
  withState,
} from "../../core/changes.ts";
import { blob, outline, policy, record, trust } from "../../core/facts.ts";
import { PLANNED, QUICK, TODO, withStage } from "../../core/workflows.ts";
import { step } from "../commits.ts";

const faults = (before, after, facts = {}) =>
  transitionLegal(step(before, after, facts)).map(
    ({ message }) => message.split("state.json: ")[1],
  );
const NO_TRANSITION = [expect.stringContaining("is no transition of")];

test("an honest change passes, step by step or squashed", () => {
  for (const workflow of [QUICK, PLANNED]) {
    let change = started(workflow);
    expect(faults(undefined, change)).toEqual([]);
    while (change.state.stage !== "done") {
      const next = advanced(earned(change));
      expect(faults(change, next)).toEqual([]);
      change = next;
    }
    expect(faults(undefined, change)).toEqual([]);
  }
});

test("a refusal names state.json, and how to put it back", () => {
  const path = ".skill/changes/csv/state.json";
  expect(outline(transitionLegal(step(started(), advanced(started()))))).toEqual([
    `transition-legal ${path} > agent git restore --source=HEAD --staged --worktree -- ${path}`,
  ]);
});

test("reopening a finished change must void its result", () => {
  const done = changeAt("done");
  const refusal = ["reopening a finished change must void its result."];
  expect(faults(done, withEntry(done, "reopen", "write"))).toEqual(refusal);
  expect(faults(done, withEntry(done, "reopen", "write", { voids: ["goal"] }))).toEqual(refusal);
  expect(faults(done, withEntry(done, "reopen", "write", { voids: ["result"] }))).toEqual([]);
});

test("a writing stage is entered with a baseline", () => {
  const planned = earned(changeAt("plan", PLANNED));
  expect(faults(planned, advanced(planned, { baseline: undefined }))).toEqual([
    "it enters write with no baseline.",
  ]);
  expect(faults(planned, advanced(planned))).toEqual([]);
});

test("a change starts on a version of its workflow that some policy approved", () => {
  const loose = withStage(QUICK, "write", { limited: false });
  expect(faults(undefined, started(loose))).toEqual([
    "no policy approval covers this version of the workflow quick.",
  ]);
  expect(faults(undefined, started({ ...QUICK, name: "mine" }))).toHaveLength(1);

  const files = { ".skill/workflows/quick.yaml": blob(JSON.stringify(loose)) };
  const trustAfter = trust(policy(), policy({ id: "policy-00000001", files }));
  expect(faults(undefined, started(loose), { trustAfter })).toEqual([]);
  expect(faults(undefined, started(QUICK), { trustAfter })).toEqual([]);
});

test("the id starts with the name", () => {
  expect(faults(undefined, withState(started(), { id: "pdf-1234abcd" }))).toEqual([
    "the id does not start with the name.",
  ]);
  expect(faults(undefined, withState(started(), { id: "csv-00000000" }))).toEqual([]);
});

test("an open change lies under its name, and a closed one in the archive", () => {
  const [open, done] = [started(), changeAt("done")];
  const abandoned = withEntry(open, "abandon", "abandoned");
  expect(faults(open, { ...open, folder: ".skill/changes/pdf" })).toEqual([
    "a change in write belongs in .skill/changes/csv.",
  ]);
  expect(faults(open, { ...open, folder: done.folder })).toHaveLength(1);
  expect(faults(done, { ...done, folder: open.folder })).toEqual([
    "a change in done belongs in .skill/archive/12/csv-1234abcd.",
  ]);
  expect(faults(open, { ...abandoned, folder: open.folder })).toHaveLength(1);
  expect(faults(open, abandoned)).toEqual([]);
});

test("the stage repeats the journal", () => {
  const open = started();
  expect(faults(open, withState(open, { stage: "review" }))).toEqual([
    "it says review, but the journal ends in write.",
  ]);
});

test("a fault is the commit's that made it, and not a later commit's or a merge's", () => {
  const open = started();
  const faulty = { ...open, folder: ".skill/changes/pdf" };
  const later = { ...withFiles(open, { "previews/a.png": blob("a") }), folder: faulty.folder };
  expect(faults(faulty, later)).toEqual([]);
  expect(faults([open, faulty], later)).toEqual([]);
  expect(faults(open, undefined)).toEqual([]);
  expect(faults(undefined, record("vouch-1234abcd", []))).toEqual([]);
});

test("zero checks is never a pass", () => {
  const proved = checked(started());
  const noChecks = trust(policy({ checks: [] }));
  expect(faults(proved, advanced(proved), { trust: noChecks })).toEqual([
    "it cannot leave write: zero checks is never a pass.",
  ]);
  expect(faults(proved, advanced(proved))).toEqual([]);
});

test("the checks are those of the policy that the entry names, or else the present one's", () => {
  const proved = checked(started());
  const strict = policy({ id: "policy-00000001", checks: ["npm test", "npm run lint"] });
  const facts = { trust: trust(policy(), strict) };
  const refusal = ['it cannot leave write: The check "npm run lint" has no passing evidence.'];
  expect(faults(proved, advanced(proved), facts)).toEqual([]);
  expect(faults(proved, advanced(proved, { policy: strict.id }), facts)).toEqual(refusal);
  expect(faults(proved, advanced(proved, { policy: undefined }), facts)).toEqual(refusal);
});

test("leaving a writing stage takes all the evidence that the entry names, and only that", () => {
  const open = started();
  const none = ["it cannot leave write: it has no evidence."];
  const failed = checked(checked(open), { runs: [run("npm test", 1)] });
  const naming = (evidence) => faults(open, advanced(failed, { evidence }));
  expect(naming([])).toEqual(none);
  expect(naming(undefined)).toEqual(none);
  expect(naming(["evidence/1.json", "evidence/9.json"])).toEqual(none);
  expect(naming(["evidence/2.json"])).toEqual([expect.stringContaining("no passing evidence")]);
  expect(naming(["evidence/1.json"])).toEqual([]);
});

test("a stage that writes nothing is not held to evidence that its entry names", () => {
  const reviewed = earned(checked(changeAt("review"), { runs: [run("npm test", 1)] }));
  const done = advanced(reviewed, { evidence: ["evidence/2.json"] });
  expect(faults(reviewed, done)).toEqual([]);
  expect(faults(reviewed, withEntry(done, "reopen", "write", { voids: ["result"] }))).toEqual([]);
});

test("each gate needs enough approvals of the digest that the entry records", () => {
  const asked = started(PLANNED);
  const half = approved(asked, "goal");
  expect(faults(asked, advanced(half))).toEqual([
    "it cannot leave ask: gate limits has no approval.",
  ]);

  const whole = approved(half, "limits");
  expect(faults(asked, advanced(whole, { gates: undefined }))).toHaveLength(2);
  expect(faults(asked, advanced(whole, { gates: { goal: "x", limits: "x" } }))).toHaveLength(2);

  const two = { trust: trust(policy({ gates: { goal: { required: 2 } } })) };
  expect(faults(asked, advanced(whole), two)).toHaveLength(1);
  expect(faults(asked, advanced(approved(whole, "goal", { by: "bob" })), two)).toEqual([]);
});

test("one grant with enough signers opens a gate, though another lacks them", () => {
  const reviewed = changeAt("review");
  const both = approved(approved(reviewed, "result"), "result", { by: "bob" });
  const signed = approved(both, "result", { grant: { manifest: [] } });
  const two = { trust: trust(policy({ gates: { result: { required: 2 } } })) };
  expect(faults(reviewed, advanced(signed), two)).toEqual([]);
});

test("an approval that was signed after an entry does not earn it", () => {
  const reviewed = changeAt("review");
  const done = advanced(reviewed);
  expect(faults(reviewed, withApprovals(done, approvalOf(done, "result")))).toEqual([
    "it cannot leave review: gate result has no approval.",
  ]);
});

test("a stage's other proofs must hold too", () => {
  const unanswered = earned(withQuestions(started(PLANNED), { id: "v1.2", question: "Which?" }));
  expect(faults(unanswered, advanced(unanswered))).toEqual([
    'it cannot leave ask: The blocking question "v1.2" has no answer.',
  ]);
});

test.each([
  ["advance", "review"],
  ["advance", "plan"],
  ["advance", "nowhere"],
  ["start", "write"],
  ["reopen", "write"],
  ["fall_back", "nowhere"],
  ["abandon", "ask"],
])("from plan, %s to %s is no transition", (event, stage) => {
  const planned = earned(changeAt("plan", PLANNED));
  expect(faults(planned, withEntry(planned, event, stage, { baseline: "b" }))).toEqual([
    `"${event}" from plan to ${stage} is no transition of planned.`,
  ]);
});

test("a change goes back, or stays, but never by that way to its end", () => {
  const [planned, done] = [changeAt("plan", PLANNED), changeAt("done")];
  expect(faults(planned, withEntry(planned, "fall_back", "ask"))).toEqual([]);
  expect(faults(planned, withEntry(planned, "reject", "plan"))).toEqual([]);
  expect(faults(done, withEntry(done, "reopen", "done", { voids: ["result"] }))).toEqual(
    NO_TRANSITION,
  );
});

test("a journal begins with start, and nothing follows abandon", () => {
  const open = started();
  const journal = [{ ...open.state.journal[0], event: "advance" }];
  expect(faults(undefined, withState(open, { journal }))).toEqual([
    '"advance" from nothing to write is no transition of quick.',
  ]);
  const abandoned = withEntry(open, "abandon", "abandoned");
  expect(faults(abandoned, withEntry(abandoned, "reopen", "write"))).toEqual(NO_TRANSITION);
});

test("from a stage that the workflow lacks, the way back is to the first", () => {
  const lost = withEntry(started(), "advance", "nowhere");
  expect(faults(lost, withEntry(lost, "fall_back", "review"))).toEqual(NO_TRANSITION);
  expect(faults(lost, withEntry(lost, "fall_back", "write"))).toEqual([]);
});

test("a squash may hold an entry whose artifacts were edited since", () => {
  const emptied = (change) => withArtifact(change, "todo.md", { ...TODO, items: [] });
  const writing = changeAt("write", PLANNED);
  expect(faults(undefined, emptied(writing))).toEqual([]);
  expect(faults(undefined, emptied(withEntry(writing, "reopen", "plan")))).toEqual([]);

  const asked = changeAt("plan", PLANNED);
  const decisions = { goal: { selected: "" }, limits: { selected: "CSV only" } };
  expect(faults(undefined, withArtifact(asked, "spec.json", { decisions }))).toEqual([]);
});

test("an entry that the change went back behind needs only evidence that passed", () => {
  const reopened = (change, fields) => withEntry(advanced(change, fields), "reopen", "write");
  const open = started();
  const failed = checked(open, { runs: [run("npm test", 1)] });
  expect(faults(open, reopened(checked(open, { runs: [run("other")] })))).toEqual([]);
  expect(faults(open, reopened(failed))).toEqual(["it cannot leave write: its evidence fails."]);
  expect(faults(open, withEntry(reopened(failed), "abandon", "abandoned"))).toHaveLength(1);

  // Each of several runs may have proved a part.
  const twice = checked(failed, { runs: [run("npm test"), run("lint", 1)] });
  const evidence = ["evidence/1.json", "evidence/2.json"];
  expect(faults(open, reopened(twice, { evidence }))).toEqual([]);
});

test("going back once excuses no entry that is made afterwards", () => {
  const back = withEntry(changeAt("write", PLANNED), "reopen", "plan", { voids: ["todo_plan"] });
  const widened = takenTo("write", withArtifact(back, "todo.md", { ...TODO, scope: ["**"] }));
  const unproved = advanced(checked(widened, { runs: [run("other")] }));
  const refusal = [expect.stringContaining("has no passing evidence")];
  expect(faults(widened, unproved)).toEqual(refusal);
  expect(faults(widened, withEntry(unproved, "reject", "review"))).toEqual(refusal);
  expect(faults(widened, takenTo("review", widened))).toEqual([]);

  const stayed = withEntry(changeAt("write", PLANNED), "reject", "write");
  expect(faults(stayed, advanced(checked(stayed, { runs: [run("other")] })))).toEqual(refusal);
});

test("a later entry that the change has gone back behind leaves an earlier one standing", () => {
  const unanswered = earned(withQuestions(started(PLANNED), { id: "q", question: "Which?" }));
  const further = takenTo("write", advanced(unanswered));
  expect(faults(unanswered, withEntry(further, "reopen", "plan"))).toHaveLength(1);
  expect(faults(unanswered, withEntry(further, "reopen", "ask"))).toEqual([]);
});

test("a change goes on after faulty entries that were excused", () => {
  const ungated = takenTo("write", advanced(earned(started(PLANNED)), { gates: undefined }));
  expect(faults(ungated, takenTo("review", ungated))).toEqual([]);

  const returned = withEntry(withEntry(started(), "advance", "nowhere"), "fall_back", "write");
  expect(faults(returned, takenTo("review", returned))).toEqual([]);
});

test("a gate that is kept apart from an earlier one needs another signer", () => {
  const reviewed = changeAt("review", PLANNED);
  const apart = { trust: trust(policy({ gates: { result: { apart_from: ["todo_plan"] } } })) };
  const signedBy = (by) => faults(reviewed, advanced(approved(reviewed, "result", { by })), apart);
  expect(signedBy("ada")).toEqual(["it cannot leave review: gate result has no approval."]);
  expect(signedBy("bob")).toEqual([]);
});
