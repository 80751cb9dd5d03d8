import { expect, test } from "vitest";
import { fileValid } from "../../../lib/judge/rules/file-valid.ts";
import { started, withFiles } from "../../core/changes.ts";
import { blob, edit, outline, record } from "../../core/facts.ts";
import { PLANNED } from "../../core/workflows.ts";
import { commitFacts, step } from "../commits.ts";

const change = started(PLANNED);
const problem = (path) => ({ rule: "file-valid", path, message: "Bad.", next: { actor: "agent" } });

test("a file among the changes lies in some change's folder", () => {
  const deltas = [
    edit(".skill/changes/run.sh", null, "x"),
    edit(".skill/archive/12/run.sh", null, "x"),
    edit(".skill/changes/gone.sh", "x", null),
    edit(".skill/changes/csv/todo.md", null, "x"),
    edit("src/a.js", null, "x"),
  ];
  expect(outline(fileValid(commitFacts({ deltas })))).toEqual([
    "file-valid .skill/changes/run.sh > agent",
    "file-valid .skill/archive/12/run.sh > agent",
  ]);
});

test("a folder gains only files that have a role there", () => {
  const stray = withFiles(change, { "run.sh": blob("x") });
  expect(outline(fileValid(step(change, stray)))).toEqual([
    "file-valid .skill/changes/csv/run.sh > agent",
  ]);
  expect(fileValid(step(stray, stray))).toEqual([]);
  expect(fileValid(step(stray, change))).toEqual([]);
  expect(fileValid(step(undefined, change))).toEqual([]);
  expect(fileValid(step(change, undefined))).toEqual([]);
  expect(
    fileValid(step(undefined, record("vouch-1234abcd", [], { "todo.md": blob("x") }))),
  ).toHaveLength(1);
});

test("a problem in a record or an artifact is reported by the commit that brings it", () => {
  const [inState, inTodo] = [problem("state.json"), problem("todo.md")];
  const broken = { ...change, problems: [inState] };
  const worse = { ...broken, artifacts: { "todo.md": { problems: [inTodo] } } };
  expect(fileValid(step(change, worse))).toEqual([inState, inTodo]);
  expect(fileValid(step(broken, worse))).toEqual([inTodo]);
  expect(fileValid(step(worse, change))).toEqual([]);
});

test("problems are told apart by their place and subject, not by their words", () => {
  const known = { ...problem("state.json"), line: 1, about: "/name type" };
  const having = (one) => ({ ...change, problems: [one] });
  const newIn = (fields) => fileValid(step(having(known), having({ ...known, ...fields })));
  expect(newIn({ message: "Reworded." })).toEqual([]);
  expect(newIn({ line: 2 })).toHaveLength(1);
  expect(newIn({ about: "/journal type" })).toHaveLength(1);
});

test("while the state cannot be read, no file is called a stranger", () => {
  const unreadable = { ...record(change.id, [], change.files), problems: [problem("state.json")] };
  expect(fileValid(step(undefined, unreadable))).toEqual(unreadable.problems);
});
