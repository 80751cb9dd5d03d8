import { withRefsAsTheyAre } from "../../git/refs.ts";
import type { Reader } from "../../store/read/reader.ts";
import { type Grant, isResult } from "../../workflow/approval.ts";
import type { Change } from "../../workflow/change.ts";
import { skill, WHY } from "../../workflow/command-line.ts";
import { RESULT } from "../../workflow/definition.ts";
import { impossible, isRefusal, type Refusal } from "../../workflow/finding.ts";
import { rulingGate } from "../../workflow/policy.ts";
import type { Proven } from "../../workflow/proving/observations.ts";
import { scopeGateOf } from "../../workflow/scope.ts";
import { standingOf } from "../../workflow/standing.ts";
import type { EarlyChecks } from "../prove/early-checks.ts";
import { offeredBy } from "../prove/offered.ts";
import { trustNotices } from "../transaction/notices.ts";
import { oldVerifierFindings } from "../transaction/old-verifier.ts";
import {
  exclusively,
  openForWriting,
  openSession,
  type Session,
  withReader,
} from "../transaction/session.ts";
import { absorbTip } from "../work/absorb.ts";
import { isNamed } from "../work/choose-change.ts";
import { unseenAnswers } from "../work/earlier-versions.ts";
import { hasOwnEdit } from "../work/mended.ts";
import { moveForward } from "../work/move-forward.ts";
import { type Next, nextFor } from "../work/next.ts";
import { grantOf, hasGateWaiting, type PendingGate, pendingGates } from "../work/pending-gates.ts";
import { arrivingAt, gatesInWords } from "../work/subjects.ts";
import { Work } from "../work/work.ts";
import { describeGrant } from "./describe-gate.ts";
import { unlandedHistory } from "./describe-history.ts";
import { addOwnEvidence, offeredWithTasks } from "./own-edit.ts";
import type { Decision, Person } from "./person.ts";
import type { Rerun } from "./rerun.ts";
import { selectGates } from "./select-gates.ts";
import type { OfferedGate } from "./sequence.ts";
import { obtainApproval } from "./sequence.ts";
import { changedMeanwhile, type Signable } from "./sign-statement.ts";
import { tryKeyAhead } from "./signer.ts";

export interface ApproveRequest {
  change?: string;
  /** Empty for every gate that is due. */
  gates: Decision[];
  key?: string;
  /** Runs that the live inbox has started already. */
  early?: EarlyChecks;
}

export interface Approved {
  change: string;
  gates: Decision[];
  /** The signed commit. */
  commit: string;
  stage: string;
  next: Next;
}

const refused = "cannot approve";
const DECLINED = "declined";

/** The person said no, and nothing else went wrong. */
export const wasDeclined = ({ findings }: Refusal) =>
  findings.some(({ rule, about }) => rule === "action-possible" && about === DECLINED);

export function approve(
  cwd: string,
  request: ApproveRequest,
  person: Person,
): Promise<Approved | Refusal> {
  return withReader(cwd, "fresh", async (reader) => {
    const { repo } = reader;
    const now = new Date().toISOString();
    // A failure shows when the change is opened.
    if (person.callAhead) callAhead(reader, request, person).catch(() => {});
    const open = async () => {
      const session = await openForWriting(reader, false);
      return {
        tried: tryKeyAhead(repo, session.trust.current, person, request.key),
        opened: await openAtGate(session, request.change, now, "supposed"),
      };
    };
    const { opened, tried } = await exclusively(repo, () => withRefsAsTheyAre(repo, open));
    if (isRefusal(opened)) return opened;
    const { work, hasEdit } = opened;
    const unreadable = await oldVerifierFindings(reader, work.session.head);
    if (unreadable.length > 0) return { refused, findings: unreadable };
    const due = selectGates(work, request.gates, refused);
    if (isRefusal(due)) return due;
    readAhead(work, due);

    const { trust } = work.session;
    const declined = impossible(
      "nothing was approved",
      "You accepted no gate.",
      work.aimed({
        actor: "human",
        repair: "To tell the agent why",
        command: skill("reject", "-m", WHY),
      }),
      DECLINED,
    );
    const { key, early } = request;
    const offered = hasEdit ? offeredWithTasks(work) : offeredBy(work);
    const rerun = due.some(({ id }) => id === RESULT)
      ? new (await import("./rerun.ts")).Rerun({
          work,
          offered,
          person,
          refused,
          declined,
          key,
          early,
        })
      : undefined;
    const forResult = (gates: { gate: string }[]) =>
      gates.some(({ gate }) => gate === RESULT) ? rerun : undefined;
    const obtain = (gates: OfferedGate[]) =>
      obtainApproval(repo, person, {
        refused,
        declined,
        title: `${work.name} (${work.change.state.workflow})`,
        notices: trustNotices(trust),
        policy: trust.current,
        change: work.change.id,
        gates,
        everyGate: request.gates.length > 0,
        key,
        tried,
        beforeScreen: rerun && (async (grants) => forResult(grants)?.beforeScreen()),
        afterScreen: async (decisions) => forResult(decisions)?.afterScreen(),
        prepare(decisions) {
          const proof = forResult(decisions)?.shown;
          return prepare(
            reader,
            work.change.id,
            { now, decisions, shown: gates.map(({ grant }) => grant), proof, hasEdit },
            person,
          );
        },
      });
    rerun?.start();
    const approved = await Promise.all(due.map((gate) => offer(work, gate, request.gates, rerun)))
      .then(obtain)
      .finally(() => rerun?.close());
    if (isRefusal(approved)) return approved;

    const after = approved.signed.work;
    return {
      change: work.name,
      gates: approved.decisions,
      commit: approved.commit,
      stage: after.standing.stage.id,
      next: nextFor(after),
    };
  });
}

