import { spelled } from "../../runnable.ts";
import { readTargetTips } from "../../store/history/target.ts";
import { readUnlanded } from "../../store/history/unlanded.ts";
import { questionsOf } from "../../workflow/answers.ts";
import { isBlocking, openQuestions, type Question } from "../../workflow/artifacts.ts";
import { artifactOfKind, artifactValue, type Change, isChange } from "../../workflow/change.ts";
import type { CommandLine } from "../../workflow/command-line.ts";
import { blank, skill } from "../../workflow/command-line.ts";
import { producedIn, type Stage, stageIndex } from "../../workflow/definition.ts";
import { tasksOf } from "../../workflow/evidence.ts";
import { type TaskProgress, taskProgress } from "../../workflow/evidence-status.ts";
import { type Finding, isRefusal, type NextStep, type Refusal } from "../../workflow/finding.ts";
import { rejection } from "../../workflow/gates.ts";
import { kindOf } from "../../workflow/kinds/registry.ts";
import { KIT } from "../../workflow/paths.ts";
import { requiredProofs } from "../../workflow/proofs/evidence-passing.ts";
import { isMultiAgent } from "../../workflow/proofs/plan-valid.ts";
import { ADVANCE } from "../../workflow/proofs/proof.ts";
import { pendingRequests, requestedScope } from "../../workflow/scope.ts";
import { standingOf } from "../../workflow/standing.ts";
import { type Comment, standingRejection } from "../../workflow/trace/comments.ts";
import { belowBookkeeping } from "../transaction/bookkeeping.ts";
import { glancing, landsOn, type Session } from "../transaction/session.ts";
import { activeRecords, finishedChange, isNamed } from "./choose-change.ts";
import { adviceIfEnded } from "./ended-elsewhere.ts";
import { editedTasks } from "./external/task-notes.ts";
import { noticesFor } from "./notices.ts";
import { type Advice, adviceFor } from "./parallel/advice.ts";
import { type TaskElsewhere, tasksToBuild } from "./parallel/division.ts";
import { adviceWhileDriven } from "./parallel/driven.ts";
import { pendingGates } from "./pending-gates.ts";
import { Work } from "./work.ts";

const MOST_BLOCKERS = 5;
const MOST_TASKS = 8;
const ONLY_YOUR_TASK = "This worktree is for one task. Write only the one that you were given.";
const DEBUGGING = `${KIT}/prompts/debugging.md`;

/** What to do now. It is small, and enough to resume with no other context. */
export interface Next {
  change: string | null;
  stage: string | null;
  actor: NextStep["actor"];
  summary: string;
  blockers: Finding[];
  /** How many blockers were left out to keep this short. `status` lists them all. */
  more_blockers?: number;
  /** The one question to ask now. */
  question?: Question;
  /** The gates that the next signature can open. */
  gates?: string[];
  /** Why a person turned a gate down, until it is put to them again. */
  rejections?: { gate: string; reason: string }[];
  /** The points of those rejections. */
  comments?: Comment[];
  /** The answers that the decisions must reflect. */
  answers?: { id: string; answer: string }[];
  /** Tasks that can start now; several only under multi-agent. */
  tasks?: { id: string; title?: string; files?: string[]; failed?: boolean }[];
  /** Tasks that other worktrees have. A task's own worktree is not told of them. */
  elsewhere?: TaskElsewhere[];
  /** Requests for more scope that wait for a person while other work goes on. */
  requests?: string[];
  /** What the agent should know, though it blocks nothing. */
  notices?: string[];
  /** While requirements are written: how to see those that already hold. */
  in_force?: CommandLine;
  read: string[];
  write: string[];
  command: CommandLine | null;
}

const NO_WORK = { blockers: [], read: [], write: [] };

const NOTHING_OPEN: Next = {
  change: null,
  stage: null,
  actor: "agent",
  summary: "No change is open. Open one before editing code; add --workflow quick for a small fix.",
  ...NO_WORK,
  command: skill("start", blank("name")),
};

