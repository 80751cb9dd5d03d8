import { type ChangeStatus, status } from "../../ops/status/status.ts";
import { formatFindings, formatNextStep } from "../../report/text/print.ts";
import { printableLine } from "../../report/text/printable.ts";
import { formatNotices, paragraphs } from "../../report/text/screen.ts";
import type { Command } from "../command.ts";

export const command: Command = {
  summary: "Show the open changes",
  description:
    "Gives each change's effective stage, gates, tasks, baseline and last valid version, and what went stale.",
  examples: ["git-skill status", "git-skill status --json"],
  async run({ cwd, change }) {
    const result = await status(cwd, change);
    const changes =
      result.changes.length > 0 ? result.changes.map(formatChange) : ["No change is open."];
    return {
      data: result,
      text: paragraphs(...changes, formatFindings(result.problems), formatNotices(result.notices)),
    };
  },
};

function formatChange(change: ChangeStatus): string {
  const {
    name,
    workflow,
    stage,
    recorded_stage,
    gates,
    stale,
    tasks,
    files,
    baseline,
    last_valid,
    blockers,
  } = change;
  const gateLine = ({ gate, status, people, choice, reason }: ChangeStatus["gates"][number]) =>
    `${gate}${choice ? `=${choice}` : ""}: ${status}${people.length > 0 ? `, signed by ${people.join(", ")}` : ""}${status === "rejected" ? `: ${reason}` : ""}`;
  const rows: [string, string[]][] = [
    ["Gates", gates.map(gateLine)],
    ["Stale", stale.map(({ what, why }) => `${what}: ${why}`)],
    [
      "Tasks",
      tasks.length > 0
        ? [`${tasks.filter(({ status }) => status === "done").length} of ${tasks.length} done`]
        : [],
    ],
    [
      "Code",
      baseline
        ? [
            `${files.length} changed; baseline ${baseline.slice(0, 8)}; last valid version ${last_valid?.slice(0, 8) ?? "none"}`,
          ]
        : [],
    ],
    ["Blocked", blockers.map(({ message, rule }) => `${message} [${rule}]`)],
  ];
  return [
    `${name} (${workflow}): ${stage}${stage === recorded_stage ? "" : `, fallen back from ${recorded_stage}`}`,
    ...rows.flatMap(([label, lines]) =>
      lines.map((line, index) => `  ${(index ? "" : label).padEnd(8)} ${printableLine(line)}`),
    ),
    `  ${formatNextStep({ actor: change.actor, repair: blockers.find(({ next }) => next.command && change.command?.extends(next.command))?.next.repair, command: change.command ?? undefined })}`,
  ].join("\n");
}
