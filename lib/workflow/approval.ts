import type { Check } from "./artifacts.ts";
import { RESULT } from "./definition.ts";
import { canonical } from "./digest.ts";
import type { Delta } from "./manifest.ts";

interface AnyGrant {
  digest: string;
}

export interface SignedQuestion {
  id: string;
  question: string;
  fallback?: string;
  answer?: string;
}

interface WorkflowGrant extends AnyGrant {
  subjects?: Record<string, string>;
  choice?: string;
  checks?: Check[];
  questions?: SignedQuestion[];
}

export interface GateGrant extends WorkflowGrant {
  gate: string;
  scope?: string[];
  message?: string;
}

export interface SignedDelta extends Delta {
  from?: string;
  after?: string[];
  landed?: true;
}

export interface SignedCode {
  manifest: readonly SignedDelta[];
  hunks?: string;
  folded?: string[];
  base?: string;
  supersedes?: Record<string, string[]>;
}

export interface ResultGrant extends WorkflowGrant, SignedCode {
  gate: "result";
  lines?: number;
  removed_blockers?: string[];
}

export interface VouchGrant extends AnyGrant, SignedCode {
  gate: "vouch";
  message?: string;
  excuses?: { rule: string; path: string; commit: string }[];
}

export interface PolicyGrant extends AnyGrant {
  gate: "policy";
  message?: string;
  previous: string[];
  files: Record<string, string>;
  manifest?: readonly SignedDelta[];
  base?: string;
  keeps?: string[];
  old_reading_until?: string[];
  baseline?: string[];
  replaces?: string;
}

/** What a signature says about one gate. */
export type Grant = GateGrant | ResultGrant | VouchGrant | PolicyGrant;
/** A grant for a gate of a change. */
export type ChangeGrant = GateGrant | ResultGrant;
export type CodeGrant = ResultGrant | VouchGrant;

export type GrantOf<G extends string> = G extends (ResultGrant | VouchGrant | PolicyGrant)["gate"]
  ? Extract<Grant, { gate: G }>
  : ChangeGrant;

export const isResult = (grant: Grant): grant is ResultGrant => grant.gate === RESULT;
export const isVouch = (grant: Grant): grant is VouchGrant => grant.gate === "vouch";
export const isPolicyGrant = (grant: Grant): grant is PolicyGrant => grant.gate === "policy";

export const manifestOf = (grant: Grant | undefined) =>
  grant && "manifest" in grant ? grant.manifest : undefined;
/** The paths that a grant lets its change write. */
export const scopeIn = (grant: Grant) => ("scope" in grant ? grant.scope : undefined);

export interface Statement {
  schema_version: 1 | 2;
  /** The digest of the root's receipt. A root holds a random digest instead. */
  repository: string;
  change: string;
  /** The policy approval in force. A root names itself. */
  policy: string;
  signed_at: string;
  journal?: { length: number; digest: string };
  gates: Grant[];
}

/** A signature that has been verified, though not yet matched with a person. */
export interface Signature {
  /** An SSH key type, or "openpgp". */
  type: string;
  key: string;
  /** The signed commit's time, in seconds since 1970. */
  time: number;
  /** What a FIDO key attests. */
  touch?: boolean;
  pin?: boolean;
  certificate?: {
    authority: string;
    principals: string[];
    validAfter: number;
    validBefore: number;
  };
}

export interface Approval {
  /** The statement's path inside its change's folder. */
  file: string;
  statement?: Statement;
  /** Of the statement's meaning. */
  digest?: string;
  /** The digest of the signed commit. */
  receipt?: string;
  /** Present only when the receipt is sound and signs this statement. */
  signature?: Signature;
  /** Otherwise, why not. */
  problem?: string;
  /** The statement is sound, and no receipt lies beside it. */
  awaitsReceipt?: boolean;
}

export const APPROVAL_COMMITTER = "git-skill approval";

export const receiptFile = (statementFile: string) =>
  statementFile.replace(/\.json$/, ".receipt.json");

export function grantFor<G extends string>(approval: Approval, gate: G): GrantOf<G> | undefined {
  return approval.statement?.gates.find((grant) => grant.gate === gate) as GrantOf<G> | undefined;
}

export function sameGrant(a: Grant | undefined, b: Grant | undefined): boolean {
  return a === b || canonical(a) === canonical(b);
}

/**
 * What several signers must agree on. A question may get its first answer between two signatures, and where each signer
 * stood only helps to place and order the hunks.
 */
export function agreedPart(grant: Grant): unknown {
  const manifest = manifestOf(grant)?.map((delta) => ({ ...delta, after: undefined }));
  return isPolicyGrant(grant)
    ? grant
    : { ...grant, manifest, questions: undefined, base: undefined };
}

export const messageIn = (grant: Grant | undefined) =>
  grant && "message" in grant ? grant.message : undefined;
