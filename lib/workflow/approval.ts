import { RESULT } from "./definition.ts";
import { canonical } from "./digest.ts";
import type {
  GateGrant,
  PolicyGrant,
  ResultGrant,
  Statement,
  VouchGrant,
} from "./generated/statement.ts";

export type {
  GateGrant,
  PolicyGrant,
  ResultGrant,
  SignedDelta,
  SignedQuestion,
  Statement,
  VouchGrant,
} from "./generated/statement.ts";

/** What a result and a vouch both say about code. */
export type SignedCode = Pick<
  VouchGrant,
  "manifest" | "hunks" | "folded" | "base" | "supersedes" | "branch" | "flows"
>;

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
/** The paths that a result or a vouch touches, a renamed file under both its names. */
export function codePathsOf(grant: Grant): string[] {
  if (isPolicyGrant(grant)) return [];
  const edited = (manifestOf(grant) ?? []).map(({ path }) => path);
  // To drop another approval's edit of a path is to decide about that path.
  const superseded = Object.keys(("supersedes" in grant && grant.supersedes) || {});
  return superseded.length > 0 ? [...new Set([...edited, ...superseded])] : edited;
}
/** The paths that a grant lets its change write. */
export const scopeIn = (grant: Grant) => ("scope" in grant ? grant.scope : undefined);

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
  /** It was made in a browser, and whether its key may be copied to other devices. */
  passkey?: boolean;
  synced?: boolean;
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
  /** The gate that approves its change's scope, whose rule a request for more follows. */
  scopeGate?: string;
}

export const APPROVAL_COMMITTER = "git-skill approval";

export const receiptFile = (statementFile: string) =>
  statementFile.replace(/\.json$/, ".receipt.json");

export function grantFor<G extends string>(approval: Approval, gate: G): GrantOf<G> | undefined {
  return approval.statement?.gates.find((grant) => grant.gate === gate) as GrantOf<G> | undefined;
}

/** The rules weigh a gate's first grant, so another that says something else would go unweighed. */
export function hasRivalGrants({ gates }: Pick<Statement, "gates">): boolean {
  const first = new Map(gates.toReversed().map((grant) => [grant.gate, grant]));
  return gates.some((grant) => !sameGrant(grant, first.get(grant.gate)));
}

/** A formatter changes a record's bytes and not its meaning. An OpenPGP receipt's key is no part of its digest. */
export const sameApproval = (a: Approval, b: Approval) =>
  a.digest === b.digest && a.receipt === b.receipt && a.signature?.key === b.signature?.key;

export function sameGrant(a: Grant | undefined, b: Grant | undefined): boolean {
  return a === b || canonical(a) === canonical(b);
}

/**
 * What several signers must agree on. A question may get its first answer between two signatures, and where each signer
 * stood only helps to place and order the hunks. Each runs the checks for themselves.
 */
export function agreedPart(grant: Grant): unknown {
  const manifest = manifestOf(grant)?.map((delta) => ({ ...delta, after: undefined }));
  return isPolicyGrant(grant)
    ? grant
    : { ...grant, manifest, questions: undefined, base: undefined, proof: undefined };
}

export const messageIn = (grant: Grant | undefined) =>
  grant && "message" in grant ? grant.message : undefined;
