import { expect, test } from "vitest";
import {
  gateState,
  lastApproval,
  liveApprovals,
  questionsFor,
  rejection,
  whyStale,
} from "../../lib/workflow/gates.ts";
import {
  approvalOf,
  approved,
  CODE,
  changeAt,
  started,
  takenTo,
  withApprovals,
  withArtifact,
  withEntry,
  withQuestions,
  withRequest,
} from "./changes.ts";
import { policy, ROOT, trust, unsigned } from "./facts.ts";
import { PLANNED, SPEC, TODO } from "./workflows.ts";

const QUESTION = { id: "q", question: "Which?", fallback: "None" };
const asked = started(PLANNED);
const isOpen = (change, gate, given = trust(), manifest = undefined) =>
  gateState(change, gate, given, manifest).open;

test("an approval lives on its own journal, until an entry voids its gate", () => {
  const signed = approved(asked, "goal");
  const count = (change, at = undefined) => liveApprovals(change, "goal", ROOT, at).length;
  const voiding = (...voids) => withEntry(signed, "reject", "ask", { voids });
  expect([count(signed), count(voiding("limits")), count(voiding("goal"))]).toEqual([1, 1, 0]);
  expect([0, 1, 2].map((at) => count(voiding("goal"), at))).toEqual([0, 1, 0]);
  expect(count(approved(voiding("goal"), "goal"))).toBe(1);

  expect(count(withApprovals(asked, approvalOf(started(PLANNED), "goal")))).toBe(0);
  for (const fields of [{ journal: undefined }, { repository: "other" }, { change: "other" }])
    expect(count(approved(asked, "goal", fields))).toBe(0);
  expect(count(approved(asked, "limits"))).toBe(0);
});

test("a gate is open while enough people have signed its present content", () => {
  const signed = approved(asked, "goal");
  expect(gateState(signed, "goal", trust())).toMatchObject({ open: true, stale: undefined });
  expect(
    gateState(withApprovals(asked, unsigned(signed.approvals[0], {})), "goal", trust()),
  ).toEqual({ gate: "goal", open: false });
  expect(gateState(approved(asked, "goal", { by: "eve" }), "goal", trust())).toEqual({
    gate: "goal",
    open: false,
  });

  const edited = withArtifact(signed, "spec.json", { ...SPEC, request: "More" });
  expect(gateState(edited, "goal", trust())).toMatchObject({
    open: false,
    stale: signed.approvals[0],
  });
  expect(gateState(approved(edited, "goal"), "goal", trust())).toMatchObject({
    open: true,
    stale: undefined,
  });

  const two = trust(policy({ gates: { goal: { required: 2 } } }));
  const both = approved(signed, "goal", { by: "bob" });
  expect(gateState(signed, "goal", two)).toMatchObject({
    open: false,
    signed: { people: ["ada"] },
  });
  expect(isOpen(approved(both, "goal", { grant: { choice: "other" } }), "goal", two)).toBe(true);
});

test("a result that has yet to land is held to its code and to today's signers", () => {
  const signed = approved(changeAt("review", PLANNED), "result");
  const removed = trust(policy(), policy({ id: "policy-00000001", people: ["bob"] }));
  expect([CODE, []].map((manifest) => isOpen(signed, "result", trust(), manifest))).toEqual([
    true,
    false,
  ]);
  expect(isOpen(signed, "result", removed, CODE)).toBe(false);
  expect(isOpen(signed, "result", removed)).toBe(true);
  expect(isOpen(signed, "goal", removed, CODE)).toBe(true);
});

test.each([
  [{ answer: " CSV " }, undefined],
  [{ answer: "PDF" }, 'the answer to "q" changed'],
  [{ answer: " " }, 'the answer to "q" was removed'],
  [{ answer: "CSV", question: "What?" }, 'the question "q" changed'],
  [{ answer: "CSV", fallback: undefined }, 'the fallback for "q" changed'],
  [{ answer: "CSV", id: "other" }, 'the question "q" was removed'],
])("a signed answer that becomes %j: %s", (fields, why) => {
  const signed = approved(withQuestions(asked, { ...QUESTION, answer: "CSV" }), "goal");
  const edited = withQuestions(signed, { ...QUESTION, ...fields });
  expect(isOpen(edited, "goal")).toBe(!why);
  if (why) expect(whyStale(edited, "goal", signed.approvals[0])).toBe(`${why} after approval`);
});

test("an open question may get its first answer, which the next signature covers", () => {
  const other = { id: "other", question: "When?" };
  const signed = takenTo("write", withQuestions(asked, QUESTION, other));
  const answered = withRequest(
    withQuestions(signed, { ...QUESTION, answer: "CSV" }, other),
    "scope-1",
    ["lib"],
  );
  const idsFor = (gate) => questionsFor(answered, gate, trust()).map(({ id }) => id);
  expect(isOpen(answered, "goal")).toBe(true);
  expect(idsFor("result")).toEqual(["q", "other"]);
  expect(idsFor("scope-1")).toEqual(["q"]);
});

test("a stale approval says what happened to it", () => {
  const signed = approved(changeAt("review", PLANNED), "result");
  const why = (change, gate) => whyStale(change, gate, lastApproval(change, gate));
  const edited = withArtifact(signed, "todo.md", { ...TODO, scope: [] });
  expect(why(edited, "todo_plan")).toBe("todo.md changed after approval");
  expect(why(edited, "result")).toBe("something it builds on changed after approval");
  expect(why(signed, "result")).toContain("the code or the signers");
  expect(why(signed, "goal")).toContain("this journal or root");

  const voided = withEntry(signed, "fall_back", "review", { voids: ["result"] });
  expect(why(voided, "result")).toBe("its approval was voided by a fall-back");
  expect(why(approved(voided, "result"), "result")).toContain("the code or the signers");
});

test("the last approval is the last signed one of that gate", () => {
  const [older, newer] = [approvalOf(asked, "goal"), approvalOf(asked, "goal")];
  const others = [unsigned(approvalOf(asked, "goal")), approvalOf(asked, "limits")];
  expect(lastApproval(withApprovals(asked, newer, older, ...others), "goal")).toBe(newer);
  expect(lastApproval(withApprovals(asked, older, newer), "goal")).toBe(newer);
});

test("a rejection stands until its gate is approved", () => {
  const rejected = withEntry(approved(asked, "goal"), "reject", "ask", {
    gate: "goal",
    reason: "Too wide",
  });
  expect(rejection(approved(rejected, "limits"), "goal", trust())).toBe("Too wide");
  expect(rejection(rejected, "limits", trust())).toBeUndefined();
  expect(rejection(approved(rejected, "goal"), "goal", trust())).toBeUndefined();
});

test("a statement that nobody signed is not even stale", () => {
  const forged = withApprovals(
    asked,
    unsigned(approvalOf(asked, "goal", { grant: { digest: "other" } })),
  );
  expect(gateState(forged, "goal", trust()).stale).toBeUndefined();
});
