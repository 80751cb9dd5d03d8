import { abandon } from "../../ops/change/restore.ts";
import { formatRestored } from "../../report/text/restored.ts";
import { type Command, outcome } from "../command.ts";

export const command: Command = {
  summary: "Stop a change, and restore its paths",
  description:
    "The change is archived and covers nothing. Its code stays in the history, and uncommitted work is saved first.",
  options: { message: { value: "MSG", short: "m", help: "The reason, for the journal" } },
  examples: ['git-skill abandon -m "No longer needed"'],
  run: async ({ cwd, change, value }) =>
    outcome(
      await abandon(cwd, { change, reason: value("message") }),
      (restored) => `Abandoned ${restored.change}.\n${formatRestored(restored)}`,
    ),
};
