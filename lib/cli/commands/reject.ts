import { reject } from "../../ops/change/go-back.ts";
import { formatNext } from "../../report/text/next.ts";
import { type Command, outcome, requiredMessage } from "../command.ts";

export const command: Command = {
  summary: "Turn a gate down, and tell the agent why",
  args: [{ name: "gate", optional: true, offers: "gates" }],
  description:
    "The change goes back to where the agent can mend it. Earlier approvals hold. No key is needed.",
  options: {
    message: {
      value: "MSG",
      short: "m",
      help: "The reason, which the agent sees in git-skill next",
    },
  },
  examples: ['git-skill reject result -m "The header row is missing"'],
  async run(invocation) {
    const { cwd, change, args } = invocation;
    return outcome(
      await reject(cwd, { change, gate: args[0], reason: requiredMessage(invocation) }),
      ({ next }) => formatNext(next),
    );
  },
};
