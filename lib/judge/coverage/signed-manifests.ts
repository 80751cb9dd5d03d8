import type { Approval, CodeGrant } from "../../workflow/approval.ts";
import { agreedPart, grantFor } from "../../workflow/approval.ts";
import type { Signed } from "../../workflow/change.ts";
import { RESULT } from "../../workflow/definition.ts";
import { digestOf, shortDigest } from "../../workflow/digest.ts";
import { earlierSigners, lastApproval, liveApprovals } from "../../workflow/gates.ts";
import { oidOf } from "../../workflow/manifest.ts";
import { approver, type Tally, tally } from "../../workflow/people.ts";
import type { Policy } from "../../workflow/policy.ts";
import { ownApprovals, policyNamedBy, type Trust } from "../../workflow/policy-chain.ts";
import { type Bot, botNamed } from "../../workflow/signers/bots.ts";
import { describeMissing } from "../../workflow/signers/describe.ts";

/** A finished change or a vouch that is new to the target. */
export interface SignedManifest {
  id: string;
  /** Names this very approval. A change that is approved again keeps its id, and gets a new key. */
  key: string;
  /** The whole digest behind the key. A signer can make two keys alike, so only this tells versions apart. */
  version: string;
  folder: string;
  /** A change's name. A vouch has none. */
  name?: string;
  grant: CodeGrant;
  /** The path of a statement that holds the grant. */
  statement: string;
  /** The id of the policy that it was signed under. */
  policy: string;
  signedAt: string;
  /** With a bot that stands in for people, its name too. */
  people: string[];
  /** That bot, with the blobs of which the record holds copies. */
  bot?: Bot & { name: string; copies: string[] };
  /** The entry of the file that holds its hunks, if that lies beside the statement. */
  hunks?: string;
  /** It comes from another branch, whose record of it must stay as it is. */
  isCarried?: true;
  /** The edits that have reverted it there, and whose approvals arrive with it. */
  revertedBy?: Revert[];
  /** The paths at which an approval that arrives with it has replaced it there. */
  replacedAt?: string[];
  /** It arrives on the target now, so what it calls landed has landed only on its own branch. */
  isNewToTarget?: true;
  /** Why it covers nothing. */
  flaw?: Flaw;
}

export interface Revert {
  /** The reverting approval, and the path that it edits. */
  key: string;
  path: string;
  /** The path of the edit that it takes back. */
  undoes: string;
  /** False where no hunks say what it did to that file. */
  isSure: boolean;
}

export interface Flaw {
  code: "signer" | "awaits-signers" | "bot-keys" | "withdrawn" | "workflow" | "demands" | "branch";
  text: string;
}

export const hunksFile = (blob: string) => `approvals/${blob.slice(0, 12)}.hunks`;

export const copyFile = (blob: string) => `approvals/${blob.slice(0, 12)}.copy`;

export const gateOf = ({ state }: Signed) => (state ? RESULT : "vouch");

/** The approvals that could make a record cover code. An abandoned change has none. */
export function codeApprovals(record: Signed, root: string): Approval[] {
  const { state } = record;
  if (!state) return ownApprovals(record, root).filter((approval) => grantFor(approval, "vouch"));
  const { journal } = state;
  const isFinished =
    journal.at(-1)?.event === "advance" && !journal.some(({ event }) => event === "abandon");
  return isFinished ? liveApprovals(record, RESULT, root) : [];
}

/** The version of a record, if any, for which these approvals are enough under a policy. */
export function openTally(record: Signed, approvals: readonly Approval[], policy: Policy) {
  return tally(approvals, gateOf(record), () => policy).find(({ open }) => open);
}

export function suffice(record: Signed, approvals: readonly Approval[], policy: Policy): boolean {
  return openTally(record, approvals, policy) !== undefined;
}

/**
 * Which of a record's versions have enough signers depends on the policy, and an audit may go by another than the
 * target did. So only the one that was signed last can count.
 */
export function isLastSigned(
  grant: CodeGrant,
  record: Signed,
  approvals: readonly Approval[],
): boolean {
  if (approvals.length === 1) return true;
  const gate = gateOf(record);
  const last = lastApproval({ approvals }, gate);
  const lastGrant = last && grantFor(last, gate);
  return lastGrant !== undefined && versionOf(lastGrant) === versionOf(grant);
}

