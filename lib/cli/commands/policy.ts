import { UsageError } from "../../errors.ts";
import { approvePolicy } from "../../ops/approve-policy.ts";
import { type Command, outcome } from "../command.ts";
import { signingOptions, terminalPerson } from "../terminal-person.ts";

export const command: Command = {
  summary: "Sign an edit of the policy",
  args: "<action>",
  options: { message: { value: "MSG", short: "m", help: "What the edit is for" }, ...signingOptions },
  examples: ["git-skill policy approve"],
  async run(invocation) {
    const { cwd, args, value } = invocation;
    if (args[0] !== "approve") throw new UsageError(`Unknown action "${args[0]}".`);
    const result = await approvePolicy(
      cwd,
      { message: value("message"), key: value("key") },
      terminalPerson(invocation),
    );
    return outcome(result, ({ in_force }) =>
      in_force ? "The new policy is in force." : "Signed. The edit needs more signers.",
    );
  },
};
