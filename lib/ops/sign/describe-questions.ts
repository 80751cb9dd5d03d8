import {
  alteredQuestions,
  describeAlteration,
  isAmong,
  questionsSignedIn,
} from "../../workflow/answers.ts";
import type { ChangeGrant, SignedQuestion } from "../../workflow/approval.ts";
import type { Change } from "../../workflow/change.ts";
import { unseenAnswers } from "../work/earlier-versions.ts";
import type { Work } from "../work/work.ts";
import { listed, type Section } from "./person.ts";

/** Every question that a grant signs, with the answers that nobody has signed yet first. */
export function describeQuestions(change: Change, { questions = [] }: ChangeGrant): Section[] {
  const wasSigned = isAmong(change.approvals.flatMap(questionsSignedIn));
  const answered = questions.filter(({ answer }) => answer);
  const fresh = answered.filter((question) => !wasSigned(question));
  const open = questions.filter(({ answer }) => !answer);
  return [
    ...listed("Answers, as the agent recorded them", fresh.flatMap(questionLines)),
    ...listed(
      "Unanswered questions, and what happens without an answer",
      open.flatMap(questionLines),
    ),
    ...listed("Answers that were signed before", answered.filter(wasSigned).flatMap(questionLines)),
  ];
}

/** What an earlier grant signed of the questions, where the spec now says otherwise. */
export function questionsSince(change: Change, earlier: ChangeGrant): Section[] {
  const lines = alteredQuestions(change, earlier).flatMap((signed) => [
    `${describeAlteration(change, signed)}. What was signed:`,
    ...questionLines(signed),
  ]);
  return listed("Changed since the last approval: questions", lines);
}

export async function warnOfUnseenAnswers({ session, change, unlanded }: Work): Promise<Section[]> {
  const unseen = await unseenAnswers(session, change, unlanded?.start);
  const answers = new Map(unseen.map((question) => [JSON.stringify(question), question]));
  const title = "Answers that were recorded, then changed or removed before anyone saw them";
  return listed(title, [...answers.values()].flatMap(questionLines), "warning");
}

function questionLines({ id, question, answer, fallback }: SignedQuestion): string[] {
  const lines = [`${question} [${id}]`];
  if (answer) lines.push(`  answer: ${answer}`);
  if (fallback || !answer) lines.push(`  fallback: ${fallback ?? "none"}`);
  return lines;
}
