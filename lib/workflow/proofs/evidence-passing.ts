import { describeCheck } from "../artifacts.ts";
import { artifactOfKind, artifactValue } from "../change.ts";
import { skill } from "../command-line.ts";
import {
  currentEvidence,
  type Evidence,
  type Proof as Outcome,
  proofOfCheck,
  proofOfTask,
  tasksOf,
} from "../evidence.ts";
import { type Finding, listSome } from "../finding.ts";
import type { Manifest } from "../manifest.ts";
import { approvedChecks } from "../scope.ts";
import type { Proof, Situation } from "./proof.ts";

const CHECK = {
  actor: "agent",
  repair: "With working code committed, run",
  command: skill("check"),
} as const;

export const evidencePassing: Proof = (stage, situation) => {
  const { change, policy, code } = situation;
  if (!stage.writes || !code) return [];
  if (approvedChecks(change, policy, code.manifest).length === 0) return [noChecks(situation)];

  const earlier = new Set(
    requiredProofs(situation, code.manifest, change.evidence).flatMap(({ name, proof }) =>
      proof.evidence ? [name] : [],
    ),
  );
  const messages = requiredProofs(situation, code.manifest).flatMap(({ name, proof }) => {
    if (proof.status === "passed") return [];
    if (proof.status === "failed") return [`${name} failed.`];
    return [
      `${name} has no evidence${earlier.has(name) ? " for the present code: it last ran on an earlier version" : ""}.`,
    ];
  });
  // Without a machine plan, no evidence speaks for single items.
  const unticked = artifactOfKind(change, "plan")
    ? []
    : (artifactValue(change, "todo")?.items ?? []).filter(({ ticked }) => !ticked);
  if (unticked.length > 0)
    messages.push(
      `Not yet ticked: ${listSome(
        unticked.map(({ text }) => `"${text}"`),
        3,
      )}.`,
    );
  return messages.map((message) => ({ rule: "evidence-passing", message, next: CHECK }));
};

/** Every task and approved check, with what the evidence for this code says about it. */
export function requiredProofs(
  { change, policy }: Situation,
  manifest: Manifest,
  evidence: readonly Evidence[] = currentEvidence(change, manifest),
): { name: string; proof: Outcome }[] {
  return [
    ...tasksOf(change).map((task) => ({
      name: `Task ${task.id}`,
      proof: proofOfTask(evidence, task),
    })),
    ...approvedChecks(change, policy, manifest).map((check) => ({
      name: `The check "${describeCheck(check)}"`,
      proof: proofOfCheck(evidence, check),
    })),
  ];
}

export function noChecks({ change }: Situation): Finding {
  const source = artifactOfKind(change, "scope") ?? artifactOfKind(change, "todo");
  return {
    rule: "evidence-passing",
    message: "No approved check applies to this change, and zero checks is never a pass.",
    next: source
      ? {
          actor: "agent",
          repair: `Add one to ${source.path}, then run`,
          command: skill("advance"),
        }
      : {
          actor: "human",
          repair: "Add one under checks in .skill/policy.yaml, then run",
          command: skill("policy", "approve"),
        },
  };
}
