import { approve } from "../../ops/sign/approve.ts";
import { commitOwnEdits } from "../../ops/sign/own-edit.ts";
import { formatNext } from "../../report/text/next.ts";
import { type Command, outcome } from "../command.ts";
import { withPerson } from "../person/browser-person.ts";
import { signingOptions } from "../person/terminal-person.ts";

export const command: Command = {
  summary: "Read what waits for a person, and sign it",
  args: [{ name: "gate[=choice]", optional: true, multiple: true, offers: "gates" }],
  description:
    "Shows exactly what will be signed, asks about each gate and signs once. With no gate named, it offers all\n" +
    "that are due. Before the result is signed, the approved checks run again: in a sandbox while you read,\n" +
    "or else outside one, after the screen and a second yes, which --yes does not give.",
  options: {
    ...signingOptions,
    web: { help: "Read, comment and sign in a browser" },
    unsandboxed: { help: "Let checks that cannot pass in a sandbox run with your rights" },
    "with-edits": { help: "First commit your edits to tracked files, as part of the result" },
  },
  examples: [
    "git-skill approve",
    "git-skill approve --web",
    "git-skill approve goal",
    "git-skill approve todo_plan strategy=multi-agent",
  ],
  async run(invocation) {
    const { cwd, args, change, value } = invocation;
    const stopped = invocation.flag("with-edits") && (await commitOwnEdits(cwd, change));
    if (stopped) return stopped;
    const request = { change, gates: args.map(gateAndChoice), key: value("key") };
    const result = await withPerson(invocation, "web", (person, early) =>
      approve(cwd, { ...request, early }, person),
    );
    return outcome(result, ({ gates, commit, next }) => {
      const names = gates.map(({ gate }) => gate).join(", ");
      return `Approved ${names} in ${commit.slice(0, 8)}.\n\n${formatNext(next)}`;
    });
  },
};

function gateAndChoice(word: string) {
  const [gate = "", ...choice] = word.split("=");
  return { gate, choice: choice.length > 0 ? choice.join("=") : undefined };
}
