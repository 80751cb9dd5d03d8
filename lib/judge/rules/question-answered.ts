import { alteredQuestions, describeAlteration } from "../../workflow/answers.ts";
import { grantFor } from "../../workflow/approval.ts";
import { artifactOfKind, type Change, isChange } from "../../workflow/change.ts";
import { gatesFrom } from "../../workflow/definition.ts";
import { type Finding, listSome } from "../../workflow/finding.ts";
import { gateState, liveApprovals } from "../../workflow/gates.ts";
import { recordedStage } from "../../workflow/journal.ts";
import type { Trust } from "../../workflow/policy-chain.ts";
import { droppedQuestions } from "../../workflow/proofs/question-answered.ts";
import { addedEntries, type Rule } from "../facts.ts";

export const questionAnswered: Rule = ({ touched, trustAfter }) =>
  touched.flatMap((one) => {
    const { before, after } = one;
    if (!after || !isChange(after)) return [];
    const dropped = before.filter(isChange).flatMap((earlier) => droppedQuestions(earlier, after));
    const isComplete = recordedStage(after.state) === after.workflow.stages.at(-1)?.id;
    const completes = isComplete && addedEntries(one).length > 0;
    return completes ? [...dropped, ...alteredAnswers(after, trustAfter)] : dropped;
  });

/** An open change falls back when a signed answer is altered. One that completes has nowhere to fall. */
function alteredAnswers(change: Change, trust: Trust): Finding[] {
  const altered = gatesFrom(change.workflow).flatMap(({ id }) => {
    const questions = liveApprovals(change, id, trust.root).flatMap((approval) =>
      alteredQuestions(change, grantFor(approval, id)),
    );
    return questions.length === 0 || gateState(change, id, trust).open ? [] : questions;
  });
  if (altered.length === 0) return [];
  const path = artifactOfKind(change, "spec")?.path;
  const alterations = new Set(altered.map((signed) => describeAlteration(change, signed)));
  return [
    {
      rule: "question-answered",
      path,
      message: `${path}: ${listSome([...alterations], 3)} after approval.`,
      next: { actor: "agent", repair: "Put back what was signed, as the statements list it" },
    },
  ];
}
