import { isBlocking, openQuestions } from "../../workflow/artifacts.ts";
import { artifactOfKind, artifactValue, isChange } from "../../workflow/change.ts";
import type { Finding } from "../../workflow/finding.ts";
import type { Rule } from "../facts.ts";

export const questionAnswered: Rule = ({ touched }) =>
  touched.flatMap(({ before, after }): Finding[] => {
    if (!after || !isChange(after) || artifactOfKind(after, "spec")?.problems.length) return [];
    const kept = (artifactValue(after, "spec")?.questions ?? []).filter(
      (question) => question.answer?.trim() || isBlocking(question),
    );
    const path = artifactOfKind(after, "spec")?.path;
    return before
      .filter(isChange)
      .flatMap((earlier) => openQuestions(artifactValue(earlier, "spec")).filter(isBlocking))
      .filter(({ id }) => !kept.some((question) => question.id === id))
      .map(({ id, question }) => ({
        rule: "question-answered",
        path,
        message: `${path} drops the blocking question "${id}" unanswered: ${question}`,
        next: { actor: "agent", repair: 'Put it back, ask the user, and record the reply in its "answer"' },
      }));
  });