export function next(cwd: string, name?: string): Promise<Next | Refusal> {
  return glancing(cwd, async (session) => {
    const [idle, operation] = await Promise.all([
      name === undefined ? ifNothingOpen(session) : ifFinished(session, name),
      session.repo.operationInProgress(),
    ]);
    if (idle) return operation ? { ...idle, ...finishFirst(operation) } : idle;

    const { trust } = session;
    const needsAgent = (change: Change) =>
      !waitsForPerson(standingOf({ change, trust, policy: trust.current }).blockers);
    const choice = { name, refused: "cannot tell what is next", fits: needsAgent };
    const work = await Work.choose(session, choice, { readOnly: true });
    if (isRefusal(work)) return operation ? { ...NOTHING_OPEN, ...finishFirst(operation) } : work;

    return operation ? advised(work, finishFirst(operation)) : nextFromOutside(work);
  });
}

function finishFirst(operation: string) {
  const summary = `A git ${operation} is in progress. Resolve any conflict and finish it, then ask again.`;
  return { actor: "agent", summary, command: skill("next") } as const;
}

/** The agent can still save the person a signature. */
function overEditedTasks(work: Work): Next | undefined {
  const edited = editedTasks(work);
  if (!edited) return undefined;
  const advice = advised(work, { summary: "The approved tasks were edited.", command: ADVANCE });
  return { ...advice, blockers: [edited] };
}

async function ifNothingOpen(session: Session): Promise<Next | undefined> {
  const { reader, head, trust, view } = session;
  if (view.changes.size > 0 || (await activeRecords(session)).length > 0) return undefined;
  const { manifests } = await readUnlanded(reader, head, trust);
  const finished = manifests.at(-1);
  if (!finished?.name) return NOTHING_OPEN;
  const toLand = await waitsToLand(session, finished);
  return {
    ...NOTHING_OPEN,
    actor: "human",
    summary: `No change is open: ${finished.name} is approved and archived. Say so and stop, unless you have a new request, which needs ${spelled("start", blank("name"))}. The user may ${toLand ? "land" : "audit"} it.`,
    command: skill(toLand ? "land" : "verify"),
  };
}

async function ifFinished(session: Session, name: string): Promise<Next | undefined> {
  const active = await activeRecords(session);
  if (active.some((record) => isNamed(record, name))) return undefined;
  const finished = await finishedChange(session, name);
  if (!finished) return undefined;
  const record = await session.reader.record(session.view, finished.folder, session.trust);
  if (!record || !isChange(record)) return undefined;
  return { ...completed(record), command: await landOrVerify(session, record) };
}

/** What is left to do for a finished change. */
export async function landOrVerify(session: Session, change: Change): Promise<CommandLine> {
  const toLand = await waitsToLand(session, change);
  return toLand ? skill("land", "--change", change.state.name) : skill("verify");
}

/** The local target lacks it or, where that is this branch, still ends in the commits that finished it. */
async function waitsToLand(session: Session, { id, folder }: Pick<Change, "id" | "folder">) {
  const { repo, reader, head } = session;
  const target = landsOn(session);
  if ((await repo.branch()) === target)
    return (await belowBookkeeping(repo, head, id)) !== undefined;
  const { local } = await readTargetTips(repo, target);
  return !(await reader.folderTree(await reader.view(local), folder));
}

function completed({ state, workflow }: Change): Next {
  const { id, summary = "The change is complete." } = workflow.stages.at(-1) as Stage;
  return {
    change: state.name,
    stage: id,
    actor: "human",
    summary,
    ...NO_WORK,
    command: skill("land"),
  };
}

/** True only once the agent has done its part. */
const waitsForPerson = (blockers: Finding[]) =>
  blockers.length > 0 && blockers.every(({ next }) => next.actor === "human");

const unlessEmpty = <T>(list: T[]) => (list.length > 0 ? list : undefined);

