import { artifactOfKind, artifactValue } from "../change.ts";
import { blank, skill } from "../command-line.ts";
import { firstWritingIndex, producedIn } from "../definition.ts";
import type { Proof } from "./proof.ts";

export const findingsResolved: Proof = (stage, { change }) => {
  if (!producedIn(stage, "review")) return [];
  const writing = change.workflow.stages[firstWritingIndex(change.workflow)]?.id;
  return (artifactValue(change, "review")?.findings ?? [])
    .filter(({ blocking, status }) => blocking && status === "open")
    .map(({ title }) => ({
      rule: "findings-resolved",
      path: artifactOfKind(change, "review")?.path,
      message: `The blocking finding "${title}" is open.`,
      next: {
        actor: "agent",
        repair: "Go back, fix it, then mark it resolved",
        command: skill("reopen", writing ?? blank("stage")),
      },
    }));
};
