// What the evidence says of a task or a check. Everything that reports or demands either asks here.
import { type CheckDetails, checkDetails, type Task } from "./artifacts.ts";
import type { Change } from "./change.ts";
import { currentEvidence, type Evidence, type Run, tasksOf } from "./evidence.ts";
import { matcher } from "./globs.ts";
import { type Manifest, pathsOf } from "./manifest.ts";
import { checkKey } from "./scope.ts";

/** `stale` passed, but on code that has changed since. */
export type EvidenceStatus = "passed" | "stale" | "failed" | "missing";

export interface Outcome {
  status: EvidenceStatus;
  /** The evidence that decides it. */
  evidence?: Evidence;
  /** Whether that ran on the present code. */
  fresh?: boolean;
}

export interface Outcomes {
  ofTask(task: Task): Outcome;
  ofCheck(check: CheckDetails): Outcome;
}

/**
 * The newest run on the present code decides, so a later failure outweighs an earlier pass, and a
 * rollback brings back what was proved before. With no such run, the newest on other code does.
 */
export function weighEvidence(change: Change, manifest: Manifest): Outcomes {
  const fresh = currentEvidence(change, manifest);
  const newestFirst = new Set([...fresh, ...currentEvidence(change)]);

  /** `didPass` is undefined for evidence that says nothing of it. */
  function outcome(didPass: (evidence: Evidence) => boolean | undefined): Outcome {
    for (const evidence of newestFirst) {
      const passed = didPass(evidence);
      if (passed === undefined) continue;
      const isFresh = fresh.includes(evidence);
      if (!passed) return { status: "failed", evidence, fresh: isFresh };
      return { status: isFresh ? "passed" : "stale", evidence, fresh: isFresh };
    }
    return { status: "missing" };
  }

  const changed = new Set(pathsOf(manifest));
  const undone = new Map<Evidence, string[]>();
  /** Whether the work that this evidence saw of a task has been taken out again. */
  function isTakenOut({ files = [], produces = [] }: Task, evidence: Evidence): boolean {
    const paths =
      undone.get(evidence) ?? pathsOf(evidence.manifest).filter((path) => !changed.has(path));
    undone.set(evidence, paths);
    if (paths.length === 0) return false;
    const named = [...files, ...produces];
    const isAllUndone = paths.length === evidence.manifest.length;
    return isAllUndone || named.length === 0 || paths.some(matcher(named));
  }

  return {
    ofCheck: (check) => outcome((evidence) => checkPassed(evidence, check)),
    ofTask: (task) =>
      outcome((evidence) => {
        const passed = taskPassed(evidence, task);
        return passed === undefined || isTakenOut(task, evidence) ? undefined : passed;
      }),
  };
}

const runIndexes = new WeakMap<Evidence, Map<string, Run>>();

export function runOf(evidence: Evidence, check: CheckDetails): Run | undefined {
  if (!runIndexes.has(evidence))
    runIndexes.set(evidence, new Map(evidence.runs.map((run) => [checkKey(run), run])));
  return runIndexes.get(evidence)?.get(checkKey(check));
}

function checkPassed(evidence: Evidence, check: CheckDetails): boolean | undefined {
  const run = runOf(evidence, check);
  return run && run.exit_code === 0;
}

function taskPassed(evidence: Evidence, { id, verification = [] }: Task): boolean | undefined {
  const record = evidence.tasks.find((task) => task.id === id);
  if (!record || verification.length === 0) return undefined;
  const results = verification.map((check) => checkPassed(evidence, checkDetails(check)));
  if (results.includes(undefined)) return undefined;
  return results.every(Boolean) && !record.missing?.length;
}

export interface TaskProgress {
  task: Task;
  evidence: EvidenceStatus;
  /** Its work is written and has passed, if only on earlier code. Its box is ticked, and others may build on it. */
  built: boolean;
  /** Only `passed` evidence is `done`. A stale task is `waiting` until all are built, and then `ready` for the closing check. */
  status: "done" | "failed" | "ready" | "waiting";
}

export function taskProgress(change: Change, manifest: Manifest): TaskProgress[] {
  const { ofTask } = weighEvidence(change, manifest);
  const weighed = tasksOf(change).map((task) => {
    const evidence = ofTask(task).status;
    return { task, evidence, built: evidence === "passed" || evidence === "stale" };
  });
  const builtIds = new Set(weighed.filter(({ built }) => built).map(({ task }) => task.id));
  const allBuilt = weighed.every(({ built }) => built);

  function statusOf(task: Task, evidence: EvidenceStatus): TaskProgress["status"] {
    if (evidence === "passed") return "done";
    if (evidence === "stale") return allBuilt ? "ready" : "waiting";
    if (task.depends_on?.some((id) => !builtIds.has(id))) return "waiting";
    return evidence === "failed" ? "failed" : "ready";
  }
  return weighed.map((one) => ({ ...one, status: statusOf(one.task, one.evidence) }));
}