const versionOf = (grant: CodeGrant) => digestOf(agreedPart(grant));

export function signedManifest(
  record: Signed,
  approvals: readonly Approval[],
  policyFor: (approval: Approval) => Policy,
  { now, trust }: { now?: number | undefined; trust?: Trust | undefined } = {},
): SignedManifest | undefined {
  const gate = gateOf(record);
  const tallies = tally(approvals, gate, policyFor, {
    now,
    earlier: trust && earlierSigners(record, trust),
  });
  const best = tallies.find(({ open }) => open) ?? tallies[0];
  const approval = best?.approvals[0] ?? approvals[0];
  const grant = approval && grantFor(approval, gate);
  if (!approval?.statement || !grant) return undefined;

  const { id, folder, state, files } = record;
  const hunks = grant.hunks && files[hunksFile(grant.hunks)];
  const version = versionOf(grant);
  const signed: SignedManifest = {
    id,
    key: `${id}@${shortDigest(version, 8)}`,
    version,
    folder,
    name: state?.name,
    grant,
    statement: `${folder}/${approval.file}`,
    policy: approval.statement.policy,
    signedAt: approval.statement.signed_at,
    people: [...(best?.people ?? []), ...(best?.bot ? [best.bot] : [])],
    bot: best && botIn(record, best, policyFor),
    hunks: hunks && oidOf(hunks) === grant.hunks ? hunks : undefined,
  };
  if (best?.open) return signed;
  if (best) {
    const text = `it still needs ${describeMissing(best.missing)}`;
    return { ...signed, flaw: { code: "awaits-signers", text } };
  }
  const text = approver(approval, gate, policyFor(approval), now).problem ?? "it is not signed";
  return { ...signed, flaw: { code: "signer", text } };
}

/**
 * One manifest for each version that an archived record approves. In a pilot, or under 0.1, the target
 * may have applied any of them.
 */
export function rivalManifests(
  record: Signed,
  { root, policy, trustAfter }: { root: string; policy: Policy; trustAfter?: Trust | undefined },
): SignedManifest[] {
  // It was weighed by the policy of that day, which need not be the one that it names.
  const policyFor = (approval: Approval) => {
    const named = (trustAfter && policyNamedBy(trustAfter, approval)) ?? policy;
    const knowsSigner = (one: Policy) =>
      approver(approval, gateOf(record), one).person !== undefined;
    if (knowsSigner(named)) return named;
    return Object.values(trustAfter?.policies ?? {}).findLast(knowsSigner) ?? named;
  };
  const approvals = codeApprovals(record, root);
  const rivals = approvals.length > 1 ? byGrant(approvals, gateOf(record)) : [approvals];
  return rivals.flatMap((alike) => signedManifest(record, alike, policyFor) ?? []);
}

/** One with too few signers may have had enough under a later policy. */
export const hasSigner = ({ flaw }: SignedManifest) => flaw?.code !== "signer";

function byGrant(approvals: readonly Approval[], gate: string): Approval[][] {
  const groups = new Map<string, Approval[]>();
  for (const approval of approvals) {
    const agreed = versionOf(grantFor(approval, gate) as CodeGrant);
    groups.set(agreed, [...(groups.get(agreed) ?? []), approval]);
  }
  return [...groups.values()];
}

function botIn(
  { files }: Signed,
  { bot: name, approvals }: Tally<CodeGrant>,
  policyFor: (approval: Approval) => Policy,
): SignedManifest["bot"] {
  if (name === undefined) return undefined;
  const [limits] = approvals.flatMap((one) => botNamed(policyFor(one).settings, name) ?? []);
  const copies = Object.values(files).map(oidOf);
  return limits && { ...limits, name, copies };
}

export function oldestFirst(manifests: readonly (SignedManifest | undefined)[]): SignedManifest[] {
  const orderOf = ({ signedAt, key }: SignedManifest) => signedAt + key;
  return manifests
    .filter((signed) => signed !== undefined)
    .sort((a, b) => (orderOf(a) < orderOf(b) ? -1 : 1));
}
