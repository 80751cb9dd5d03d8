import type { StageNode } from "../../ops/review/graph.ts";
import { stageDetails } from "../page/page.ts";

/** A stage with gates is a hexagon. The workflow's schema allows no name that Mermaid would read as markup. */
export function mermaid(stages: readonly StageNode[]): string {
  const nodes = stages.map((stage, index) => {
    const label = `"${[stage.id, ...stageDetails(stage)].join("<br>")}"`;
    const box = index === stages.length - 1 ? `([${label}])` : `[${label}]`;
    const shape = stage.gates.length > 0 ? `{{${label}}}` : box;
    return `s${index}${shape}`;
  });
  const current = stages.findIndex(({ mark }) => mark === "current");
  return [
    "flowchart TD",
    ...nodes,
    stages.map((_, index) => `s${index}`).join(" --> "),
    ...(current < 0 ? [] : [`style s${current} stroke:#d97706,stroke-width:4px`]),
  ].join("\n  ");
}
