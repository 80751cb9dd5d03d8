import type { ProofReport } from "../../ops/review/tasks.ts";
import { isWarning } from "../../workflow/proving/observations.ts";
import { badge, items, note, prose } from "./blocks.ts";
import type { Block } from "./page.ts";

const WHO_RAN = {
  sandbox: "The signer ran the checks again, in a sandbox",
  signer: "The signer ran the checks again",
  agent: "This is what the agent reports",
};

export function proofBlocks({ by, dependencies, observations, reason }: ProofReport): Block[] {
  if (by === "agent" && observations.length === 0) return [];
  const borrowed = dependencies === "copied" ? ", with the agent's dependencies" : "";
  return [
    ...note(`${WHO_RAN[by]}${borrowed}.`),
    ...items(
      observations.map((one) => ({
        badge: isWarning(one) ? badge("WARNING", "bad") : badge("note", "plain"),
        title: one.text,
      })),
    ),
    ...prose("the agent's reason", observations.some(isWarning) ? reason : undefined),
  ];
}
