import { readUnlanded } from "../../store/history/unlanded.ts";
import { isBlocking, openQuestions, type Question } from "../../workflow/artifacts.ts";
import { artifactOfKind, artifactValue, isChange } from "../../workflow/change.ts";
import type { CommandLine } from "../../workflow/command-line.ts";
import { blank, skill } from "../../workflow/command-line.ts";
import type { Stage } from "../../workflow/definition.ts";
import { taskProgress } from "../../workflow/evidence.ts";
import { type Finding, isRefusal, type NextStep, type Refusal } from "../../workflow/finding.ts";
import { rejection } from "../../workflow/gates.ts";
import { kindOf } from "../../workflow/kinds/registry.ts";
import { KIT } from "../../workflow/paths.ts";
import { isMultiAgent } from "../../workflow/proofs/plan-valid.ts";
import { ADVANCE } from "../../workflow/proofs/proof.ts";
import { pendingRequests, requestedScope } from "../../workflow/scope.ts";
import { standingOf } from "../../workflow/standing.ts";
import { reading, type Session } from "../transaction/session.ts";
import { activeRecords, finishedChange, isNamed } from "./choose-change.ts";
import { pendingGates } from "./pending-gates.ts";
import { Work } from "./work.ts";

const MOST_BLOCKERS = 5;
const MOST_TASKS = 8;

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
  /** Tasks that can start now; several only under multi-agent. */
  tasks?: { id: string; title?: string; files?: string[]; failed?: boolean }[];
  /** Requests for more scope that wait for a person while other work goes on. */
  requests?: string[];
  read: string[];
  write: string[];
  command: CommandLine | null;
}

const NOTHING_OPEN: Next = {
  change: null,
  stage: null,
  actor: "agent",
  summary: "No change is open. Open one before editing code; add --workflow quick for a small fix.",
  blockers: [],
  read: [],
  write: [],
  command: skill("start", blank("name")),
};

export function next(cwd: string, name?: string): Promise<Next | Refusal> {
  return reading(cwd, async (session) => {
    const { trust, view } = session;
    if (
      name === undefined &&
      view.changes.size === 0 &&
      (await activeRecords(session)).length === 0
    )
      return nothingOpen(session);
    const finished =
      name !== undefined &&
      !(await activeRecords(session)).some((record) => isNamed(record, name)) &&
      (await finishedChange(session, name));
    const record = finished && (await session.reader.record(view, finished.folder, trust));
    if (record && isChange(record))
      return completed(record.state.name, record.workflow.stages.at(-1) as Stage);
    const work = await Work.choose(
      session,
      {
        name,
        refused: "cannot tell what is next",
        fits: (change) =>
          !waitsForPerson(standingOf({ change, trust, policy: trust.current }).blockers),
      },
      { readOnly: true },
    );
    if (isRefusal(work)) return work;
    const found = nextFor(work);
    const operation = await session.repo.operationInProgress();
    if (!operation) return found;
    const summary = `A git ${operation} is in progress. Resolve any conflict and finish it, then ask again.`;
    return {
      change: found.change,
      stage: found.stage,
      actor: "agent",
      summary,
      blockers: [],
      read: [],
      write: [],
      command: skill("next"),
    };
  });
}

async function nothingOpen({ reader, head, trust }: Session): Promise<Next> {
  const finished = (await readUnlanded(reader, head, trust)).manifests.at(-1)?.name;
  return finished
    ? { ...NOTHING_OPEN, summary: `${finished} is approved and archived. ${NOTHING_OPEN.summary}` }
    : NOTHING_OPEN;
}

function completed(change: string, { id, summary = "The change is complete." }: Stage): Next {
  return {
    change,
    stage: id,
    actor: "human",
    summary,
    blockers: [],
    read: [],
    write: [],
    command: skill("verify"),
  };
}

/** True only once the agent has done its part. */
const waitsForPerson = (blockers: Finding[]) =>
  blockers.length > 0 && blockers.every(({ next }) => next.actor === "human");

