import { type CheckDetails, checkDetails, describeCheck } from "../../workflow/artifacts.ts";
import { artifactValue, type Change } from "../../workflow/change.ts";
import { tasksOf } from "../../workflow/evidence.ts";
import { type EvidenceStatus, runOf, weighEvidence } from "../../workflow/evidence-status.ts";
import { matcher } from "../../workflow/globs.ts";
import { type Manifest, pathsOf } from "../../workflow/manifest.ts";
import type { Policy } from "../../workflow/policy.ts";
import {
  type Observation,
  observe,
  type Proven,
  reportedProof,
} from "../../workflow/proving/observations.ts";
import { approvedChecks } from "../../workflow/scope.ts";

export interface CheckReport {
  check: string;
  status: EvidenceStatus;
  run?: { at: string; commit: string; exit_code: number; duration_ms: number; output_tail: string };
}

export interface TaskReport {
  id: string;
  title?: string;
  /** The TODO items that it covers, counted from 1. */
  todo: number[];
  acceptance: string[];
  /** The changed files among those that it names. */
  files: string[];
  status: EvidenceStatus;
  checks: CheckReport[];
}

/** What the signer was shown of the checks or, before that, what the agent reports. */
export interface ProofReport extends Pick<Proven, "by" | "dependencies" | "reason"> {
  observations: Observation[];
}

export function reportProof(change: Change, manifest: Manifest, signed?: Proven): ProofReport {
  const proven = signed ?? reportedProof(change, manifest);
  const { by, dependencies, reason } = proven;
  return { by, dependencies, reason, observations: observe(proven) };
}

export interface WorkReport {
  todo: { text: string; ticked: boolean }[];
  tasks: TaskReport[];
  checks: CheckReport[];
}

/** The TODO, the tasks and the approved checks, with what the evidence says of this code. */
export function reportWork(change: Change, policy: Policy, manifest: Manifest): WorkReport {
  const { ofTask, ofCheck } = weighEvidence(change, manifest);
  const reportCheck = (check: CheckDetails): CheckReport => {
    const { status, evidence } = ofCheck(check);
    const run = evidence && runOf(evidence, check);
    if (!evidence || !run) return { check: describeCheck(check), status };
    // Only format 1 holds any output.
    const { exit_code, duration_ms, output_tail = "" } = run;
    return {
      check: describeCheck(check),
      status,
      run: { at: evidence.at, commit: evidence.commit, exit_code, duration_ms, output_tail },
    };
  };
  return {
    todo: (artifactValue(change, "todo")?.items ?? []).map(({ text, ticked }) => ({
      text,
      ticked,
    })),
    tasks: tasksOf(change).map((task) => ({
      id: task.id,
      title: task.title,
      todo: task.todo ?? [],
      acceptance: task.acceptance ?? [],
      files: pathsOf(manifest).filter(matcher([...(task.files ?? []), ...(task.produces ?? [])])),
      status: ofTask(task).status,
      checks: (task.verification ?? []).map(checkDetails).map(reportCheck),
    })),
    checks: approvedChecks(change, policy, manifest).map(reportCheck),
  };
}
