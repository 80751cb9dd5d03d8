import { expect, test } from "vitest";
import { kindOf, templateFor } from "../../lib/workflow/kinds/registry.ts";
import { screenOf } from "../../lib/workflow/kinds/screenshots.ts";
import { PLANNED } from "./workflows.ts";

const of = (kind) => kindOf({ kind });
const CHECKS = ["make", { run: "lint", paths: ["checked"] }];

test("a template is valid and incomplete, and another tool writes an external file", () => {
  for (const kind of ["spec", "plan", "review"]) {
    const value = JSON.parse(templateFor({ file: "spec.json", kind }, PLANNED));
    expect(value).toMatchObject({
      schema_version: 1,
      $schema: `../../schemas/${of(kind).schema}.schema.json`,
    });
    expect(of(kind).gaps(value, { file: "spec.json", workflow: PLANNED })).toHaveLength(1);
  }
  expect(
    JSON.parse(templateFor({ file: "spec.json", kind: "spec" }, PLANNED, "Export")),
  ).toMatchObject({
    request: "Export",
    decisions: { goal: { selected: "" }, limits: { selected: "" } },
    questions: [],
  });
  for (const kind of ["todo", "scope"])
    expect(templateFor({ kind }, PLANNED)).toContain("scope: []");
  expect(templateFor({ kind: "todo", template: "Ours" }, PLANNED)).toBe("Ours");
  expect(templateFor({ kind: "todo", external: true }, PLANNED)).toBeUndefined();
  expect(templateFor({ kind: "text" }, PLANNED)).toBeUndefined();
});

test("every path pattern in an artifact is offered for checking", () => {
  expect(of("scope").patterns({ scope: ["src"], checks: CHECKS })).toEqual(["src", "checked"]);
  expect(of("todo").patterns({})).toEqual([]);
  expect(
    of("plan").patterns({ tasks: [{ files: ["a"], produces: ["b"], verification: CHECKS }, {}] }),
  ).toEqual(["a", "b", "checked"]);
});

test("a digest leaves out a spec's questions and a plan's binding", () => {
  expect(of("spec").meaning({ request: "a", questions: [], $schema: "b" })).toEqual({
    request: "a",
  });
  expect(of("plan").meaning({ tasks: [], bound_to: {} })).toEqual({ tasks: [] });
});

test("the texts that may not be placeholders", () => {
  expect(of("plan").statements({ tasks: [{ acceptance: ["a"] }, {}] })).toEqual(["a"]);
  const plan = { tasks: [{ title: "a", interfaces: ["b"] }], layers: { api: { note: "c" } } };
  expect(of("plan").statements(plan)).toEqual(["a", "b", "c"]);
  expect(of("review").statements({ summary: "a", requirements: [{ by: "b" }] })).toEqual([
    "a",
    "b",
  ]);
  const selected = [{ id: "r", text: "a", example: "b" }];
  const decisions = {
    goal: { selected },
    color: { selected: { primary: { dark: "c" }, no: null } },
  };
  const questions = [{ answer: "d" }, { answer: "TBD", options: ["TBD"] }, {}];
  expect(of("spec").statements({ request: "q", decisions, questions }).join("")).toBe("qrabcd");
});

test("a folder of text has no empty file, and screenshots show every kind of screen", () => {
  expect(
    [
      [true, true],
      [true, false],
    ].map(of("text").joined),
  ).toEqual([true, false]);
  const pictures = [319, 320, 480, 481, 1200].map((width) => ({ width }));
  expect(pictures.map(screenOf)).toEqual([undefined, "phone", "phone", undefined, "desktop"]);
  expect(of("screenshots").gaps(of("screenshots").joined([pictures]))).toEqual([
    expect.stringContaining("tablet"),
  ]);
});
