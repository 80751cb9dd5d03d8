import type { Todo } from "../artifacts.ts";
import { withoutTags } from "../trace/requirements.ts";
import type { Kind } from "./kind.ts";
import { SCOPE_TEMPLATE, scope } from "./scope.ts";

const EXAMPLE = "- [ ] Write the exporter";

/** A list of boxes, under front matter that is a `scope`. */
export const todo: Kind<Todo> = {
  syntax: "checklist",
  schema: scope.schema,
  setsScope: true,
  bindsPlan: true,
  patterns: scope.patterns,
  template: () =>
    `---\n${SCOPE_TEMPLATE}---\n\n<!-- One box for each piece of work, such as: ${EXAMPLE} -->\n`,
  statements: ({ items, reasoning = [] }) => [
    ...reasoning,
    ...items.map(({ text }) => withoutTags(text)),
  ],
  gaps: ({ items }) => (items.length === 0 ? [`has no item such as "${EXAMPLE}"`] : []),
};