export function nextFor(work: Work): Next {
  const { change } = work;
  const { trust } = work.session;
  const { stage, blockers } = work.standing;
  if (stage.end) return completed(change);

  const requests = pendingRequests(change, trust);
  const isRequested = requestedScope(change, trust);
  const { division } = work;
  const progress = stage.writes && work.code ? taskProgress(change, work.code.manifest) : [];
  const elsewhere = division.own ? undefined : unlessEmpty(division.elsewhere.slice(0, MOST_TASKS));
  const advice = adviceFor(division, progress);
  if (advice) return { ...advised(work, advice), elsewhere, requests: unlessEmpty(requests) };

  const toBuild = tasksToBuild(division, progress);
  const startable = toBuild.filter(({ task }) => !task.files?.some(isRequested));
  if (toBuild.length > 0 && startable.length === 0) return waitingForScope(work, stage, requests);
  const tasks = startable.slice(0, isMultiAgent(change, trust) ? MOST_TASKS : 1);

  const [question] = producedIn(stage, "spec") ? openQuestions(artifactValue(change, "spec")) : [];
  const asking = question !== undefined && isBlocking(question);
  const waiting = waitsForPerson(blockers);
  const shown = asking
    ? blockers.filter(({ rule }) => rule === "question-answered")
    : blockersToShow(blockers, tasks);
  const gates = waiting ? dueGates(work) : [];
  const rejections = standingRejections(work, gates);
  const comments = rejections.flatMap(
    ({ gate }) => standingRejection(change, gate, trust)?.comments ?? [],
  );
  const isUnassigned = division.own?.length === 0 && tasks.length > 1;
  const command = isUnassigned ? skill("check", blank("task")) : commandFor(change, shown, tasks);
  const isSpecifying = producedIn(stage, "spec") && !asking && !waiting;
  const read = [...(needsDebugging(work, stage) ? [DEBUGGING] : []), ...filesToRead(change, stage)];
  return {
    change: work.name,
    stage: stage.id,
    actor: asking || waiting ? "human" : "agent",
    summary: asking
      ? "Ask the user this one question, and record the reply as its answer."
      : summaryOf(change, stage, blockers.length + tasks.length === 0),
    blockers: shown.slice(0, MOST_BLOCKERS),
    more_blockers: shown.length > MOST_BLOCKERS ? shown.length - MOST_BLOCKERS : undefined,
    question,
    gates: unlessEmpty(gates),
    rejections: unlessEmpty(rejections),
    comments: unlessEmpty(comments),
    answers: unlessEmpty(answersToReflect(change, stage)),
    tasks: unlessEmpty(tasks.map(briefTask)),
    elsewhere,
    requests: unlessEmpty(requests),
    notices: isUnassigned ? [ONLY_YOUR_TASK] : unlessEmpty(noticesFor(work, stage, read)),
    read,
    write: (stage.artifacts ?? []).flatMap(({ file }) => change.artifacts[file]?.path ?? []),
    in_force: isSpecifying ? skill("spec", blank("path")) : undefined,
    command: work.aimed({ actor: "agent", command }).command ?? null,
    ...(waiting && handingOver(change, stage)),
  };
}

/** A review that is written needs no instructions for writing it, unless the code has changed under it. */
function handingOver(change: Change, stage: Stage): Partial<Next> {
  const review = producedIn(stage, "review") && artifactOfKind(change, "review");
  if (!review || isReworked(change, stage)) return {};
  return {
    summary:
      "Tell the user the outcome, the checks and each open finding. Give the command, and stop.",
    read: [review.path],
    write: [],
  };
}

function isReworked({ state }: Change, stage: Stage): boolean {
  const visits = state.journal.filter(
    (entry) => entry.event === "advance" && entry.stage === stage.id,
  );
  return visits.length > 1;
}

/** For whoever asks from outside. A driver itself uses `nextFor`. */
export async function nextFromOutside(work: Work): Promise<Next> {
  // A task's worktree has advice of its own.
  const ended = work.division.own ? undefined : await adviceIfEnded(work);
  if (ended) return { ...advised(work, ended), actor: "human" };
  const next = overEditedTasks(work) ?? nextFor(work);
  const advice = next.actor === "agent" ? adviceWhileDriven(work) : undefined;
  return advice ? advised(work, advice) : next;
}

function advised(work: Work, { summary, command }: Advice): Next {
  const aimed = work.aimed({ actor: "agent", command: command ?? undefined });
  return {
    change: work.name,
    stage: work.standing.stage.id,
    actor: "agent",
    summary,
    ...NO_WORK,
    command: aimed.command ?? null,
  };
}