/**
 * The change with its artifacts as they are on disk, moved as far as it goes without a signature.
 * After a person's own edit, `runs` are its evidence.
 */
async function openAtGate(
  session: Session,
  name: string | undefined,
  now: string,
  runs: Proven | "supposed" | undefined,
): Promise<{ work: Work; hasEdit: boolean } | Refusal> {
  const work = await Work.choose(
    session,
    { name, fits: hasGateWaiting(session.trust), refused },
    { now },
  );
  if (isRefusal(work)) return work;
  const toTheGate = () =>
    moveForward(work, (stage) => !stage.gates?.some(({ id }) => id === RESULT));
  await toTheGate();
  const hasEdit = runs !== undefined && hasOwnEdit(work);
  if (hasEdit) {
    await addOwnEvidence(work, now, runs === "supposed" ? undefined : runs);
    await toTheGate();
  }
  return { work, hasEdit };
}

/** Code takes a while to read. So the person is called as soon as the records alone show that they are waited for. */
async function callAhead(reader: Reader, request: ApproveRequest, person: Person): Promise<void> {
  const session = await openSession(reader);
  const { view, trust } = session;
  const isMeant = (change: Change) =>
    (request.change === undefined || isNamed(change, request.change)) &&
    request.gates.every(({ gate }) => gate in change.gates);
  const [change, another] = (await reader.openChanges(view, trust)).filter(isMeant);
  if (!change || another) return;
  const { stage, blockers } = standingOf({ change, trust, policy: trust.current });
  if (!stage.gates || blockers.some(({ next }) => next.actor === "agent")) return;
  person.callAhead?.();
  if (stage.gates.some(({ id }) => id === RESULT)) await unlandedHistory(session);
}

/** Asked now, git answers while the checks are tried. A failure shows when the screen needs the answer. */
function readAhead({ session, change, unlanded }: Work, due: PendingGate[]): void {
  unseenAnswers(session, change, unlanded?.start).catch(() => {});
  if (due.some(({ id }) => id === RESULT)) unlandedHistory(session).catch(() => {});
}

async function offer(
  work: Work,
  gate: PendingGate,
  named: Decision[],
  rerun: Rerun | undefined,
): Promise<OfferedGate> {
  const { id, question = `Approve ${id}?`, rank, choices, choice, missing } = gate;
  const grant = await grantOf(work, gate, choice);
  const chosen = named.some((one) => one.gate === id && one.choice);
  return {
    grant,
    follows: rulingGate(id, scopeGateOf(work.change)),
    missing,
    question,
    rank,
    choices: chosen ? undefined : choices,
    choice,
    describe: async (ahead) =>
      describeGrant(work, grant, id === RESULT && !ahead ? await rerun?.sections() : undefined),
  };
}

interface Accepted {
  now: string;
  decisions: Decision[];
  shown: Grant[];
  /** What they were shown of the checks, if they accepted the result. */
  proof: Proven | undefined;
  /** Their runs were made to be the evidence for an edit of their own. */
  hasEdit: boolean;
}

/** Reads the change again, and puts its artifacts in a draft for the signature to follow. */
async function prepare(
  reader: Reader,
  id: string,
  { now, decisions, shown, proof, hasEdit }: Accepted,
  person: Person,
): Promise<(Signable & { work: Work }) | Refusal> {
  const opened = await withRefsAsTheyAre(reader.repo, async () =>
    openAtGate(await openForWriting(reader), id, now, hasEdit ? proof : undefined),
  );
  if (isRefusal(opened)) return opened;
  const { work } = opened;
  const pending = pendingGates(work).filter((gate) =>
    decisions.some((one) => one.gate === gate.id),
  );
  const grants = await Promise.all(
    pending.map((gate) =>
      grantOf(work, gate, decisions.find((one) => one.gate === gate.id)?.choice),
    ),
  );
  if (grants.length < decisions.length) {
    const present = shown.map(({ gate }) => grantOf(work, { id: gate }, undefined));
    return changedMeanwhile(refused, person, shown, await Promise.all(present));
  }

  const { change, draft, session, name } = work;
  await work.commit(arrivingAt(work.standing.stage));
  const findings = await draft.judge();
  if (findings.length > 0) return { refused, findings };
  await absorbTip(session, draft, change);
  const { length } = change.state.journal;
  const furthest = Math.max(...pending.map(({ rank }) => (rank < Infinity ? rank : -1)));
  return {
    work,
    draft,
    folder: change.folder,
    title: `${name}: approve ${gatesInWords(pending.map((gate) => gate.id))}`,
    endsInBookkeeping: true,
    statement: {
      repository: session.trust.root,
      change: id,
      policy: session.trust.current.id,
      journal: { length, digest: change.journalDigests[length] ?? "" },
      gates: grants.map((grant) => (isResult(grant) ? { ...grant, proof } : grant)),
    },
    async finish() {
      const from = work.standing.stage.id;
      work.resumeClock();
      await work.reload();
      await moveForward(work, (stage, index) => index <= furthest || Boolean(stage.gates?.length));
      const { stage } = work.standing;
      return `${name}: ${stage.id === from ? "keep the signature" : arrivingAt(stage)}`;
    },
  };
}
