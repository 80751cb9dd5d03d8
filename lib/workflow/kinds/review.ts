import type { Review } from "../artifacts.ts";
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
    ...findings.map(({ title }) => title),
  ],
  gaps: ({ summary }) => (summary.trim() ? [] : ["has no summary"]),
};
