import { approve } from "../../ops/sign/approve.ts";
import { formatNext } from "../../report/text/next.ts";
import { type Command, outcome } from "../command.ts";
import { signingOptions, terminalPerson } from "../person/terminal-person.ts";

export const command: Command = {
  summary: "Read what waits for a person, and sign it",
  args: [{ name: "gate[=choice]", optional: true, multiple: true, offers: "gates" }],
  description:
    "Shows exactly what will be signed, asks about each gate and signs once. With no gate named, it offers all\n" +
    "that are due. Before the result is signed, the approved checks run again.",
  options: signingOptions,
  examples: [
    "git-skill approve",
    "git-skill approve goal",
    "git-skill approve todo_plan strategy=multi-agent",
  ],
  async run(invocation) {
    const gates = invocation.args.map((word) => {
      const [gate = "", ...choice] = word.split("=");
      return { gate, choice: choice.length > 0 ? choice.join("=") : undefined };
    });
    const result = await approve(
      invocation.cwd,
      { change: invocation.change, gates, key: invocation.value("key") },
      terminalPerson(invocation),
    );
    return outcome(
      result,
      ({ gates, commit, next }) =>
        `Approved ${gates.map(({ gate }) => gate).join(", ")} in ${commit.slice(0, 8)}.\n\n${formatNext(next)}`,
    );
  },
};
