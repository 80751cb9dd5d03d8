import { UsageError } from "../../errors.ts";
import type { CheckListener } from "../../evidence/run-check.ts";
import type { CheckDetails, Task } from "../../workflow/artifacts.ts";
import { skill } from "../../workflow/command-line.ts";
import { firstWritingIndex } from "../../workflow/definition.ts";
import {
  codeOf,
  currentEvidence,
  type EvidenceFile,
  passed,
  type Run,
  tasksOf,
} from "../../workflow/evidence.ts";
import {
  type Finding,
  impossible,
  isRefusal,
  listSome,
  type NextStep,
  type Refusal,
} from "../../workflow/finding.ts";
import { type Manifest, sameManifest } from "../../workflow/manifest.ts";
import { hasWritten } from "../../workflow/ownership.ts";
import { noChecks } from "../../workflow/proofs/evidence-passing.ts";
import { isMultiAgent } from "../../workflow/proofs/plan-valid.ts";
import {
  alike,
  type Observation,
  observe,
  type Proven,
  reportedProof,
  vetoes,
} from "../../workflow/proving/observations.ts";
import { approvedChecks, checkKey } from "../../workflow/scope.ts";
import {
  addEvidence,
  commandsOf,
  type ReportedRun,
  reportRuns,
  taskRecords,
} from "../prove/evidence.ts";
import { failedRuns, likelyCauses, uncheckedEdits } from "../prove/failures.ts";
import { allPassed, type Ran, type Runner, withRunner } from "../prove/runner.ts";
import { tryTests } from "../prove/trials.ts";
import { type Session, transactLocally, withReader } from "../transaction/session.ts";
import { editedTasks } from "../work/external/task-notes.ts";
import { tickBoxes } from "../work/move-forward.ts";
import { type Next, nextFor } from "../work/next.ts";
import { goingBackTo, SAVING } from "../work/subjects.ts";
import { Work } from "../work/work.ts";

export interface CheckRequest {
  change?: string;
  task?: string;
  /** Why a warning about the tests is as it should be. */
  reason?: string;
}

export interface Checked {
  change: string;
  passed: boolean;
  /** The committed evidence file. */
  evidence: string;
  runs: ReportedRun[];
  observations: Observation[];
  /** The agent's reason for a warning among those. */
  reason?: string;
  findings: Finding[];
  notices: string[];
  next: Next;
}

/** What is to run, and on what. */
interface Planned {
  work: Work;
  commit: string;
  manifest: Manifest;
  tasks: Task[];
  approved: CheckDetails[];
  commands: CheckDetails[];
}

interface Found extends Ran {
  evidence: EvidenceFile;
  notices: string[];
}

const refused = "cannot check";
const LONGEST_REASON = 2000;

export function check(
  cwd: string,
  request: CheckRequest,
  listener?: CheckListener,
): Promise<Checked | Refusal> {
  const { reason } = request;
  if (reason !== undefined && (!reason.trim() || reason.length > LONGEST_REASON))
    throw new UsageError(
      `--reason takes a sentence or two, of at most ${LONGEST_REASON} characters.`,
    );
  return withReader(cwd, "cached", async (reader) => {
    const planned = await transactLocally(reader, (session) => plan(session, request));
    if (isRefusal(planned)) return planned;
    const { settings } = planned.work.session.trust.current;
    const found = await withRunner(
      { repo: reader.repo, commit: planned.commit, settings, role: "agent", listener },
      (runner) => gather(runner, planned, request),
    );
    const { findings } = found;
    if (findings.length > 0) return { refused, findings, note: "No evidence was recorded." };
    return transactLocally(reader, (session) => record(session, found, request.task));
  });
}

async function plan(session: Session, request: CheckRequest): Promise<Planned | Refusal> {
  const work = await Work.choose(session, { name: request.change, refused, fits: hasWritten });
  if (isRefusal(work)) return work;
  const { change, code, situation, standing } = work;
  // Publishing would void the approval for good, over what may be only a note.
  const noted = editedTasks(work);
  if (noted) return { refused, findings: [{ ...noted, next: work.aimed(noted.next) }] };
  const faults = await work.publish(work.fellFrom ? goingBackTo(standing.stage) : SAVING);
  if (faults.length > 0) return { refused, findings: faults };
  if (!code || standing.index < firstWritingIndex(change.workflow)) {
    const early = impossible(
      refused,
      `${work.name} is in ${standing.stage.id}, before any code.`,
      work.aimed({ actor: "agent", command: skill("next") }),
    );
    return { refused, findings: [...early.findings, ...standing.blockers] };
  }

  const isComplete = request.task === undefined;
  const tasks = tasksOf(change).filter(({ id }) => isComplete || id === request.task);
  if (!isComplete && tasks.length === 0) {
    const known = tasksOf(change).map(({ id }) => id);
    throw new UsageError(
      `The plan has no task "${request.task}". It has: ${listSome(known, 20) || "none"}.`,
    );
  }
  const approved = approvedChecks(change, situation.policy, code.manifest);
  if (isComplete && approved.length === 0) return { refused, findings: [noChecks(situation)] };
  return {
    work,
    commit: work.draft.tip ?? session.head,
    manifest: codeOf(change, code.manifest),
    tasks,
    approved,
    commands: commandsOf(tasks, isComplete ? approved : []),
  };
}

