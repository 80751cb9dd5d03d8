// The landing judge: the guarantee. It looks at content, so it holds whatever was done to the history.

import type { Change, Signed } from "../workflow/change.ts";
import { skill } from "../workflow/command-line.ts";
import { type Finding, listSome } from "../workflow/finding.ts";
import { type Delta, pathsOf } from "../workflow/manifest.ts";
import { archiveFolder } from "../workflow/paths.ts";
import { isPolicyPath, isRetired } from "../workflow/policy.ts";
import type { Trust } from "../workflow/policy-chain.ts";
import { awaitedSigners } from "./awaited-signers.ts";
import type { Coverage } from "./coverage/facts.ts";
import { describeStray, repairOfStrays } from "./coverage/stray-policies.ts";
import type { Touched } from "./facts.ts";
import { extendsJournal } from "./facts.ts";
import { SIGN_POLICY, UPDATE, updateFrom } from "./repairs.ts";
import { uncoveredFindings } from "./rules/code-covered.ts";
import { forgetsVoiding, isAbandoned, mayFollow } from "./rules/journal-grows.ts";
import { oneWriter } from "./rules/one-writer.ts";
import { unsignedPolicy } from "./rules/policy-approved.ts";
import { isOnlyStruck, strikesIn } from "./rules/strikes.ts";

export interface LandingFacts {
  /** The name of the branch that moves, where a repair that said "the target" could be misread. */
  into?: string | undefined;
  /** The id of the policy approval that the target already has, if any. */
  landedPolicy: string | undefined;
  /** The whole difference between the target's old and new tree. */
  deltas: readonly Delta[];
  coverage: Coverage;
  /** The policy files in the new tree. */
  policyFiles: Record<string, string>;
  /** Archived folders that the target already has, and that differ in the new tree. */
  editedArchives: readonly string[];
  /** Both copies of those among them that an arriving vouch says it strikes output from. */
  struck: readonly { before: Signed; after: Signed }[];
  /** A root, other than the pinned one, that the new tree would have an unpinned verifier believe. */
  rivalRoot: string | undefined;
  /** Present when the new tree is a trial merge with the target: the paths where that conflicts. */
  conflicts: readonly string[] | undefined;
  /** The changes that are open in the new tree, and what follows there from the root. */
  open: readonly Change[];
  trust: Trust;
  /** New files in their folders that are no record, and that no gate has signed. */
  openStrangers: readonly string[];
  /** What becomes of each change that is open on the target. */
  journals: readonly Touched[];
  /** Records on the target whose signers an arriving policy edit removes, and that it does not keep. */
  unkept: readonly string[];
  /** Arriving edits of what is guarded, signed from a commit that the target does not have. */
  signedElsewhere: readonly string[];
  /** Paths that the audit accepts today, and would not once an arriving upgrade has ended format 1. */
  unreached: readonly string[];
  /** An arriving edit ends a pilot at a commit that the target never had in one, or that unsigned code has followed. */
  pilotFault?: { commit: string; unsignedSince?: readonly string[] } | undefined;
}

const KEEP_JOURNAL =
  "Restore it as the target has it. If a merge dropped them, make that merge again, and keep them";

export function judgeLanding(facts: LandingFacts): Finding[] {
  const { coverage, rivalRoot, conflicts, landedPolicy, open, trust } = facts;
  const hasRetired = isRetired(coverage.policy) && isRetired(trust.current);
  if (hasRetired && coverage.uncovered.length === 0) return [];
  const update = updateFrom(facts.into);
  if (conflicts?.length) return [conflicting(conflicts, update)];
  const openNames = open.map(({ state }) => state.name);
  const isAudit = landedPolicy === undefined;
  const uncovered = uncoveredFindings(coverage, openNames, {
    isAudit,
    update: conflicts && update,
    awaited: awaitedSigners(open, { ...trust, current: coverage.policy }, coverage.uncovered),
  });
  return [
    ...(rivalRoot ? [secondRoot(rivalRoot)] : []),
    ...policyFindings(facts),
    ...(facts.unkept.length > 0 ? [unkept(facts.unkept, update)] : []),
    ...facts.signedElsewhere.map(signedElsewhere),
    ...(facts.unreached.length > 0 ? [unreached(facts.unreached, update)] : []),
    ...(facts.pilotFault ? [badEndOfPilot(facts.pilotFault)] : []),
    ...editedBeyondStrikes(facts).map(editedArchive),
    ...droppedEntries(
      facts.journals,
      (before, after) => isCutShort(before, after, coverage),
      KEEP_JOURNAL,
    ),
    ...(facts.openStrangers.length > 0 ? [unsignedAttachments(facts.openStrangers)] : []),
    ...oneWriter({ open, trust, edits: coverage.uncovered }),
    ...uncovered,
  ];
}

/** A forced push may rewrite commits, but no journal that the target has may lose an entry. */
export function judgeRewrite(journals: readonly Touched[]): Finding[] {
  const losesAny = (before: Signed, after: Signed | undefined) =>
    !after || !extendsJournal(before, after);
  return droppedEntries(journals, losesAny, `${UPDATE}, and push without force`);
}

