export const QUICK = {
  schema_version: 1,
  name: "quick",
  stages: [
    { id: "write", writes: true, limited: true },
    { id: "review", gates: [{ id: "result" }] },
    { id: "done", end: true },
  ],
};

export const PLANNED = {
  schema_version: 1,
  name: "planned",
  stages: [
    {
      id: "ask",
      artifacts: [{ file: "spec.json", kind: "spec" }],
      gates: [
        { id: "goal", subjects: ["spec.json#goal"] },
        { id: "limits", subjects: ["spec.json#limits"] },
      ],
    },
    {
      id: "plan",
      artifacts: [{ file: "todo.md", kind: "todo" }],
      gates: [{ id: "todo_plan", subjects: ["todo.md"] }],
    },
    { id: "write", writes: true },
    { id: "review", gates: [{ id: "result" }] },
    { id: "done", end: true },
  ],
};

/** The same workflow, with these fields in one of its stages. */
export const withStage = (workflow, id, fields) => ({
  ...workflow,
  stages: workflow.stages.map((stage) => (stage.id === id ? { ...stage, ...fields } : stage)),
});

export const SPEC = {
  schema_version: 1,
  decisions: { goal: { selected: "Export" }, limits: { selected: "CSV only" } },
};

export const TODO = { scope: ["src/**"], items: [{ text: "Export", ticked: true, line: 1 }] };
