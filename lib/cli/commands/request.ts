import { requestScope } from "../../ops/change/request-scope.ts";
import { formatNextStep } from "../../report/text/print.ts";
import { skill } from "../../workflow/command-line.ts";
import { type Command, outcome, requiredMessage } from "../command.ts";

export const command: Command = {
  summary: "Ask for paths outside the approved scope",
  args: [{ name: "path", multiple: true }],
  description:
    "Files a request with a gate of its own. Existing approvals hold, and other tasks go on. Paths start at the top of the repository.",
  options: { message: { value: "MSG", short: "m", help: "Why the change needs them" } },
  examples: ['git-skill request package-lock.json -m "Adding csv-stringify changes the lockfile"'],
  async run(invocation) {
    const { cwd, change, args } = invocation;
    const request = { change, paths: args, reason: requiredMessage(invocation) };
    return outcome(await requestScope(cwd, request), ({ gate }) => {
      const next = formatNextStep({ actor: "human", command: skill("approve", gate) });
      return `Requested ${gate}. Go on with work that does not need it.\n${next}`;
    });
  },
};
