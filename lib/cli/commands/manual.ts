import { manual } from "../../ops/clone/manual.ts";
import { spelled } from "../../runnable.ts";
import { type Command, outcome } from "../command.ts";

export const command: Command = {
  summary: "Let your own commits pass in this clone",
  args: [{ name: "setting", optional: true, choices: ["on", "off"] }],
  description:
    "When on, commits outside any change pass the local hooks, unless an agent makes them. They land by one vouch.",
  examples: ["git-skill manual on"],
  async run({ cwd, args: [setting] }) {
    const wanted = setting === undefined ? undefined : setting === "on";
    return outcome(await manual(cwd, wanted), ({ manual }) =>
      manual
        ? `Manual commits are on in this clone. They land with ${spelled("vouch")}.`
        : "Manual commits are off in this clone.",
    );
  },
};
