import { print } from "../../report/text/print.ts";
import { spelled } from "../../runnable.ts";
import type { Command } from "../command.ts";
import { runDemo } from "../demo.ts";

export const command: Command = {
  summary: "Show the whole story in a temporary repository",
  description: "It runs real commands with a throwaway key, and needs no agent and no answer.",
  examples: ["git-skill demo"],
  async run({ json }) {
    const steps = await runDemo(
      ({ note, command, output }) =>
        json || print(`${note ? `\n# ${note}\n` : ""}$ ${command}${output && `\n${output}`}`),
    );
    return {
      data: { steps },
      text: `\nThe temporary repository is gone. To set up one of yours: ${spelled("init")}`,
    };
  },
};
