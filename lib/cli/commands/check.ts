import { check } from "../../ops/check.ts";
import { isRefusal } from "../../workflow/finding.ts";
import { checkOutput } from "../check-output.ts";
import type { Command } from "../command.ts";
import { formatNext } from "../format-next.ts";
import { formatRefusal } from "../print.ts";

export const command: Command = {
  summary: "Run the checks on committed code, and commit the evidence",
  args: "[task]",
  description:
    "With a task's id, it runs that task's commands. With none, it runs every task's and the approved checks.",
  examples: ["git-skill check", "git-skill check exporter"],
  async run({ cwd, change, args: [task] }) {
    const result = await check(cwd, { change, task }, checkOutput);
    if (isRefusal(result)) return result;
    if (result.passed)
      return { data: result, text: `Passed. The evidence is ${result.evidence}.\n\n${formatNext(result.next)}` };
    const refusal = {
      refused: "the checks did not pass",
      findings: result.findings,
      note: `The failed run is recorded in ${result.evidence}.`,
    };
    return { data: result, text: formatRefusal(refusal), exitCode: 1 };
  },
};
