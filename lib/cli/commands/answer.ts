import { UsageError } from "../../errors.ts";
import { type AnswerRequest, answer, openQuestion } from "../../ops/change/answer.ts";
import { formatNextInStage } from "../../report/text/next.ts";
import { printableLine } from "../../report/text/printable.ts";
import { isRefusal, type Refusal } from "../../workflow/finding.ts";
import { type Command, type Invocation, outcome } from "../command.ts";
import { askQuestion } from "../person/ask-question.ts";

export const command: Command = {
  summary: "Answer a question of the agent's",
  args: [
    { name: "id", optional: true },
    { name: "text", optional: true },
  ],
  description:
    "With no argument, it shows the most important open question, with its source, options and recommendation, and asks.\n" +
    "One argument is the answer to that question. No key is needed: the next signature covers the answer.",
  examples: ["git-skill answer", 'git-skill answer refunds "Yes, with a minus sign"'],
  async run(invocation) {
    const request = await requestFrom(invocation);
    if (isRefusal(request)) return request;
    if (!request.text) throw new UsageError("No answer was given, so the question still waits.");
    return outcome(
      await answer(invocation.cwd, request),
      ({ question, next }) => `Answered ${printableLine(question)}.\n\n${formatNextInStage(next)}`,
    );
  },
};

async function requestFrom({ cwd, change, args }: Invocation): Promise<AnswerRequest | Refusal> {
  const text = args.at(-1)?.trim();
  if (text !== undefined) return { change, id: args.at(-2), text };
  const open = await openQuestion(cwd, change);
  if (isRefusal(open)) return open;
  const { id, question } = open.question;
  return { change: open.change, id, shown: question, text: await askQuestion(open.question) };
}
