import type { Check } from "./artifacts.ts";
import { canonical } from "./digest.ts";
import type { Manifest } from "./manifest.ts";

/** What a signature says about one gate. */
export interface Grant {
  gate: string;
  digest: string;
  subjects?: Record<string, string>;
  choice?: string;
  /** The paths that it lets the change write. */
  scope?: string[];
  checks?: Check[];
  message?: string;
  /** A vouch may list a path more than once, with each content that a judge may take as last covered. */
  manifest?: Manifest;
  /** By path, the earlier approvals that it takes the place of, because they conflict there. */
  supersedes?: Record<string, string[]>;
  /** result: blocking findings that were deleted rather than resolved. */
  removed_blockers?: string[];
  /** vouch: faults in earlier commits that the signer accepts. */
  excuses?: { rule: string; path: string; commit: string }[];
  /** policy: the policy approvals before it. None for a root. */
  previous?: string[];
  /** policy: every policy file after the edit. */
  files?: Record<string, string>;
  /** A root: commits whose code it accepts as it stands, newest first. */
  baseline?: string[];
  /** A root: the one that it takes over from. */
  replaces?: string;
}

export interface Statement {
  schema_version: 1;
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

export function grantFor(approval: Approval, gate: string): Grant | undefined {
  return approval.statement?.gates.find((grant) => grant.gate === gate);
}

export function sameGrant(a: Grant | undefined, b: Grant | undefined): boolean {
  return a === b || canonical(a) === canonical(b);
}

/** The conflicts that a new signature on the wanted paths settles. */
export function supersededIn(
  conflicts: Record<string, string[]>[],
  wanted: (path: string) => boolean,
): Grant["supersedes"] {
  const byPath = new Map<string, string[]>();
  for (const [path, ids] of conflicts.flatMap((one) => Object.entries(one))) {
    if (wanted(path)) byPath.set(path, [...new Set([...(byPath.get(path) ?? []), ...ids])]);
  }
  return byPath.size > 0 ? Object.fromEntries(byPath) : undefined;
}
