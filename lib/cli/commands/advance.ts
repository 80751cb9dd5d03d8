import { advance } from "../../ops/change/advance.ts";
import { formatNext } from "../../report/text/next.ts";
import { type Command, outcome } from "../command.ts";

export const command: Command = {
  summary: "Commit a change's artifacts and move it as far as is legal",
  description:
    "Exits 1 and lists every blocker if it cannot move, also when it only waits for a person. Valid artifacts are committed even then.",
  examples: ["git-skill advance"],
  run: async ({ cwd, change }) =>
    outcome(await advance(cwd, change), ({ from, next }) => `Left ${from}.\n\n${formatNext(next)}`),
};
