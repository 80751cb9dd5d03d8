import { UsageError } from "../../errors.ts";
import { type Log, log } from "../../ops/review/log.ts";
import { testResultStatement } from "../../report/formats/in-toto.ts";
import { blockRows } from "../../report/formats/terminal.ts";
import { momentOf } from "../../report/page/timeline.ts";
import { printableLine } from "../../report/text/printable.ts";
import { formatNotices, paragraphs } from "../../report/text/screen.ts";
import { terminalAt } from "../../report/text/terminal.ts";
import { isChange, type Signed } from "../../workflow/change.ts";
import { skill } from "../../workflow/command-line.ts";
import { passed } from "../../workflow/evidence.ts";
import { impossible, isRefusal, listSome, type Refusal } from "../../workflow/finding.ts";
import type { Command, Outcome } from "../command.ts";

export const command: Command = {
  summary: "Tell a change's story, open or archived",
  args: [{ name: "change", optional: true, offers: "changes" }],
  description:
    "Lists its stages, approvals, rejections and checks in order. It takes a name or an id; by default, the open change or else the one archived last.",
  options: {
    format: {
      choices: ["terminal", "in-toto"],
      help: "in-toto prints its evidence as a test-result statement",
    },
  },
  examples: ["git-skill log", "git-skill log csv", "git-skill log csv --format in-toto"],
  progress: "reading the history",
  async run({ cwd, args, change, value }) {
    if (args[0] !== undefined && change !== undefined)
      throw new UsageError("Name the change once.");
    const found = await log(cwd, args[0] ?? change);
    if (isRefusal(found)) return found;
    return value("format") === "in-toto"
      ? exportEvidence(found.log, found.record)
      : { data: found.log, text: formatLog(found.log) };
  },
};

function formatLog({ change, workflow, folder, story, namesakes, notices }: Log): string {
  const title = workflow ? `${change} (${workflow})` : change;
  const timeline = blockRows({ kind: "timeline", moments: story.map(momentOf) }, terminalAt(1));
  return paragraphs(
    printableLine(`${title}, in ${folder}`),
    timeline.join("\n"),
    namesakes.length > 0 && printableLine(`Earlier under this name: ${listSome(namesakes)}.`),
    formatNotices(notices),
  );
}

/** The latest run of everything, unless a later one failed. One task's pass says too little. */
function exportEvidence(data: Log, record: Signed): Outcome | Refusal {
  const evidence = isChange(record)
    ? record.evidence.findLast((one) => one.complete || !passed(one))
    : undefined;
  if (!evidence)
    return impossible(
      "there is no evidence to export",
      `${data.change} has no run of all its checks.`,
      {
        actor: "agent",
        command: skill("check"),
      },
    );
  const statement = testResultStatement(evidence);
  return { data: { ...data, statement }, text: JSON.stringify(statement, null, 2) };
}
