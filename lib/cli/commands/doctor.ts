import { diagnoseAgents } from "../../agents/diagnose.ts";
import type { Diagnosis } from "../../ops/clone/diagnosis.ts";
import { diagnoseClone } from "../../ops/clone/doctor.ts";
import { printableLine } from "../../report/text/printable.ts";
import { formatNotices, paragraphs } from "../../report/text/screen.ts";
import type { Command } from "../command.ts";

export const command: Command = {
  summary: "Check that the hooks, the pin, the key and your agents work here",
  description:
    "It tries an illegal commit on a scratch branch, and a signature with every prompt switched off. Your\n" +
    "branches, index and files stay as they are. It exits 1 if it finds a problem.",
  examples: ["git-skill doctor"],
  async run({ cwd }) {
    const [clone, agents] = await Promise.all([diagnoseClone(cwd), diagnoseAgents(cwd)]);
    const diagnoses = [...clone.diagnoses, ...agents];
    const problems = diagnoses.filter(({ status }) => status === "problem").length;
    const areas = new Set(diagnoses.map(({ area }) => area));
    const text = paragraphs(
      ...[...areas].map((area) => formatArea(area, diagnoses)),
      formatNotices(clone.notices),
      clone.watched && "A watcher is running.",
      verdict(problems),
    );
    return { data: { ...clone, diagnoses }, text, exitCode: problems > 0 ? 1 : 0 };
  },
};

function verdict(problems: number): string {
  if (problems === 0) return "No problems found.";
  return problems === 1 ? "1 problem found." : `${problems} problems found.`;
}

function formatArea(area: string, diagnoses: Diagnosis[]): string {
  const own = diagnoses.filter((one) => one.area === area);
  return [printableLine(area), ...own.map(formatDiagnosis)].join("\n");
}

function formatDiagnosis({ subject, status, detail, repair }: Diagnosis): string {
  const line = `  ${status.padEnd(8)} ${printableLine(`${subject}: ${detail}`)}`;
  return repair ? `${line}\n${" ".repeat(11)}Repair: ${printableLine(repair)}` : line;
}
