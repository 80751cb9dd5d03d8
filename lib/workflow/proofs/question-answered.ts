import { isBlocking, openQuestions } from "../artifacts.ts";
import { artifactOfKind, artifactValue, type Change } from "../change.ts";
import { skill } from "../command-line.ts";
import { producedIn } from "../definition.ts";
import type { Finding } from "../finding.ts";
import type { Proof } from "./proof.ts";

export const questionAnswered: Proof = (stage, { change, committed }) => {
  if (!producedIn(stage, "spec")) return [];
  const dropped = committed ? droppedQuestions(committed, change) : [];
  const [first, ...others] = openQuestions(artifactValue(change, "spec")).filter(isBlocking);
  if (!first || dropped.length > 0) return dropped;
  // Naming only the first keeps the agent to one question at a time.
  const more = others.length > 0 ? ` (${others.length} more to follow)` : "";
  return [
    {
      rule: "question-answered",
      path: artifactOfKind(change, "spec")?.path,
      about: first.id,
      message: `The blocking question "${first.id}" has no answer${more}.`,
      next: {
        actor: "human",
        repair: "Answer it in the chat, for the agent to record, or run",
        command: skill("answer"),
      },
    },
  ];
};

/** A blocking question, once committed, leaves the spec only with an answer. */
export function droppedQuestions(before: Change, after: Change): Finding[] {
  const spec = artifactOfKind(after, "spec");
  if (!spec || spec.problems.length > 0) return [];
  const kept = (artifactValue(after, "spec")?.questions ?? []).filter(
    (one) => one.answer?.trim() || isBlocking(one),
  );
  return openQuestions(artifactValue(before, "spec"))
    .filter((question) => isBlocking(question) && !kept.some(({ id }) => id === question.id))
    .map(({ id, question }) => ({
      rule: "question-answered",
      path: spec.path,
      about: id,
      message: `${spec.path} drops the blocking question "${id}" unanswered: ${question}`,
      next: {
        actor: "agent",
        repair: 'Put it back, ask the user, and record the reply in its "answer"',
      },
    }));
}
