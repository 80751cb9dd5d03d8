import { skill, WHY } from "../command-line.ts";
import { type Finding, listSome } from "../finding.ts";
import { baselineOf } from "../journal.ts";
import type { Proof } from "./proof.ts";

export const sizeLimit: Proof = (stage, { change, policy, code }) => {
  if (!stage.limited || !code) return [];
  const { quick_files, quick_lines } = policy.settings.limits;
  const { files, lines } = code;
  if (files <= quick_files && (lines ?? 0) <= quick_lines) return [];
  return [
    {
      rule: "size-limit",
      message: `It changes ${lines === undefined ? `${files} files` : `${lines} lines`}; a ${change.workflow.name} change may have ${quick_files} files and ${quick_lines} lines.`,
      next: {
        actor: "agent",
        repair:
          "Make it smaller, have a person vouch for any edits of their own, or keep the code and go on with a plan",
        command: skill("start", change.state.name, "--workflow", "standard", "--replace"),
      },
    },
  ];
};

export const codeWithinBounds: Proof = (stage, { change, code }) => {
  if (!stage.writes || !code) return [];
  const findings = [...(code.faults ?? [])];
  if (code.strays.length > 0) findings.push(outsideScope(code.strays, change.state.name));
  if (!baselineOf(change.state)) {
    findings.push({
      rule: "plan-valid",
      message: "The journal records no baseline to roll back to.",
      next: {
        actor: "agent",
        repair: "Enter the stage again",
        command: skill("reopen", stage.id),
      },
    });
  }
  return findings;
};

export function outsideScope(paths: readonly string[], changeName: string): Finding {
  return {
    rule: "code-in-scope",
    path: paths[0],
    paths,
    message: `${listSome(paths)} ${paths.length > 1 ? "are" : "is"} outside the approved scope of ${changeName}.`,
    next: {
      actor: "agent",
      repair: "Leave it out, or ask for more scope",
      command: skill(
        "request",
        ...paths.slice(0, 5).map((path) => path.replace(/^-/, "./-")),
        "-m",
        WHY,
      ),
    },
  };
}
