import { next } from "../../ops/work/next.ts";
import { formatNext } from "../../report/text/next.ts";
import { type Command, outcome } from "../command.ts";

export const command: Command = {
  summary: "Say what to do now, and who does it",
  description:
    "Gives the stage, the files to read, what blocks the way and the command to run. It changes nothing.",
  examples: ["git-skill next", "git-skill next --json"],
  run: async ({ cwd, change }) => outcome(await next(cwd, change), formatNext),
};
