import { reopen } from "../../ops/change/go-back.ts";
import { formatNext } from "../../report/text/next.ts";
import { type Command, outcome } from "../command.ts";

export const command: Command = {
  summary: "Go back to an earlier stage",
  args: [{ name: "stage", offers: "stages" }],
  description:
    "Voids the approvals of that stage and of all later ones. With --change, it also takes a finished change that has not landed.",
  options: { message: { value: "MSG", short: "m", help: "The reason, for the journal" } },
  examples: ["git-skill reopen implementation"],
  run: async ({ cwd, change, args: [stage = ""], value }) =>
    outcome(await reopen(cwd, { change, stage, reason: value("message") }), ({ next }) =>
      formatNext(next),
    ),
};
