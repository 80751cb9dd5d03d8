import { type CheckDetails, checkDetails, type Task } from "./artifacts.ts";
import { artifactValue, type Change } from "./change.ts";
import type { EvidenceFile, Run } from "./generated/evidence.ts";
import { type Manifest, sameManifest } from "./manifest.ts";
import { checkKey, ownFiles } from "./scope.ts";

export type { EvidenceFile, Run };

export interface Evidence extends EvidenceFile {
  /** Its path inside the change's folder. */
  file: string;
}

export type Proof =
  { status: "passed" | "failed"; evidence: Evidence } | { status: "missing"; evidence?: undefined };

export const tasksOf = (change: Change) => artifactValue(change, "plan")?.tasks ?? [];

export function passed(evidence: EvidenceFile): boolean {
  const { runs, tasks } = evidence;
  return (
    runs.length > 0 &&
    runs.every((run) => run.exit_code === 0) &&
    !tasks.some(({ missing }) => missing?.length)
  );
}

/** The manifest less the change's own artifacts, so that ticking a box leaves evidence fresh. */
export function codeOf(change: Change, manifest: Manifest): Manifest {
  const isOwn = ownFiles(change);
  return manifest.filter(({ path }) => !isOwn(path));
}

/** Evidence for what is approved now, newest first; with a manifest, only for that code. */
export function currentEvidence(change: Change, manifest?: Manifest): Evidence[] {
  const code = manifest && codeOf(change, manifest);
  return change.evidence
    .filter((evidence) => evidence.change === change.id && evidence.basis === change.basis)
    .filter((evidence) => !code || sameManifest(evidence.manifest, code))
    .reverse();
}

const runIndexes = new WeakMap<Evidence, Map<string, Run>>();

function findRun(evidence: Evidence, check: CheckDetails): Run | undefined {
  if (!runIndexes.has(evidence))
    runIndexes.set(evidence, new Map(evidence.runs.map((run) => [checkKey(run), run])));
  return runIndexes.get(evidence)?.get(checkKey(check));
}

/** The newest run decides, so a later failure outweighs an earlier pass. */
export function proofOfCheck(newestFirst: readonly Evidence[], check: CheckDetails): Proof {
  const evidence = newestFirst.find((candidate) => findRun(candidate, check));
  if (!evidence) return { status: "missing" };
  return { status: findRun(evidence, check)?.exit_code === 0 ? "passed" : "failed", evidence };
}

export function proofOfTask(newestFirst: readonly Evidence[], task: Task): Proof {
  const checks = (task.verification ?? []).map(checkDetails);
  for (const evidence of newestFirst) {
    const record = evidence.tasks.find(({ id }) => id === task.id);
    const runs = record ? checks.map((check) => findRun(evidence, check)) : [];
    if (runs.length === 0 || runs.includes(undefined)) continue;
    return {
      status:
        runs.every((run) => run?.exit_code === 0) && !record?.missing?.length ? "passed" : "failed",
      evidence,
    };
  }
  return { status: "missing" };
}

/** The latest code that passed everything. A failed attempt never replaces it. */
export function lastValid(change: Change): Evidence | undefined {
  return change.evidence.findLast((evidence) => evidence.complete && passed(evidence));
}

export interface TaskProgress {
  task: Task;
  status: "done" | "failed" | "ready" | "waiting";
}

/** A task is done once its own commands have passed, until its work is taken out again. */
export function taskProgress(change: Change, manifest: Manifest): TaskProgress[] {
  const changed = new Set(manifest.map(({ path }) => path));
  const earlier = currentEvidence(change).filter((one) =>
    one.manifest.every(({ path }) => changed.has(path)),
  );
  // After a rollback, what ran on the present code counts before a later failure on other code.
  const evidence = [...currentEvidence(change, manifest), ...earlier];
  const proofs = new Map(
    tasksOf(change).map((task) => [task.id, proofOfTask(evidence, task).status]),
  );
  return tasksOf(change).map((task) => {
    const proof = proofs.get(task.id);
    if (proof === "passed") return { task, status: "done" };
    if (task.depends_on?.some((id) => proofs.get(id) !== "passed"))
      return { task, status: "waiting" };
    return { task, status: proof === "failed" ? "failed" : "ready" };
  });
}
