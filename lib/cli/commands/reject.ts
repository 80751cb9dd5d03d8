import { UsageError } from "../../errors.ts";
import { reject } from "../../ops/change/reject.ts";
import { formatNext } from "../../report/text/next.ts";
import { formatNotices, paragraphs } from "../../report/text/screen.ts";
import { type Command, outcome } from "../command.ts";

const NOT_YET_BINDING =
  "This withdraws a signed result. It binds once it has landed on the target:\n" +
  "until then, the earlier commit can still be pushed.";

export const command: Command = {
  summary: "Turn a gate down, and tell the agent why",
  args: [{ name: "gate", optional: true, offers: "gates" }],
  description:
    "The change goes back to where the agent can mend it. Earlier approvals hold. No key is needed.\n\n" +
    "A comment that starts with PATH:LINE, #REQUIREMENT or todo:NUMBER is tied to that line, requirement or item.",
  options: {
    message: {
      value: "MSG",
      short: "m",
      multiple: true,
      help: "One comment, which the agent sees in git-skill next",
    },
  },
  examples: [
    'git-skill reject result -m "The header row is missing"',
    'git-skill reject -m "src/csv.js:12 This drops the last row" -m "#quote-commas Quote line breaks too"',
  ],
  async run(invocation) {
    const { cwd, change, args } = invocation;
    const comments = invocation
      .values("message")
      .map((text) => text.trim())
      .filter(Boolean);
    if (comments.length === 0) throw new UsageError('Say why, with -m "<why>".');
    const result = await reject(cwd, { change, gate: args[0], comments });
    return outcome(result, ({ next, withdrawn, notices = [] }) =>
      paragraphs(formatNotices(notices), withdrawn ? NOT_YET_BINDING : "", formatNext(next)),
    );
  },
};
