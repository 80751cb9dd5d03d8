import { check } from "../../ops/change/check.ts";
import { formatNext } from "../../report/text/next.ts";
import { formatRefusal } from "../../report/text/print.ts";
import { isRefusal } from "../../workflow/finding.ts";
import type { Command } from "../command.ts";
import { checkOutput } from "../person/check-output.ts";

export const command: Command = {
  summary: "Run the checks on committed code, and commit the evidence",
  args: [{ name: "task", optional: true, offers: "tasks" }],
  description:
    "With a task's id, it runs that task's commands. With none, it runs every task's and the approved checks.",
  examples: ["git-skill check", "git-skill check exporter"],
  async run({ cwd, change, args: [task] }) {
    const result = await check(cwd, { change, task }, checkOutput);
    if (isRefusal(result)) return result;
    if (result.passed)
      return {
        data: result,
        text: `Passed. The evidence is ${result.evidence}.\n\n${formatNext(result.next)}`,
      };
    const refusal = {
      refused: "the checks did not pass",
      findings: result.findings,
      note: `The failed run is recorded in ${result.evidence}.`,
    };
    return { data: result, text: formatRefusal(refusal), exitCode: 1 };
  },
};
