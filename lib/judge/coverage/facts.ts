// What coverage is worked out from, and what it says.

import type { SignedDelta } from "../../workflow/approval.ts";
import type { GuardedBranch } from "../../workflow/branches/guarded.ts";
import type { Signed } from "../../workflow/change.ts";
import type { FileHunks } from "../../workflow/diff/file-diff.ts";
import type { Line } from "../../workflow/diff/lines.ts";
import type { Workflow } from "../../workflow/generated/workflow.ts";
import type { Delta, Entry } from "../../workflow/manifest.ts";
import type { Policy } from "../../workflow/policy.ts";
import type { PolicyRecord, Trust } from "../../workflow/policy-chain.ts";
import type { PolicyChain } from "./policy-edits.ts";
import type { SignedManifest } from "./signed-manifests.ts";
import type { StrayPolicy } from "./stray-policies.ts";

/** The landing judge's only questions. Each answer depends on the objects alone, and changes nothing. */
export interface Lookups {
  entryAt(commit: string | undefined, path: string): Promise<Entry>;
  /** The files that differ between a commit and the new tree. With no commit, all of that tree's. */
  deltasSince(commit: string | undefined): Promise<readonly Delta[]>;
  /** Undefined for anything but a regular file of a size that can be shown. */
  linesOf(entry: string): Promise<Line[] | undefined>;
  /** False if an approval's file of hunks is absent, or is past a limit and so cannot be read. */
  hasHunks(signed: Pick<SignedManifest, "hunks">): Promise<boolean>;
  /** What an approval signed of a path's lines. */
  hunksOf(
    signed: Pick<SignedManifest, "grant" | "hunks">,
    delta: SignedDelta,
  ): Promise<FileHunks | undefined>;
  /** The JSON, YAML or TOML in the first of these files or, given `lines`, in those as the files spell them. */
  valueIn(
    path: string,
    files: readonly Entry[],
    lines?: readonly Line[],
  ): Promise<{ value: unknown } | undefined>;
  workflowIn(blob: string): Promise<Workflow | undefined>;
  isAncestor(ancestor: string, commit: string): Promise<boolean>;
  /** The finished changes and vouches that `commit` has archived and its ancestor `base` has not. */
  archivedBetween(base: string | undefined, commit: string): Promise<Signed[]>;
  /** The journal and approvals in a folder of a commit. */
  recordAt(commit: string, folder: string): Promise<Signed | undefined>;
  /** Where another branch is. Unlike the other answers this rests on a ref, so it may only take an approval away. */
  tipOf(branch: string): Promise<string | undefined>;
  /** The digests of the statements that the policy edits in force at a commit have kept valid. */
  keptApprovals(commit: string | undefined): Promise<ReadonlySet<string>>;
  /** Only an audit asks: it suggests where one landing ended and the next began. Parents come first. */
  history(): Promise<readonly Commit[]>;
  /** An entry that a screen can start from: this one if its blob is at hand, or else one with these lines. */
  showable(path: string, content: Content, related: readonly Entry[]): Promise<Entry | undefined>;
}

export interface Commit {
  id: string;
  parents: readonly string[];
  /** The difference from each parent. */
  diffs: readonly (readonly Delta[])[];
}

/** A file on its way through the signed edits. Once hunks have been applied to it, it has lines but no blob. */
export interface Content {
  /** Null where the path does not exist. */
  entry: Entry | undefined;
  mode: string;
  lines(): Promise<Line[] | undefined>;
}

export interface BranchFacts extends GuardedBranch {
  /** Every policy that the target has had. */
  chain: PolicyChain;
}

export interface CoverageFacts {
  /** The guarded branch that moves, unless it is the target. */
  branch?: BranchFacts | undefined;
  /** The commit whose content counts as covered; none when everything is new. */
  start: string | undefined;
  /** The last commit of the new tree's history. */
  head: string;
  /** From `start` to the new tree. */
  deltas: readonly Delta[];
  /** Where an earlier reading found `start` itself uncovered: what was covered there. */
  owed?: readonly Delta[];
  root: string;
  /** The policy at `start`. */
  policy: Policy;
  /** The target's, where it has moved on since `start` to a policy that the new tree lacks. */
  newerPolicy?: Policy | undefined;
  /** As the new tree gives it to whoever comes next. */
  trustAfter: Trust | undefined;
  /** Many landings, long ago, rather than one that is about to happen. */
  past: boolean;
  /**
   * It is to show that the target once had the start's content. So though it is past, an edit follows a rename into a path
   * only if that path's owners signed it, and one that was superseded was never made.
   */
  isTrail?: boolean | undefined;
  /** In seconds. Given when the approvals are arriving now, so that their keys must still be valid. */
  now?: number | undefined;
  /** The archived folders that are new since `start`. */
  records: readonly Signed[];
  policyRecords: readonly PolicyRecord[];
  /** The changes that are open on either side. */
  open: readonly Signed[];
  /** Files in those archived folders that are no record, and that no gate has signed. */
  strangers: readonly Delta[];
}

/** What the approvals leave unexplained. Plain data, so that it can be cached. */
export interface Gaps {
  /** From the last covered content to the present, sorted by path. */
  uncovered: Delta[];
  /** For an uncovered path, the keys of the approvals that a new signature must supersede. */
  conflicts: Record<string, string[]>;
  /** For an uncovered path whose approvals all applied, the key of the last. */
  mismatches: Record<string, string>;
  /** For each path, the keys of its last few approvals, which the next one names. */
  latest: Record<string, string[]>;
  /** Oldest first. */
  manifests: SignedManifest[];
  /** Policy approvals that do not lead to the policy in force. */
  strayPolicies: StrayPolicy[];
}

export interface Coverage extends Gaps {
  /** In force at the end. */
  policy: Policy;
  /** The policy edits that lead there. */
  chain: PolicyChain;
}