function isCutShort(before: Signed, after: Signed | undefined, coverage: Coverage): boolean {
  if (!after?.state) return true;
  if (extendsJournal(before, after)) return false;
  // Only a result that the target accepts now finishes a change.
  const isFinished = coverage.manifests.some(({ id, flaw }) => id === after.id && !flaw);
  if (!isFinished && !isAbandoned(after)) return true;
  return !mayFollow(before, after) || forgetsVoiding(before, after);
}

function droppedEntries(
  journals: readonly Touched[],
  drops: (before: Signed, after: Signed | undefined) => boolean,
  repair: string,
): Finding[] {
  const dropping = journals.flatMap(({ before, after }) =>
    before.filter((record) => record.state && drops(record, after)),
  );
  return dropping.map(({ folder }) => ({
    rule: "journal-grows",
    path: folder,
    message: `The target has entries in the journal of ${folder} that this would drop.`,
    next: { actor: "agent", repair },
  }));
}

function conflicting(paths: readonly string[], update: string): Finding {
  const message = `What would land is not known: the branch conflicts with the target in ${listSome(paths)}.`;
  return {
    rule: "code-covered",
    path: paths[0],
    paths,
    message,
    next: { actor: "agent", repair: update },
  };
}

export function unkept(ids: readonly string[], first: string): Finding {
  return {
    rule: "policy-approved",
    message: `The policy edit takes authority from whoever signed ${listSome(ids)}, which landed without its knowing.`,
    next: { ...SIGN_POLICY, repair: `${first}. Then keep those approvals with` },
  };
}

function signedElsewhere(id: string): Finding {
  return {
    rule: "policy-approved",
    path: archiveFolder(id),
    message: `${id} changes what is guarded, and accepts files as they were in a commit that the target does not have.`,
    next: {
      ...SIGN_POLICY,
      repair: "Fetch the target, make the edit again on a branch from it, and sign",
    },
  };
}

function unreached(paths: readonly string[], update: string): Finding {
  return {
    rule: "policy-approved",
    message: `The upgrade was signed without knowing of approvals in format 1 that have landed, for ${listSome(paths)}.`,
    next: { ...SIGN_POLICY, repair: `${update}. Then add them with` },
  };
}

function badEndOfPilot({
  commit,
  unsignedSince,
}: NonNullable<LandingFacts["pilotFault"]>): Finding {
  const fault = unsignedSince
    ? `the target has since taken ${listSome(unsignedSince)} unsigned`
    : "the target never had that commit in a pilot";
  return {
    rule: "policy-approved",
    message: `The policy edit accepts everything up to ${commit.slice(0, 12)}, but ${fault}.`,
    next: {
      actor: "human",
      repair: "Fetch the target and merge it, then sign again",
      command: skill("policy", "enforce"),
    },
  };
}

function unsignedAttachments(paths: readonly string[]): Finding {
  return {
    rule: "code-covered",
    path: paths[0],
    paths,
    message: `No gate has signed ${listSome(paths)}, and nothing but records and artifacts lands unsigned.`,
    next: {
      actor: "agent",
      repair: "Remove what no gate covers, and have the rest approved",
      command: skill("next"),
    },
  };
}

function secondRoot(root: string): Finding {
  return {
    rule: "root-pinned",
    message: `It brings a new root of trust, ${root}.`,
    next: { actor: "human", repair: "Drop it or, if the signers chose it, move the pin to it" },
  };
}

function policyFindings(facts: LandingFacts): Finding[] {
  const { landedPolicy, deltas, coverage, policyFiles, conflicts } = facts;
  const { files, settings, id } = coverage.policy;
  const differs = (path: string, entry: string | null | undefined) =>
    (files[path] ?? null) !== (entry ?? null);
  // An unsigned edit that the target already has blocks no other work.
  const unsigned = new Set([
    ...pathsOf(
      deltas.filter(
        (delta) => isPolicyPath(settings, delta.path) && differs(delta.path, delta.new),
      ),
    ),
    ...(id === landedPolicy
      ? []
      : Object.keys({ ...files, ...policyFiles }).filter((path) =>
          differs(path, policyFiles[path]),
        )),
  ]);
  const { strayPolicies } = coverage;
  const isStale = conflicts !== undefined || strayPolicies.length > 0;
  const next = isStale ? { next: repairOfStrays(strayPolicies) } : {};
  return [
    ...[...unsigned].map((path) => ({ ...unsignedPolicy(path), ...next })),
    ...strayPolicies.map(
      (stray): Finding => ({
        rule: "policy-approved",
        path: archiveFolder(stray.id),
        message: describeStray(stray),
        next: repairOfStrays(strayPolicies),
      }),
    ),
  ];
}

function editedBeyondStrikes({ editedArchives, struck, coverage }: LandingFacts): string[] {
  if (editedArchives.length === 0) return [];
  const sound = coverage.manifests.filter(({ flaw }) => !flaw);
  const strikes = strikesIn(sound.map(({ grant }) => grant));
  const excused = struck.filter(({ before, after }) => isOnlyStruck(before, after, strikes));
  const folders = new Set(excused.map(({ before }) => before.folder));
  return editedArchives.filter((folder) => !folders.has(folder));
}

function editedArchive(path: string): Finding {
  return {
    rule: "records-kept",
    path,
    message: `${path} has landed, and on the target the archive only grows.`,
    next: { actor: "agent", repair: "Restore it as the target has it" },
  };
}
