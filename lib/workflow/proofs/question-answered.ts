import { isBlocking, openQuestions } from "../artifacts.ts";
import { artifactOfKind, artifactValue } from "../change.ts";
import type { Proof } from "./proof.ts";

export const questionAnswered: Proof = (stage, { change }) => {
  if (!stage.artifacts?.some(({ kind }) => kind === "spec")) return [];
  const [first, ...others] = openQuestions(artifactValue(change, "spec")).filter(isBlocking);
  if (!first) return [];
  // Naming only the first keeps the agent to one question at a time.
  const more = others.length > 0 ? ` (${others.length} more to follow)` : "";
  return [
    {
      rule: "question-answered",
      path: artifactOfKind(change, "spec")?.path,
      message: `The blocking question "${first.id}" has no answer${more}.`,
      next: { actor: "human", repair: "Answer it in the chat; the agent records the answer in the spec" },
    },
  ];
};
