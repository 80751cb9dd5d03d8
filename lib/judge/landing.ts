// The landing judge: the guarantee. It looks at content, so it holds whatever was done to the history.
import type { Change } from "../workflow/change.ts";
import { skill } from "../workflow/command-line.ts";
import { type Finding, listSome, type NextStep } from "../workflow/finding.ts";
import { type Delta, pathsOf } from "../workflow/manifest.ts";
import { archiveFolder } from "../workflow/paths.ts";
import { isPolicyPath, isRetired } from "../workflow/policy.ts";
import type { Trust } from "../workflow/policy-chain.ts";
import { type Coverage, staleManifests } from "./coverage.ts";
import { SIGN_POLICY, VOUCH_COMMAND } from "./repairs.ts";
import { oneWriter } from "./rules/one-writer.ts";
import { unsignedPolicy } from "./rules/policy-approved.ts";
import type { SignedManifest } from "./signed-manifests.ts";

export interface LandingFacts {
  /** The id of the policy approval that the target already has, if any. */
  landedPolicy: string | undefined;
  /** The whole difference between the target's old and new tree. */
  deltas: readonly Delta[];
  coverage: Coverage;
  /** The policy files in the new tree. */
  policyFiles: Record<string, string>;
  /** Archived folders that the target already has, and that differ in the new tree. */
  editedArchives: readonly string[];
  /** A root, other than the pinned one, that the new tree would have an unpinned verifier believe. */
  rivalRoot: string | undefined;
  /** Present when the new tree is a trial merge with the target: the paths where that conflicts. */
  conflicts: readonly string[] | undefined;
  /** The changes that are open in the new tree, and what follows there from the root. */
  open: readonly Change[];
  trust: Trust;
}

export function judgeLanding(facts: LandingFacts): Finding[] {
  const { coverage, rivalRoot, conflicts, landedPolicy, open, trust } = facts;
  if (isRetired(coverage.policy) && coverage.uncovered.length === 0) return [];
  if (conflicts?.length) return [conflicting(conflicts)];
  const openNames = open.map(({ state }) => state.name);
  const uncovered = uncoveredFindings(coverage, openNames, landedPolicy === undefined);
  return [
    ...(rivalRoot ? [secondRoot(rivalRoot)] : []),
    ...policyFindings(facts),
    ...facts.editedArchives.map(editedArchive),
    ...oneWriter({ open, trust, edits: coverage.uncovered }),
    ...uncovered.map((finding) =>
      conflicts && finding.next.command?.args[0] !== "next" ? afterUpdating(finding) : finding,
    ),
  ];
}

const UPDATE = "Merge the target into this branch, or rebase on it";

function conflicting(paths: readonly string[]): Finding {
  const message = `What would land is not known: the branch conflicts with the target in ${listSome(paths)}.`;
  return {
    rule: "code-covered",
    path: paths[0],
    paths,
    message,
    next: { actor: "agent", repair: UPDATE },
  };
}

/** The commands that mend an approval work on the branch as it is. */
function afterUpdating(finding: Finding): Finding {
  return {
    ...finding,
    next: { ...finding.next, repair: [UPDATE, finding.next.repair ?? "Then run"].join(". ") },
  };
}

function secondRoot(root: string): Finding {
  return {
    rule: "root-pinned",
    message: `It brings a new root of trust, ${root}.`,
    next: { actor: "human", repair: "Drop it or, if the signers chose it, move the pin to it" },
  };
}

function policyFindings({ landedPolicy, deltas, coverage, policyFiles }: LandingFacts): Finding[] {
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
  return [
    ...[...unsigned].map(unsignedPolicy),
    ...coverage.strayPolicies.map(
      (stray): Finding => ({
        rule: "policy-approved",
        path: archiveFolder(stray),
        message: `${stray} is not approved under the target's policy: it lacks signatures, or the policy has changed since.`,
        next: { ...SIGN_POLICY, repair: "Bring the branch up to date with the target, then sign" },
      }),
    ),
  ];
}

function editedArchive(path: string): Finding {
  return {
    rule: "records-kept",
    path,
    message: `${path} has landed, and on the target the archive only grows.`,
    next: { actor: "agent", repair: "Restore it as the target has it" },
  };
}

export function uncoveredFindings(
  coverage: Omit<Coverage, "policy">,
  openChanges: readonly string[],
  audit = false,
): Finding[] {
  const stale = staleManifests(coverage);
  const explained = new Set(stale.flatMap(({ paths }) => paths));
  const others = pathsOf(coverage.uncovered).filter((path) => !explained.has(path));
  const findings = stale.map(
    ({ signed, paths }): Finding => ({
      rule: "code-covered",
      path: paths[0],
      paths,
      message: `The approval of ${signed.name ?? signed.id} does not cover ${listSome(paths)}: ${signed.problem ?? "the content is not what was approved"}.`,
      // What an audit finds wrong with a key has usually landed, and cannot be reopened.
      next: mend(audit && signed.problem ? { ...signed, name: undefined } : signed),
    }),
  );
  if (others.length === 0) return findings;
  const next: NextStep =
    openChanges.length > 0
      ? {
          actor: "agent",
          repair: `A person vouches for hand edits outside an open change. For the rest, finish ${listSome(openChanges)}`,
          command: skill("next"),
        }
      : {
          actor: "human",
          repair: "Revert the code, or read it and sign for it",
          command: VOUCH_COMMAND,
        };
  return [
    ...findings,
    {
      rule: "code-covered",
      path: others[0],
      paths: others,
      message: `No approval covers ${listSome(others)}.`,
      next,
    },
  ];
}

function mend({ name, awaitsSigners }: SignedManifest): NextStep {
  if (name === undefined)
    return {
      actor: "human",
      repair: awaitsSigners ? "Another signer runs" : undefined,
      command: VOUCH_COMMAND,
    };
  return {
    actor: "agent",
    repair: "Check it again, then have it approved again",
    command: skill("check", "--change", name),
  };
}