export function nextFor(work: Work): Next {
  const { change, code, session } = work;
  const { stage, blockers: all } = work.standing;
  const base = { change: work.name, stage: stage.id };
  if (stage.end) return completed(work.name, stage);

  const [question] = stage.artifacts?.some(({ kind }) => kind === "spec")
    ? openQuestions(artifactValue(change, "spec"))
    : [];
  const asking = question !== undefined && isBlocking(question);
  const requests = pendingRequests(change, session.trust);
  const isRequested = requestedScope(change, session.trust);
  const undone =
    stage.writes && code
      ? taskProgress(change, code.manifest).filter(
          ({ status }) => status === "ready" || status === "failed",
        )
      : [];
  const startable = undone.filter(({ task }) => !task.files?.some(isRequested));
  if (undone.length > 0 && startable.length === 0) {
    const summary =
      "Every task that is left waits for more scope. Give the user the command, and stop.";
    const { command = null } = work.aimed({
      actor: "human",
      command: skill("approve", ...requests),
    });
    return {
      ...base,
      actor: "human",
      summary,
      blockers: [],
      gates: requests,
      requests,
      read: [],
      write: [],
      command,
    };
  }
  const tasks = startable.slice(0, isMultiAgent(change, session.trust) ? MOST_TASKS : 1);
  // While tasks remain, the missing evidence goes without saying.
  const shown = all.filter(({ rule, next }) =>
    asking
      ? rule === "question-answered"
      : waitsForPerson(all) ||
        (next.actor === "agent" && !(tasks.length > 0 && rule === "evidence-passing")),
  );
  const human = asking || waitsForPerson(all);
  const [task] = tasks;
  const command =
    shown.find(({ next }) => next.command)?.next.command ??
    (task ? skill("check", task.task.id) : ADVANCE);
  const due = waitsForPerson(all)
    ? pendingGates(work).flatMap(({ id, due }) => (due ? [id] : []))
    : [];
  const rejections = Object.keys(change.gates).flatMap((gate) => {
    const reason = rejection(change, gate, session.trust);
    return reason === undefined ||
      (due.includes(gate) && change.state.journal.at(-1)?.event !== "reject")
      ? []
      : [{ gate, reason }];
  });
  const some = <T>(list: T[]) => (list.length > 0 ? list : undefined);
  return {
    ...base,
    actor: human ? "human" : "agent",
    summary: asking
      ? "Ask the user this one question, and record the reply as its answer."
      : summaryOf(work, stage),
    blockers: shown.slice(0, MOST_BLOCKERS),
    more_blockers: shown.length > MOST_BLOCKERS ? shown.length - MOST_BLOCKERS : undefined,
    question,
    gates: some(due),
    rejections: some(rejections),
    tasks: some(
      tasks.map(({ task: { id, title, files }, status }) => ({
        id,
        title,
        files,
        failed: status === "failed" || undefined,
      })),
    ),
    requests: some(requests),
    read: filesToRead(work, stage),
    write: (stage.artifacts ?? []).flatMap(({ file }) => change.artifacts[file]?.path ?? []),
    command: work.aimed({ actor: "agent", command }).command ?? null,
  };
}

function summaryOf({ change }: Work, stage: Stage): string {
  const summary = stage.summary ?? `Finish ${stage.id}.`;
  const review = stage.artifacts?.find(({ kind }) => kind === "review");
  const visits = change.state.journal.filter(
    (entry) => entry.event === "advance" && entry.stage === stage.id,
  );
  return review && visits.length > 1
    ? `${summary} The code has been reworked: see that ${review.file} describes it as it is now, before you hand over.`
    : summary;
}

function filesToRead({ change }: Work, stage: Stage): string[] {
  const schemas = (stage.artifacts ?? []).map((artifact) => {
    const builtIn = kindOf(artifact).schema;
    return artifact.schema ?? (builtIn && `schemas/${builtIn}.schema.json`);
  });
  const guides = [stage.prompt, stage.contract, ...schemas].flatMap((file) =>
    file ? [`${KIT}/${file}`] : [],
  );
  if (stage.gates && !stage.artifacts) return guides;
  const { stages } = change.workflow;
  const earlier = stages
    .slice(
      0,
      stages.findIndex(({ id }) => id === stage.id),
    )
    .flatMap(({ artifacts = [] }) => artifacts);
  const review =
    stage.writes && artifactValue(change, "review")?.findings.length
      ? [artifactOfKind(change, "review")]
      : [];
  return [
    ...guides,
    ...[...earlier.map(({ file }) => change.artifacts[file]), ...review].flatMap((artifact) =>
      artifact?.digest ? [artifact.path] : [],
    ),
  ];
}
