import { expect, test } from "vitest";
import { arrangeWorkflow } from "../../lib/workflow/arrange.ts";
import { gatesFrom } from "../../lib/workflow/definition.ts";
import { PLANNED, QUICK, withStage } from "./workflows.ts";

const gates = (...ids) => ({ gates: ids.map((id) => ({ id })) });
const producing = (...artifacts) => ({
  artifacts: artifacts.map(([file, kind = "text"]) => ({ file, kind })),
});
const approving = (subject) => ({ gates: [{ id: "result", subjects: [subject] }] });

test("stages are put in the order that a change meets them", () => {
  const [write, review, done] = QUICK.stages;
  const stages = [{ ...write, next: "review" }, { ...review, next: "done" }, done];
  expect(arrangeWorkflow({ ...QUICK, stages: [stages[0], done, stages[1]] })).toEqual({
    workflow: { ...QUICK, stages },
    problems: [],
  });
  expect(arrangeWorkflow(PLANNED).problems).toEqual([]);
  expect(gatesFrom(PLANNED, 1).map(({ id }) => id)).toEqual(["todo_plan", "result"]);
  expect(
    arrangeWorkflow(
      withStage(
        PLANNED,
        "write",
        producing(["my-evidence"], ["evidence.md"], ["plan.json", "plan"]),
      ),
    ).problems,
  ).toEqual([]);
  expect(
    arrangeWorkflow(withStage(QUICK, "review", gates("result", "my-policy", "defaults"))).problems,
  ).toEqual([]);
});

test.each([
  ["review", { next: "write" }, "loop back to write", "done is unreachable"],
  ["review", { next: "nowhere" }, "unknown stage nowhere", "done is unreachable"],
  ["done", { end: false }, "it has no end"],
  ["write", { next: "done" }, "review is unreachable"],
  ["review", { id: "write" }, "stage write is defined twice"],
  ["review", gates("result", "goal"), "gate goal is defined twice"],
  ["review", producing(["todo.md"]), "artifact todo.md is defined twice"],
  ["write", { writes: false }, 'no stage has "writes: true"'],
  ["review", gates("other"), "could land without a signature"],
  ["write", gates("other"), "cannot also hold gates"],
  ["done", { writes: true }, "the end stage cannot"],
  ["done", gates("other"), "the end stage cannot"],
  ["done", producing(["a.md"]), "the end stage cannot"],
  ["plan", gates("todo_plan"), "todo.md sets scope and checks"],
  [
    "review",
    { ...producing(["scope.yaml", "scope"]), ...approving("scope.yaml") },
    "scope.yaml sets scope",
  ],
  ["write", { id: "abandoned" }, "abandoned is reserved"],
  ["review", gates("result", "vouch"), "vouch is reserved"],
  ["review", gates("result", "scope-12"), "scope-12 is reserved"],
  ["review", producing(["approvals"]), "approvals is reserved"],
  ["review", { artifacts: [{ file: "a.md", kind: "text", external: true }] }, "has no folder"],
  ["review", producing(["more.json", "spec"]), "more than one spec"],
  ["ask", producing(["spec.json", "spec"], ["plan.json", "plan"]), "needs a todo artifact"],
  ["review", approving("a.md"), "which no stage has produced"],
  ["review", approving("todo.md#goal"), "which is not a spec"],
])("a stage %s with %j is unsafe: %s", (stage, fields, ...problems) => {
  expect(arrangeWorkflow(withStage(PLANNED, stage, fields)).problems).toEqual(
    problems.map((problem) => expect.stringContaining(problem)),
  );
});
