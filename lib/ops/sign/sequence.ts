// The one way to a signature: find the signer, show, ask, sign, and record what was shown.

import type { Repository } from "../../git/repository.ts";
import { notesFolder } from "../../store/clone/notes.ts";
import type { SigningKey } from "../../trust/signing-key.ts";
import type { Grant, Signature } from "../../workflow/approval.ts";
import { canonical } from "../../workflow/digest.ts";
import type { Finding, Refusal } from "../../workflow/finding.ts";
import { impossible, isRefusal } from "../../workflow/finding.ts";
import type { Policy } from "../../workflow/policy.ts";
import { botNamed } from "../../workflow/signers/bots.ts";
import { describeMissing } from "../../workflow/signers/describe.ts";
import { type Missing, wouldHelp } from "../../workflow/signers/missing.ts";
import type { Decision, Person, ProposedGate, Section } from "./person.ts";
import type { Recorded, Signable } from "./sign-statement.ts";
import { changedMeanwhile, signAndRecord } from "./sign-statement.ts";
import type { Signer, Tried } from "./signer.ts";
import { readySigner } from "./signer.ts";

/** A gate as it is put to a person. */
export interface OfferedGate extends Omit<ProposedGate, "gate" | "sections"> {
  grant: Grant;
  /** The gate whose rule says who may open it, if not its own. */
  follows?: string;
  /** The signatures that it lacks. A root has no policy before it to ask for any. */
  missing?: readonly Missing[];
  /** `ahead` is for a look before `beforeScreen` has had its word. */
  describe(ahead?: boolean): Promise<Section[]>;
}

export interface Signing<T extends Signable> {
  /** What stops, should anything go wrong. */
  refused: string;
  /** What to say after a "no". */
  declined: Refusal;
  title: string;
  notices: string[];
  /** The id of the change whose gates these are. */
  change?: string;
  /** The policy that the signer must belong to. */
  policy: Policy;
  gates: OfferedGate[];
  /** Refuse, rather than leave out, a gate that this person cannot open. */
  everyGate?: boolean;
  /** A key's path, or a key that is already known to be fit. By default, the clone's. */
  key?: string | SigningKey;
  tried?: Promise<Tried | undefined>;
  /** The last word before the screen, once it is known which gates the person can open. */
  beforeScreen?(grants: Grant[]): Promise<Refusal | undefined>;
  /** The last word before the key, once it is known which gates they accept. */
  afterScreen?(decisions: Decision[]): Promise<Refusal | undefined>;
  /** Reads everything afresh, and builds what these decisions would sign. */
  prepare(decisions: Decision[]): Promise<T | Refusal>;
  /** What `prepare` gave when the gates were read. It saves one reading. */
  prepared?: T;
  /** Reasons, in what the signature attests, not to record it. */
  findingsIn?(signature: Signature): Finding[];
}

export interface Approving<T> extends Recorded<T> {
  decisions: Decision[];
}

export async function obtainApproval<T extends Signable>(
  repo: Repository,
  person: Person,
  signing: Signing<T>,
): Promise<Approving<T> | Refusal> {
  const { refused, policy, title, notices, change } = signing;
  if ((await person.arrival) === false) return signing.declined;
  const signer = await findSigner(repo, person, signing);
  if (Array.isArray(signer)) return { refused, findings: signer };

  const gates = gatesFor(signer, person, signing);
  if (isRefusal(gates)) return gates;
  const shown = gates.map(({ grant }) => grant);
  const about = { title, notices, change, objects: repo.objects, notesFolder: notesFolder(repo) };
  if (signing.beforeScreen)
    await person.readAhead?.({ ...about, gates: await propose(gates, true) });
  const earlyRefusal = await signing.beforeScreen?.(shown);
  if (earlyRefusal) return earlyRefusal;

  const decisions = await person.decide({ ...about, gates: await propose(gates) });
  if (decisions.length === 0) return signing.declined;
  const lateRefusal = await signing.afterScreen?.(decisions);
  if (lateRefusal) return lateRefusal;

  const rebuild = async () => {
    const present = await signing.prepare(decisions);
    if (isRefusal(present)) return present;
    const { gates: grants } = present.statement;
    const asShown =
      grants.length === decisions.length && grants.every((grant) => isAmong(grant, shown));
    const decided = shown.filter(({ gate }) => decisions.some((one) => one.gate === gate));
    return asShown ? present : changedMeanwhile(refused, person, decided, grants);
  };
  const { prepared } = signing;
  const stillFresh = prepared && prepared.draft.head === (await repo.objects.commitId("HEAD"));
  const accepted = stillFresh ? prepared : await rebuild();
  if (isRefusal(accepted)) return accepted;

  const { findingsIn } = signing;
  const recorded = await signAndRecord({
    refused,
    key: signer.key,
    person,
    policy,
    accepted,
    rebuild,
    findingsIn,
  });
  return isRefusal(recorded) ? recorded : { ...recorded, decisions };
}

async function findSigner(
  repo: Repository,
  person: Person,
  { key, tried, policy, gates }: Signing<Signable>,
): Promise<Signer | Finding[]> {
  if (typeof key === "object") return { key };
  return readySigner(
    repo,
    policy,
    gates.map(({ grant, follows }) => follows ?? grant.gate),
    person,
    key,
    await tried,
  );
}

/** The gates to which this signature would add something. What a bot may sign is judged afterwards. */
function gatesFor(
  { person: name }: Signer,
  person: Person,
  { refused, policy, gates, everyGate }: Signing<Signable>,
): OfferedGate[] | Refusal {
  if (!name || botNamed(policy.settings, name)) return gates;
  const mayOpen = ({ missing }: OfferedGate) => !missing || wouldHelp(name, missing);
  const closed = gates.filter((gate) => !mayOpen(gate));
  if (closed.length === 0 || (closed.length < gates.length && !everyGate))
    return gates.filter(mayOpen);

  const needs = closed.map(
    ({ grant, missing = [] }) => `${grant.gate} needs ${describeMissing(missing)}`,
  );
  return impossible(refused, `${name}'s signature would add nothing: ${needs.join("; ")}.`, {
    actor: "human",
    repair: "Push the branch. There, one of them runs",
    command: person.command,
  });
}

async function propose(gates: OfferedGate[], ahead = false): Promise<ProposedGate[]> {
  const described = await Promise.all(gates.map((gate) => gate.describe(ahead)));
  // What several gates share is shown once.
  const keyOf = ({ title, body }: Section) => title + body;
  const onlyNew = (index: number) => {
    const seen = new Set(described.slice(0, index).flat().map(keyOf));
    return (described[index] ?? []).filter((section) => !seen.has(keyOf(section)));
  };
  return gates.map(({ grant, question, rank, choices, choice }, index) => ({
    gate: grant.gate,
    question,
    rank,
    choices,
    choice,
    sections: onlyNew(index),
    content: grant,
  }));
}

/** The person adds their choice to what they were offered, and their runs add the proof, which is shown as it is found. */
function isAmong(grant: Grant, shown: Grant[]): boolean {
  const asOffered = (one: Grant) => canonical({ ...one, choice: undefined, proof: undefined });
  return shown.some((one) => asOffered(one) === asOffered(grant));
}
