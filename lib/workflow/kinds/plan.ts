import { type Plan, pathsOfChecks } from "../artifacts.ts";
import { jsonTemplate, type Kind } from "./kind.ts";

export const plan: Kind<Plan> = {
  syntax: "json",
  schema: "plan",
  needs: "todo",
  patterns: ({ tasks }) =>
    tasks.flatMap(({ files = [], produces = [], verification }) => [
      ...files,
      ...produces,
      ...pathsOfChecks(verification),
    ]),
  meaning: (value) => ({ ...value, bound_to: undefined }),
  template: () => jsonTemplate("plan", { tasks: [] }),
  statements: ({ tasks }) => tasks.flatMap(({ acceptance = [] }) => acceptance),
  gaps: ({ tasks }) => (tasks.length === 0 ? ["has no task"] : []),
};
