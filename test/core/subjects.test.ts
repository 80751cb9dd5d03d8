import { expect, test } from "vitest";
import { started, withArtifact, withFiles, withQuestions, withRequest } from "./changes.ts";
import { blob } from "./facts.ts";
import { PLANNED, SPEC, TODO } from "./workflows.ts";

const change = started(PLANNED);
const ALL = ["goal", "limits", "todo_plan", "result"];
const voidedBy = (edited) =>
  ALL.filter((gate) => edited.gates[gate].digest !== change.gates[gate].digest);
const withSpec = (fields) => withArtifact(change, "spec.json", { ...SPEC, ...fields });
const deciding = (category) =>
  withSpec({ decisions: { ...SPEC.decisions, [category]: { selected: "Other" } } });

test("an edit voids its own gate and those of later stages, and no others", () => {
  expect(voidedBy(deciding("goal"))).toEqual(["goal", "todo_plan", "result"]);
  expect(voidedBy(withArtifact(change, "todo.md", { ...TODO, scope: [] }))).toEqual([
    "todo_plan",
    "result",
  ]);
  expect(voidedBy(withArtifact(change, "spec.json", undefined))).toEqual(ALL);
});

test("what a spec says outside its categories is under every category's gate", () => {
  expect(voidedBy(withSpec({ request: "Export" }))).toEqual(ALL);
  expect(voidedBy(deciding("colour"))).toEqual(ALL);
  expect(voidedBy(withSpec({ request: "", $schema: "x" }))).toEqual([]);
  expect(voidedBy(withQuestions(change, { id: "q", question: "Which?" }))).toEqual([]);
  expect(Object.keys(change.gates.goal.subjects)).toEqual(["spec.json#goal"]);
  expect(Object.keys(withSpec({ request: "Export" }).gates.goal.subjects)).toEqual([
    "spec.json#goal",
    "spec.json#*",
  ]);
});

test("a preview is under the category that its name starts with, or else under all", () => {
  const voidedByFile = (file) => voidedBy(withFiles(change, { [file]: blob("x") }));
  for (const file of ["previews/limits.png", "previews/limits-2.png", "previews/limits/a.png"])
    expect(voidedByFile(file)).toEqual(["limits", "todo_plan", "result"]);
  expect(voidedByFile("previews/limitsless.png")).toEqual(ALL);
  expect(voidedByFile("evidence/1.json")).toEqual([]);
});

test("a request stands alone, and evidence builds on all that comes before writing", () => {
  const [narrow, wide] = [["lib/a"], ["lib"]].map((paths) => withRequest(change, "scope-1", paths));
  expect(voidedBy(wide)).toEqual([]);
  expect(wide.gates["scope-1"].digest).not.toBe(narrow.gates["scope-1"].digest);
  expect(Object.keys(wide.gates["scope-1"].subjects)).toEqual(["requests/scope-1.json"]);
  expect(wide.basis).toBe(change.basis);
  expect(deciding("goal").basis).not.toBe(change.basis);
});

test("a gate's digest tells apart the decisions outside its categories", () => {
  const [red, blue] = ["red", "blue"].map((selected) =>
    withSpec({ decisions: { ...SPEC.decisions, colour: { selected } } }),
  );
  expect(red.gates.goal.digest).not.toBe(blue.gates.goal.digest);
});
