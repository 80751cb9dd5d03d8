import type { Reader } from "../../store/read/reader.ts";
import type { Grant } from "../../workflow/approval.ts";
import { isResult } from "../../workflow/approval.ts";
import { checkDetails } from "../../workflow/artifacts.ts";
import { skill, WHY } from "../../workflow/command-line.ts";
import { RESULT } from "../../workflow/definition.ts";
import { type Finding, impossible, isRefusal, type Refusal } from "../../workflow/finding.ts";
import { rulingGate } from "../../workflow/policy.ts";
import { scopeGateOf } from "../../workflow/scope.ts";
import { subject } from "../transaction/draft.ts";
import { trustNotices } from "../transaction/notices.ts";
import { failedRuns, runOnCommittedCode } from "../transaction/run-checks.ts";
import { exclusively, openForWriting, withReader } from "../transaction/session.ts";
import { moveForward } from "../work/move-forward.ts";
import { type Next, nextFor } from "../work/next.ts";
import { grantOf, hasGateWaiting, type PendingGate, pendingGates } from "../work/pending-gates.ts";
import { Work } from "../work/work.ts";
import { describeGrant } from "./describe-gate.ts";
import type { Decision, Person } from "./person.ts";
import { selectGates } from "./select-gates.ts";
import type { OfferedGate } from "./sequence.ts";
import { obtainApproval } from "./sequence.ts";
import { changedMeanwhile, type Signable } from "./sign-statement.ts";

export interface ApproveRequest {
  change?: string;
  /** Empty for every gate that is due. */
  gates: Decision[];
  key?: string;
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

export function approve(
  cwd: string,
  request: ApproveRequest,
  person: Person,
): Promise<Approved | Refusal> {
  return withReader(cwd, "fresh", async (reader) => {
    const { repo } = reader;
    const now = new Date().toISOString();
    const work = await exclusively(repo, () => openAtGate(reader, request.change, now));
    if (isRefusal(work)) return work;
    const due = selectGates(work, request.gates, refused);
    if (isRefusal(due)) return due;

    const { trust } = work.session;
    const approved = await obtainApproval(repo, person, {
      refused,
      declined: impossible(
        "nothing was approved",
        "You accepted no gate.",
        work.aimed({
          actor: "human",
          repair: "To tell the agent why",
          command: skill("reject", "-m", WHY),
        }),
      ),
      title: `${work.name} (${work.change.state.workflow})`,
      notices: trustNotices(trust),
      policy: trust.current,
      gates: await Promise.all(due.map((gate) => offer(work, gate, request.gates))),
      everyGate: request.gates.length > 0,
      key: request.key,
      async beforeScreen(grants) {
        const findings = await rerunChecks(work, grants, person);
        return findings.length > 0 ? { refused, findings, note: "Nothing was signed." } : undefined;
      },
      prepare: (decisions) => prepare(reader, work.change.id, now, decisions, person),
    });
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

/** The change with its artifacts as they are on disk, moved as far as it goes without a signature. */
async function openAtGate(
  reader: Reader,
  name: string | undefined,
  now: string,
): Promise<Work | Refusal> {
  const session = await openForWriting(reader);
  const work = await Work.choose(
    session,
    { name, fits: hasGateWaiting(session.trust), refused },
    { now },
  );
  if (!isRefusal(work))
    await moveForward(work, (stage) => !stage.gates?.some(({ id }) => id === RESULT));
  return work;
}

/** An agent can write evidence by hand, so the approved checks run again before the key is unlocked. */
async function rerunChecks(work: Work, grants: Grant[], person: Person): Promise<Finding[]> {
  const { repo, trust } = work.session;
  const result = grants.find(isResult);
  if (!result || trust.current.settings.rerun === "ci") return [];
  const { runs, findings } = await runOnCommittedCode(
    repo,
    (result.checks ?? []).map(checkDetails),
    trust.current.settings,
    person.checks,
  );
  const sendBack = work.aimed({
    actor: "human",
    repair: "The evidence says otherwise. Send it back",
    command: skill("reject", "result", "-m", "The checks fail"),
  });
  const setAside = {
    actor: "human",
    repair: "Commit them, or set them aside with git stash -u, then run",
    command: person.command,
  } as const;
  return [
    ...findings.map((finding) => ({ ...finding, next: setAside })),
    ...failedRuns(runs, sendBack),
  ];
}

async function offer(work: Work, gate: PendingGate, named: Decision[]): Promise<OfferedGate> {
  const { id, question = `Approve ${id}?`, rank, choices, choice, people } = gate;
  const grant = await grantOf(work, gate, choice);
  const chosen = named.some((one) => one.gate === id && one.choice);
  return {
    grant,
    follows: rulingGate(id, scopeGateOf(work.change)),
    people,
    question,
    rank,
    choices: chosen ? undefined : choices,
    choice,
    describe: () => describeGrant(work, grant),
  };
}

/** Reads the change again, and commits its artifacts to a draft for the signature to follow. */
async function prepare(
  reader: Reader,
  id: string,
  now: string,
  decisions: Decision[],

  person: Person,
): Promise<(Signable & { work: Work }) | Refusal> {
  const work = await openAtGate(reader, id, now);
  if (isRefusal(work)) return work;
  const pending = pendingGates(work).filter((gate) =>
    decisions.some((one) => one.gate === gate.id),
  );
  const grants = await Promise.all(
    pending.map((gate) =>
      grantOf(work, gate, decisions.find((one) => one.gate === gate.id)?.choice),
    ),
  );
  if (grants.length < decisions.length) return changedMeanwhile(refused, person);

  const { change, draft, session, name } = work;
  await draft.commit(subject(`${name}: enter ${work.standing.stage.id}`));
  const findings = await draft.judge();
  if (findings.length > 0) return { refused, findings };
  const { length } = change.state.journal;
  const furthest = Math.max(...pending.map(({ rank }) => (rank < Infinity ? rank : -1)));
  return {
    work,
    draft,
    folder: change.folder,
    title: `${name}: approve ${pending.map((gate) => gate.id).join(", ")}`,
    statement: {
      repository: session.trust.root,
      change: id,
      policy: session.trust.current.id,
      journal: { length, digest: change.journalDigests[length] ?? "" },
      gates: grants,
    },
    async finish() {
      const from = work.standing.stage.id;
      await work.reload();
      await moveForward(work, (stage, index) => index <= furthest || Boolean(stage.gates?.length));
      const reached = work.standing.stage.id;
      return `${name}: ${reached === from ? "store the receipt" : `enter ${reached}`}`;
    },
  };
}
