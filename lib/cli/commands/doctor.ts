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
    const text = paragraphs(
      ...[...new Set(diagnoses.map(({ area }) => area))].map((area) =>
        [
          printableLine(area),
          ...diagnoses.filter((one) => one.area === area).map(formatDiagnosis),
        ].join("\n"),
      ),
      formatNotices(clone.notices),
      clone.watched && "A watcher is running.",
      problems === 0
        ? "No problems found."
        : `${problems} ${problems === 1 ? "problem" : "problems"} found.`,
    );
    return { data: { ...clone, diagnoses }, text, exitCode: problems > 0 ? 1 : 0 };
  },
};

function formatDiagnosis({ subject, status, detail, repair }: Diagnosis): string {
  const line = `  ${status.padEnd(8)} ${printableLine(`${subject}: ${detail}`)}`;
  return repair ? `${line}\n${" ".repeat(11)}Repair: ${printableLine(repair)}` : line;
}
