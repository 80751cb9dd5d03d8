import { type Plan, pathsOfChecks } from "../artifacts.ts";
import { textsIn } from "../trace/placeholders.ts";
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
  statements: ({ tasks, layers }) =>
    textsIn([
      tasks.map(({ title, interfaces, acceptance }) => [title, interfaces, acceptance]),
      layers,
    ]),
  gaps: ({ tasks }) => (tasks.length === 0 ? ["has no task"] : []),
};
