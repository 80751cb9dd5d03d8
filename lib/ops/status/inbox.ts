import { existsSync } from "node:fs";
import { join } from "node:path";
import { errorMessage } from "../../errors.ts";
import type { Worktree } from "../../git/worktrees.ts";
import { listWorktrees } from "../../git/worktrees.ts";
import { readUnlanded } from "../../store/history/unlanded.ts";
import { isVouch } from "../../workflow/approval.ts";
import { isBlocking, type Question } from "../../workflow/artifacts.ts";
import { isChange } from "../../workflow/change.ts";
import { RESULT } from "../../workflow/definition.ts";
import { describeLacking } from "../../workflow/signers/describe.ts";
import { isAnyOneSigner, type Lacking } from "../../workflow/signers/missing.ts";
import { openSession, reading, type Session, withReader } from "../transaction/session.ts";
import { missingFromVouch, waitingVouch } from "../vouch/waiting.ts";
import { activeRecords } from "../work/choose-change.ts";
import { targetThatEnded } from "../work/ended-elsewhere.ts";
import { isMendedAtGate } from "../work/mended.ts";
import { type Next, nextFor } from "../work/next.ts";
import { type PendingGate, pendingGates } from "../work/pending-gates.ts";
import { missingFromEdit, signersOf, standingPolicy } from "../work/standing-policy.ts";
import { Work } from "../work/work.ts";

/** Whose signatures a decision needs. Both are absent where any one signer will do. */
interface Needs {
  missing?: string;
  /** The same as data, for the page to put in its own language. */
  lacking?: Lacking[];
}

/** An open change, and what a person owes it. */
export interface Waiting extends Needs {
  id: string;
  name: string;
  /** The gates to decide. While the agent still has work, only its requests for scope. */
  gates: string[];
  /** The question that holds it up. */
  question?: Question;
  next: Next;
}

export async function waitingChanges(session: Session): Promise<Waiting[]> {
  const changes = (await activeRecords(session)).filter(isChange);
  return Promise.all(
    changes.map(async (change) => {
      const work = await Work.open(session, change, { readOnly: true });
      const next = nextFor(work);
      const stopped =
        next.actor === "human" && next.blockers.some(({ rule }) => rule === "gate-approved");
      const gates = pendingGates(work).filter(
        ({ due, rank }) => due && (stopped || rank === Infinity),
      );
      const ids = [...(isMendedAtGate(work) ? [RESULT] : []), ...gates.map(({ id }) => id)];
      const question = next.question && isBlocking(next.question) ? next.question : undefined;
      return {
        id: change.id,
        name: work.name,
        gates: ids,
        ...whoseAt(gates),
        question,
        next,
      };
    }),
  );
}

function whoseAt(gates: readonly PendingGate[]): Needs {
  const particular = gates.filter(({ missing }) => !isAnyOneSigner(missing));
  return needs(
    particular.map(({ id, missing }) => ({ gate: gates.length > 1 ? id : undefined, missing })),
  );
}

function needs(all: Lacking[]): Needs {
  const lacking = all.filter(({ missing }) => missing.length > 0);
  return lacking.length > 0 ? { missing: describeLacking(lacking), lacking } : {};
}

type Decision = Needs &
  (
    | { kind: "gates"; change: string; gates: string[]; blocking: boolean }
    | { kind: "question"; change: string; question: string; asked: Question }
    | { kind: "policy" }
    | { kind: "vouch"; message: string }
  );

export type InboxItem = Worktree & Decision;

export interface Inbox {
  items: InboxItem[];
  worktrees: Worktree[];
  /** Worktrees that could not be read, so that an empty list is never mistaken for "nothing waits". */
  problems: (Worktree & { error: string })[];
}

/** What waits for a person in every worktree. It runs none of the repository's commands, and writes nothing. */
export async function readInbox(cwd: string): Promise<Inbox> {
  const worktrees = await withReader(cwd, "cached", ({ repo }) => listWorktrees(repo));
  const inbox: Inbox = { items: [], worktrees, problems: [] };
  for (const place of worktrees) {
    try {
      inbox.items.push(...(await reading(place.worktree, (session) => itemsIn(session, place))));
    } catch (error) {
      // A branch from before git-skill has nothing to decide.
      if (existsSync(join(place.worktree, ".skill")))
        inbox.problems.push({ ...place, error: errorMessage(error) });
    }
  }
  if (
    inbox.items.length === 0 &&
    !worktrees.some(({ worktree }) => existsSync(join(worktree, ".skill")))
  )
    await withReader(cwd, "cached", openSession);
  return inbox;
}

async function itemsIn(session: Session, place: Worktree): Promise<InboxItem[]> {
  const changes = (await notEndedOnTarget(session, await waitingChanges(session))).flatMap(
    ({ name: change, gates, missing, lacking, question, next }): Decision[] => {
      const blocking = next.actor === "human";
      if (gates.length > 0) return [{ kind: "gates", change, gates, blocking, missing, lacking }];
      return question
        ? [{ kind: "question", change, question: question.question, asked: question }]
        : [];
    },
  );
  const decisions = [...changes, ...(await policyEditIn(session)), ...(await vouchIn(session))];
  return decisions.map((decision) => ({ ...decision, ...place }));
}

async function notEndedOnTarget(session: Session, changes: Waiting[]): Promise<Waiting[]> {
  const asking = changes.filter(({ gates, question }) => gates.length > 0 || question);
  const ended = await Promise.all(asking.map(({ id }) => targetThatEnded(session, id)));
  return asking.filter((_, at) => !ended[at]);
}

async function policyEditIn(session: Session): Promise<Decision[]> {
  const { latest, policies, root } = session.trust;
  if (latest.every((id) => policies[id])) return [];
  const { current, pending } = await standingPolicy(session);
  if (pending[0] && (await targetThatEnded(session, pending[0].id))) return [];
  const people = signersOf(pending[0], current, root);
  return [{ kind: "policy", ...needs([{ missing: missingFromEdit(current, people) }]) }];
}

async function vouchIn(session: Session): Promise<Decision[]> {
  const { reader, head, trust } = session;
  const { grant, people = [] } = waitingVouch(await readUnlanded(reader, head, trust)) ?? {};
  if (!grant || !isVouch(grant)) return [];
  const { isOvertaken } = await import("../vouch/overtaken.ts");
  if (await isOvertaken(session, grant)) return [];
  const missing = missingFromVouch(grant, trust.current, people);
  return [{ kind: "vouch", message: grant.message ?? "", ...needs([{ missing }]) }];
}
