// Questions lie outside every gate's digest, so that a first answer voids nothing. Each grant lists
// them instead, as they stood on its screen, and holds only while the spec still says the same.
import type { Approval, ChangeGrant, SignedQuestion } from "./approval.ts";
import { artifactValue, type Change, type WithArtifacts } from "./change.ts";

/** The spec's questions, as far as a signature covers them. */
export function questionsOf(change: WithArtifacts): SignedQuestion[] {
  const questions = artifactValue(change, "spec")?.questions ?? [];
  return questions.map(({ id, question, fallback, answer }) => ({
    id,
    question: question.trim(),
    fallback: fallback?.trim() || undefined,
    answer: answer?.trim() || undefined,
  }));
}

export function questionsSignedIn({ statement }: Approval): SignedQuestion[] {
  return (statement?.gates ?? []).flatMap(
    (grant) => ("questions" in grant && grant.questions) || [],
  );
}

const keyOf = ({ id, question, fallback, answer }: SignedQuestion) =>
  JSON.stringify([id, question, fallback, answer]);

/** Tells whether a question is one of these, with the very same answer or lack of one. */
export function isAmong(questions: SignedQuestion[]): (question: SignedQuestion) => boolean {
  const keys = new Set(questions.map(keyOf));
  return (question) => keys.has(keyOf(question));
}

/** What a grant signed and the spec no longer says. A question that was open may have gained any answer. */
export function alteredQuestions(change: Change, grant: ChangeGrant | undefined): SignedQuestion[] {
  if (!grant?.questions) return [];
  const present = questionsOf(change);
  const unanswered = present.map((question) => ({ ...question, answer: undefined }));
  const stands = isAmong([...present, ...unanswered]);
  return grant.questions.filter((signed) => !stands(signed));
}

/** What became of an altered question, such as `the answer to "refunds" changed`. */
export function describeAlteration(change: Change, signed: SignedQuestion): string {
  const present = questionsOf(change).find(({ id }) => id === signed.id);
  if (!present) return `the question "${signed.id}" was removed`;
  if (present.question !== signed.question) return `the question "${signed.id}" changed`;
  if (present.fallback !== signed.fallback) return `the fallback for "${signed.id}" changed`;
  return `the answer to "${signed.id}" ${present.answer ? "changed" : "was removed"}`;
}
