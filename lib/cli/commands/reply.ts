import { reply } from "../../ops/change/reply.ts";
import { formatNextInStage } from "../../report/text/next.ts";
import { type Command, outcome, requiredMessage } from "../command.ts";

export const command: Command = {
  summary: "Answer one comment of a rejection",
  args: [{ name: "id" }],
  description:
    "git-skill next lists the comments with their ids. The person's next screen opens with each one and its reply.",
  options: {
    message: { value: "MSG", short: "m", help: "What you did about it, or why you did not" },
  },
  examples: ['git-skill reply c1 -m "The last row is kept now, and a test holds that"'],
  async run(invocation) {
    const { cwd, change, args } = invocation;
    const request = { change, comment: args[0] ?? "", text: requiredMessage(invocation) };
    return outcome(await reply(cwd, request), ({ comment, next }) => {
      const left = (next.comments ?? []).filter((one) => !one.reply).map(({ id }) => id);
      if (left.length > 0) return `Replied to ${comment}. Still to answer: ${left.join(", ")}.`;
      return `Replied to ${comment}.\n\n${formatNextInStage(next)}`;
    });
  },
};
