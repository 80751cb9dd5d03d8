import { UsageError } from "../../errors.ts";
import { groupBy } from "../../group-by.ts";
import type { Change } from "../../workflow/change.ts";
import { blank, skill, WHY } from "../../workflow/command-line.ts";
import {
  gateStageIndex,
  gatesFrom,
  RESULT,
  type Stage,
  splitSubject,
  type Workflow,
} from "../../workflow/definition.ts";
import { impossible, isRefusal, type Refusal } from "../../workflow/finding.ts";
import { liveApprovals } from "../../workflow/gates.ts";
import type { JournalEntry } from "../../workflow/journal.ts";
import { ARCHIVE, isUnder } from "../../workflow/paths.ts";
import { type Point, rejectionsIn, standingRejection } from "../../workflow/trace/comments.ts";
import { gateOfRequirement } from "../../workflow/trace/requirements.ts";
import { writing } from "../transaction/session.ts";
import { hasOwnEdit } from "../work/mended.ts";
import { moveForward } from "../work/move-forward.ts";
import { hasGateWaiting, pendingGates } from "../work/pending-gates.ts";
import { digestOfEdits } from "../work/read-code.ts";
import { gatesInWords } from "../work/subjects.ts";
import { type Content, changedSinceShown, whatChanged } from "../work/what-changed.ts";
import { Work } from "../work/work.ts";
import type { Moved } from "./advance.ts";
import { goBack } from "./go-back.ts";
import { tieComment } from "./tie-comment.ts";

/** Every command reads the journal, so it must stay small. */
const MOST_FILES_NOTED = 1000;

export interface RejectRequest {
  change?: string;
  gate?: string;
  /** With no `gate`, those that were turned down together. Each gets the comments that are on it. */
  among?: string[];
  comments: string[];
  /** The gates as a screen had them. What has changed since must not be recorded as seen. */
  shown?: { gate: string; content?: Content }[];
}

export interface Rejected extends Moved {
  gate: string;
  /** A result had been signed, and no longer counts. */
  withdrawn?: true;
  /** For each comment that names a place which does not exist. */
  notices?: string[];
}

const refused = "cannot reject";

export function reject(cwd: string, request: RejectRequest): Promise<Rejected | Refusal> {
  return writing(cwd, async (session) => {
    const work = await Work.choose(session, {
      name: request.change,
      refused,
      fits: hasGateWaiting(session.trust),
      evenFinished: true,
    });
    if (isRefusal(work)) return work;
    // As approve does, so that both speak of the same gates.
    const named = request.gate ?? request.among?.[0];
    const isRequest = named !== undefined && Object.hasOwn(work.change.requests, named);
    if (isRequest && isUnder(work.committed.folder, ARCHIVE)) return hasLapsed(work, named);
    if (!isRequest)
      await moveForward(work, (stage) => !stage.gates?.some(({ id }) => id === RESULT));
    const unseen = changedSince(work, request.shown);
    if (unseen.length > 0)
      return changedSinceShown(refused, skill("approve", "--change", work.name), unseen);

    const tied = await Promise.all(request.comments.map((text) => tieComment(work, text)));
    const comments = tied.map(({ point }) => point);
    const gate = leadingGate(work, request, comments);
    if (gate === undefined) return notWaiting(work, "No gate is waiting");
    // Until the agent offers a rejected gate again, the person can only add to their comments.
    if (!isWaiting(work, gate) && !gatesSentBack(work).includes(gate))
      return notWaiting(work, `Gate ${gate} is not waiting`);

    const byGate = commentsByGate(work, gate, comments, request.among);
    const entries = await Promise.all(
      [...byGate].map(([id, points]) => entryFor(work, id, points)),
    );
    const signed = liveApprovals(work.committed, RESULT, session.trust.root);
    const withdraws = entries.some(({ voids }) => voids.includes(RESULT)) && signed.length > 0;
    const what = `turn down ${gatesInWords([...byGate.keys()])}`;
    const moved = await goBack(work, refused, entries, what);
    if (isRefusal(moved)) return moved;
    const notices = tied.flatMap(({ notice }) => notice ?? []);
    return {
      ...moved,
      gate: byGate.has(gate) ? gate : (entries.at(-1)?.gate ?? gate),
      withdrawn: withdraws || undefined,
      notices: notices.length > 0 ? notices : undefined,
    };
  });
}

/** Questions are left out, since signing one gate settles those of the others. */
function changedSince({ change, code }: Work, shown: RejectRequest["shown"] = []): string[] {
  const then = shown.map(({ content }) => ({ ...content, questions: undefined }));
  const now = shown.map(({ gate }) => ({
    subjects: change.gates[gate]?.subjects,
    manifest: gate === RESULT ? code?.manifest : undefined,
  }));
  return whatChanged(then, now);
}

/** The gate that takes every comment which is on no other. */
function leadingGate(work: Work, { gate: named, among }: RejectRequest, comments: Point[]) {
  const { change, standing } = work;
  const onRequirement = comments.find(({ requirement }) => requirement);
  const gate =
    named ??
    (onRequirement && gateOfComment(work, onRequirement, among)) ??
    among?.[0] ??
    pendingGates(work)[0]?.id ??
    (hasOwnEdit(work) ? RESULT : undefined) ??
    standing.stage.gates?.[0]?.id ??
    gatesSentBack(work).at(-1);
  if (gate === undefined || Object.hasOwn(change.gates, gate)) return gate;
  throw new UsageError(
    `${work.name} has no gate "${gate}". It has: ${Object.keys(change.gates).join(", ")}.`,
  );
}

