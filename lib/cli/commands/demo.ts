import { print } from "../../report/text/print.ts";
import { spelled } from "../../runnable.ts";
import type { Command } from "../command.ts";
import { type DemoStep, runDemo } from "../demo.ts";

export const command: Command = {
  summary: "Show the whole story in a temporary repository",
  description: "It runs real commands with a throwaway key, and needs no agent and no answer.",
  examples: ["git-skill demo"],
  async run({ json }) {
    const steps = await runDemo((step) => {
      if (!json) printStep(step);
    });
    return {
      data: { steps },
      text: `\nThe temporary repository is gone. To set up one of yours: ${spelled("init")}`,
    };
  },
};

function printStep({ note, command, output }: DemoStep): void {
  if (note) print(`\n# ${note}`);
  print(`$ ${command}`);
  print(output);
}