async function gather(runner: Runner, planned: Planned, request: CheckRequest): Promise<Found> {
  const { work, commit, manifest, tasks, commands } = planned;
  const { change, session } = work;
  const earlier = alike(change.evidence, runner);
  const ran = await runner.run(commands, {
    passed: standingPasses(earlier),
    isPartial: request.task !== undefined,
  });
  const runs = ran.results.map(({ run }) => run);
  const hasPassed = ran.findings.length === 0 && allPassed(ran.results);
  const isNews = runs.some(({ reused }) => !reused);
  const evidence: EvidenceFile = {
    schema_version: 2,
    change: change.id,
    at: new Date().toISOString(),
    commit: await work.lastingCommit(),
    basis: change.basis,
    complete: request.task === undefined,
    tasks: await taskRecords({ ...session, head: commit }, tasks, manifest),
    runs,
    tree: runner.tree,
    surroundings: runner.surroundings,
    dependencies: isNews ? runner.dependencies : earlier.at(-1)?.dependencies,
    trials: hasPassed ? await trialsFor(runner, planned, runs) : undefined,
    reason: request.reason?.trim(),
    manifest: [...manifest],
  };
  const isStopgap =
    isNews && runner.dependencies === "copied" && runner.job.settings.setup.length > 0;
  const notices = [
    ...(isStopgap
      ? ["Setup cannot install here, so the work tree's dependencies were copied."]
      : []),
    // A failure, or nothing new to run, is how a forgotten commit shows. Otherwise the look is not worth its time.
    ...(hasPassed && isNews ? [] : await uncheckedEdits(session.repo)),
    ...(await likelyCauses(session.repo, ran.results, runner.checkout.absent)),
  ];
  return { ...ran, evidence, notices };
}

/** Each command's latest run, where that passed. */
function standingPasses(evidence: readonly EvidenceFile[]): Run[] {
  const latest = new Map(evidence.flatMap(({ runs }) => runs).map((run) => [checkKey(run), run]));
  return [...latest.values()].filter((run) => run.exit_code === 0);
}

/** The tests are tried once for a tree, and only by a run that speaks for the whole change. */
async function trialsFor(runner: Runner, planned: Planned, runs: Run[]) {
  const { work, manifest, tasks, approved } = planned;
  const ran = new Set(runs.map(checkKey));
  const isWhole =
    tasks.length === tasksOf(work.change).length && approved.every((one) => ran.has(checkKey(one)));
  if (!isWhole || approved.length === 0) return undefined;
  const tried = alike(currentEvidence(work.change, manifest), runner).find(({ trials }) => trials);
  return tried?.trials ?? tryTests(runner, manifest, approved, runs);
}

async function record(
  session: Session,
  { evidence, results, notices }: Found,
  taskId: string | undefined,
): Promise<Checked | Refusal> {
  const work = await Work.choose(session, { name: evidence.change, refused });
  if (isRefusal(work)) return work;
  const again = work.aimed({
    actor: "agent",
    command: taskId ? skill("check", taskId) : skill("check"),
  });
  if (
    work.change.basis !== evidence.basis ||
    !sameManifest(codeOf(work.change, work.code?.manifest ?? []), evidence.manifest)
  ) {
    return impossible(refused, "The code or its approvals changed while the checks ran.", again);
  }

  const path = await addEvidence(work, evidence);
  await work.fallBack();
  // Parallel worktrees would tick neighbouring lines, which git cannot merge.
  if (evidence.complete || !isMultiAgent(work.change, session.trust)) await tickBoxes(work);
  const faults = await work.publish(`record that the checks ${passed(evidence) ? "pass" : "fail"}`);
  if (faults.length > 0) return { refused, findings: faults };

  const mend = { ...again, repair: "Fix the code and commit it, then run" };
  const proven: Proven = passed(evidence)
    ? reportedProof(work.change, evidence.manifest)
    : { by: "agent" };
  const findings = [
    ...failedRuns(results, mend),
    ...unproducedFiles(evidence, mend),
    ...vetoes(proven, session.trust.current.settings).map((one) => ({
      ...one,
      next: work.aimed(one.next),
    })),
  ];
  return {
    change: work.name,
    passed: passed(evidence) && findings.length === 0,
    evidence: path,
    runs: reportRuns(results),
    observations: observe(proven),
    reason: proven.reason,
    findings,
    notices,
    next: nextFor(work),
  };
}

function unproducedFiles({ tasks }: EvidenceFile, next: NextStep): Finding[] {
  return tasks
    .filter(({ missing }) => missing)
    .map(({ id, missing = [] }) => ({
      rule: "evidence-passing",
      message: `Task ${id} has not produced ${listSome(missing)}.`,
      next,
    }));
}
