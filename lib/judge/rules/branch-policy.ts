// No policy edit is first made on a guarded branch: its policy only follows the target's.

import type { GuardedBranch } from "../../workflow/branches/guarded.ts";
import type { Finding, NextStep } from "../../workflow/finding.ts";
import type { Delta } from "../../workflow/manifest.ts";
import { isPolicyPath, type Policy } from "../../workflow/policy.ts";
import { VOUCH_COMMAND } from "../repairs.ts";

export interface BranchPolicyFacts {
  branch: GuardedBranch;
  /** The policy that the new tree holds. */
  own: Policy;
  /** The folders of its policy records that the target does not have just so. */
  foreignRecords: readonly string[];
  /** None for an audit, which cannot know what the target protected at the time. */
  deltas: readonly Delta[];
}

export function branchPolicy({
  branch,
  own,
  foreignRecords,
  deltas,
}: BranchPolicyFacts): Finding[] {
  const { current, policies, forks } = branch.target.trust;
  const line = Object.values(policies).filter(({ id }) => !forks.includes(id));
  const since = line.slice(line.findIndex(({ id }) => id === own.id));
  const targetHad = ({ path, new: entry }: Delta) =>
    since.some(
      ({ settings, files }) => isPolicyPath(settings, path) && (files[path] ?? null) === entry,
    );
  // The landing judge holds the rest to the policy in the branch's own tree.
  const newlyProtected = deltas.filter(
    ({ path }) => isPolicyPath(current.settings, path) && !isPolicyPath(own.settings, path),
  );
  const paths = [
    ...foreignRecords,
    ...newlyProtected.filter((delta) => !targetHad(delta)).map(({ path }) => path),
  ];
  if (paths.length === 0 && !line.some(({ id }) => id === own.id)) paths.push(own.id);
  return paths.map((path) => ({
    rule: "policy-approved",
    path,
    message: `${path} is policy, and ${current.settings.target} has never had it in force as it is here.`,
    next: policyComesFromTarget(branch),
  }));
}

export function policyComesFromTarget({ name, target }: GuardedBranch): NextStep {
  const from = target.trust.current.settings.target;
  return {
    actor: "human",
    repair: `Leave this edit out. The policy is edited on a branch from ${from}, and once that has landed, ${name} can merge it, or cherry-pick each edit in turn`,
  };
}

/** A repair is carried out in a clone, which may take the work to be for another branch. */
export function aimedAt(name: string, finding: Finding): Finding {
  const { next } = finding;
  if (!next?.command?.extends(VOUCH_COMMAND)) return finding;
  return { ...finding, next: { ...next, command: next.command.with("--for", name) } };
}