function answersToReflect(change: Change, stage: Stage) {
  if (!producedIn(stage, "spec")) return [];
  return questionsOf(change).flatMap(({ id, answer }) => (answer ? { id, answer } : []));
}

/** A check has failed on the present code, and the project's kit has the prompt for that. */
function needsDebugging({ code, situation }: Work, stage: Stage): boolean {
  if (!stage.writes || !code || !situation.policy.files[DEBUGGING]) return false;
  return requiredProofs(situation, code.manifest).some(({ proof }) => proof.status === "failed");
}

function briefTask({ task: { id, title, files }, status }: TaskProgress) {
  return { id, title, files, failed: status === "failed" || undefined };
}

function waitingForScope(work: Work, stage: Stage, requests: string[]): Next {
  const { command = null } = work.aimed({ actor: "human", command: skill("approve", ...requests) });
  return {
    change: work.name,
    stage: stage.id,
    actor: "human",
    summary: "Every task that is left waits for more scope. Give the user the command, and stop.",
    ...NO_WORK,
    gates: requests,
    requests,
    command,
  };
}

function blockersToShow(blockers: Finding[], tasks: TaskProgress[]): Finding[] {
  if (waitsForPerson(blockers)) return blockers;
  const forAgent = blockers.filter(({ next }) => next.actor === "agent");
  // While tasks remain, the missing evidence goes without saying.
  return tasks.length > 0 ? forAgent.filter(({ rule }) => rule !== "evidence-passing") : forAgent;
}

function commandFor(change: Change, blockers: Finding[], [first]: TaskProgress[]): CommandLine {
  const repair = blockers.find(({ next }) => next.command)?.next.command;
  if (repair) return repair;
  if (!first) return ADVANCE;
  // The closing `check` proves a lone task too.
  return tasksOf(change).length === 1 ? skill("check") : skill("check", first.task.id);
}

function dueGates(work: Work): string[] {
  return pendingGates(work)
    .filter(({ due }) => due)
    .map(({ id }) => id);
}

function standingRejections({ change, session }: Work, due: string[]) {
  const justRejected = change.state.journal.at(-1)?.event === "reject";
  return Object.keys(change.gates).flatMap((gate) => {
    const reason = rejection(change, gate, session.trust);
    const isPutAgain = due.includes(gate) && !justRejected;
    return reason === undefined || isPutAgain ? [] : [{ gate, reason }];
  });
}

function summaryOf(change: Change, stage: Stage, isProven: boolean): string {
  if (stage.writes && isProven)
    return "The checks have passed. Move on if nothing is left to write.";
  const summary = stage.summary ?? `Finish ${stage.id}.`;
  const review = producedIn(stage, "review");
  if (!review || !isReworked(change, stage)) return summary;
  return `${summary} The code has been reworked: see that ${review.file} describes it as it is now, before you hand over.`;
}

function filesToRead(change: Change, stage: Stage): string[] {
  const guides = guidesFor(stage);
  const onlyWaits = stage.gates && !stage.artifacts;
  if (onlyWaits) return guides;

  const { workflow } = change;
  const artifacts = workflow.stages
    .slice(0, stageIndex(workflow, stage.id))
    .flatMap((earlier) => earlier.artifacts ?? [])
    .map(({ file }) => change.artifacts[file]);
  const hasFindingsToMend = stage.writes && artifactValue(change, "review")?.findings.length;
  if (hasFindingsToMend) artifacts.push(artifactOfKind(change, "review"));
  return [...guides, ...artifacts.flatMap((artifact) => (artifact?.digest ? [artifact.path] : []))];
}

/** The stage's prompt and contract. A prompt shows a built-in format by example, in fewer words than its schema. */
function guidesFor({ prompt, contract, artifacts = [] }: Stage): string[] {
  const schemas = artifacts.map((artifact) => {
    const builtIn = kindOf(artifact).schema;
    return artifact.schema ?? (!prompt && builtIn && `schemas/${builtIn}.schema.json`);
  });
  return [prompt, contract, ...schemas].flatMap((file) => (file ? [`${KIT}/${file}`] : []));
}
