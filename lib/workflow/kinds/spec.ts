import type { Spec } from "../artifacts.ts";
import { categoriesOf } from "../definition.ts";
import { textsIn } from "../trace/placeholders.ts";
import { BLANK_REQUIREMENTS, isLeftBlank } from "../trace/requirements.ts";
import { jsonTemplate, type Kind } from "./kind.ts";

export const spec: Kind<Spec> = {
  syntax: "json",
  schema: "design-spec",
  hasCategories: true,
  bindsPlan: true,
  outlined: true,
  meaning: (value) => ({ ...value, questions: undefined, $schema: undefined }),

  template({ workflow, file }, request = "") {
    const undecided = categoriesOf(workflow, file).map((category) => [
      category,
      { selected: category === "behaviour" ? BLANK_REQUIREMENTS : "" },
    ]);
    const decisions = Object.fromEntries(undecided);
    return jsonTemplate("design-spec", { request, decisions, questions: [] });
  },

  statements: ({ request, decisions = {}, questions = [] }) =>
    textsIn([
      request,
      Object.values(decisions).map(({ selected }) => selected),
      // "TBD" may be the very thing that was chosen, say for a missing date.
      questions.map(({ answer, options }) => (answer && options?.includes(answer) ? [] : answer)),
    ]),

  gaps({ decisions = {} }, { workflow, file }) {
    const undecided = categoriesOf(workflow, file).filter((category) =>
      isBlank(decisions[category]?.selected),
    );
    return undecided.length > 0 ? [`selects nothing for ${undecided.join(", ")}`] : [];
  },
};

function isBlank(value: unknown): boolean {
  if (value === undefined || value === null || isLeftBlank(value)) return true;
  if (typeof value === "string") return !value.trim();
  return typeof value === "object" && Object.keys(value).length === 0;
}