function isWaiting(work: Work, gate: string): boolean {
  const isReached = gateStageIndex(work.change.workflow, gate) <= work.standing.index;
  const isMended = gate === RESULT && hasOwnEdit(work);
  return isReached || isMended || pendingGates(work).some(({ id }) => id === gate);
}

/** A later stage's gate goes back with the leading one, and needs no entry. Requests come first, as they move nothing. */
function commentsByGate(work: Work, leading: string, comments: Point[], among?: string[]) {
  const stageOf = (gate: string) => gateStageIndex(work.change.workflow, gate);
  const gateOf = (point: Point) => {
    const gate = among && gateOfComment(work, point, among);
    return gate && [stageOf(leading), -1].includes(stageOf(gate)) ? gate : leading;
  };
  return new Map([...groupBy(comments, gateOf)].toSorted(([a], [b]) => stageOf(a) - stageOf(b)));
}

async function entryFor(work: Work, gate: string, comments: Point[]) {
  const { change, standing } = work;
  const { workflow } = change;
  const index = gateStageIndex(workflow, gate);
  // A request for scope belongs to no stage, so turning it down moves nothing.
  const isRequest = index < 0;
  const back = isRequest ? standing.index : Math.min(standing.index, authorOf(workflow, gate));
  const following = isRequest ? [] : gatesFrom(workflow, index + 1);
  return {
    event: "reject" as const,
    stage: (workflow.stages[back] as Stage).id,
    gate,
    voids: [gate, ...following.map(({ id }) => id)],
    reason: comments.map(({ text }) => text).join("\n"),
    comments,
    seen: isWaiting(work, gate) ? await seenAt(work, gate) : undefined,
  };
}

/** The workflow's gates that stand rejected, the latest last. */
function gatesSentBack({ change, session }: Work): string[] {
  return rejectionsIn(change.state)
    .map(({ gate }) => gate)
    .filter((gate) => !change.requests[gate] && standingRejection(change, gate, session.trust));
}

/** The gate that a comment names at its start, or whose category has the requirement that it is on. */
function gateOfComment(
  { change, standing }: Work,
  point: Point,
  among?: string[],
): string | undefined {
  const gates = (standing.stage.gates ?? []).filter((gate) => among?.includes(gate.id) ?? true);
  if (point.requirement) return gateOfRequirement(change, point.requirement, gates);
  return among?.find((gate) => point.text.startsWith(`${gate}:`));
}

/** One screen shows all of a stage's gates, so whoever rejects one has seen the others. */
function siblingDigests(
  { workflow, gates }: Change,
  gate: string,
): Record<string, string> | undefined {
  const ids = workflow.stages[gateStageIndex(workflow, gate)]?.gates?.map(({ id }) => id) ?? [];
  const siblings = Object.entries(gates).filter(([id]) => id !== gate && ids.includes(id));
  if (siblings.length === 0) return undefined;
  return Object.fromEntries(siblings.map(([id, { digest }]) => [id, digest]));
}

/** What the next screen is compared with. */
async function seenAt(
  { change, code, session }: Work,
  gate: string,
): Promise<JournalEntry["seen"]> {
  const digest = change.gates[gate]?.digest ?? "";
  const siblings = siblingDigests(change, gate);
  if (gate !== RESULT || !code) return { digest, siblings };
  const edits = await digestOfEdits(session, code.manifest);
  if (code.manifest.length > MOST_FILES_NOTED) return { digest, siblings, edits };
  const manifest = code.manifest.map(({ path, old, new: entry }) => ({ path, old, new: entry }));
  return { digest, siblings, edits, manifest };
}

/** To journal a rejection would open the change again, and void its signed result. */
function hasLapsed({ name }: Work, request: string): Refusal {
  return impossible(
    refused,
    `${name} is finished, so its request ${request} has lapsed ungranted.`,
    {
      actor: "human",
      repair: "Nothing more is needed. To take back its result",
      command: skill("reject", RESULT, "--change", name, "-m", WHY),
    },
  );
}

function notWaiting(work: Work, what: string): Refusal {
  return impossible(refused, `${what}; ${work.name} is in ${work.standing.stage.id}.`, {
    actor: "human",
    repair: "To send it back to an earlier stage",
    command: skill("reopen", blank("stage")),
  });
}

/** The index of the stage where the agent can mend what a gate approves. */
function authorOf(workflow: Workflow, gate: string): number {
  if (gate === RESULT) return workflow.stages.findLastIndex((stage) => stage.writes);
  const subjects = gatesFrom(workflow).find(({ id }) => id === gate)?.subjects ?? [];
  const files = subjects.map((subject) => splitSubject(subject).file);
  const author = workflow.stages.findIndex(({ artifacts }) =>
    artifacts?.some(({ file }) => files.includes(file)),
  );
  return author < 0 ? gateStageIndex(workflow, gate) : author;
}
