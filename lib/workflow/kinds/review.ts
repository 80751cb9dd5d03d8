import type { Review } from "../artifacts.ts";
import { jsonTemplate, type Kind } from "./kind.ts";

export const review: Kind<Review> = {
  syntax: "json",
  schema: "review",
  outlined: true,
  template: () => jsonTemplate("review", { summary: "", findings: [] }),
  gaps: ({ summary }) => (summary.trim() ? [] : ["has no summary"]),
};
