import type { Review } from "../artifacts.ts";
import { textsIn } from "../trace/placeholders.ts";
import { fieldsOf } from "../trace/requirements.ts";
import { jsonTemplate, type Kind } from "./kind.ts";

export const review: Kind<Review> = {
  syntax: "json",
  schema: "review",
  outlined: true,
  template: () => jsonTemplate("review", { summary: "", findings: [] }),
  statements: ({ summary, requirements, findings = [] }) => [
    summary,
    ...[requirements].flat().map((one) => fieldsOf(one).by),
    ...findings.flatMap(({ title, detail, resolution }) => textsIn([title, detail, resolution])),
  ],
  gaps: ({ summary }) => (summary.trim() ? [] : ["has no summary"]),
};
