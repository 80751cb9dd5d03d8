import { rollback } from "../../ops/change/restore.ts";
import { formatNextStep } from "../../report/text/print.ts";
import { formatRestored } from "../../report/text/restored.ts";
import { skill } from "../../workflow/command-line.ts";
import type { NextStep } from "../../workflow/finding.ts";
import { type Command, outcome } from "../command.ts";

export const command: Command = {
  summary: "Restore a change's last valid version, as a new commit",
  description:
    "It touches only the change's own paths, and saves uncommitted work first. Given a finished change with\n" +
    "--change, it stages the revert for a person to vouch for.",
  options: { baseline: { help: "Go back to the code before the change wrote" } },
  examples: [
    "git-skill rollback",
    "git-skill rollback --baseline",
    "git-skill rollback --change export-orders",
  ],
  async run({ cwd, change, flag }) {
    const result = await rollback(cwd, { change, baseline: flag("baseline") });
    return outcome(result, (restored) => {
      const next: NextStep =
        restored.to === "revert"
          ? { actor: "human", command: skill("vouch", "-m", `Revert ${restored.change}`) }
          : { actor: "agent", command: skill("next") };
      return `${formatRestored(restored)}\n${formatNextStep(next)}`;
    });
  },
};
