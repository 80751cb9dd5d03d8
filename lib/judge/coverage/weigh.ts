// Which of the arriving approvals count.

import type { Signed } from "../../workflow/change.ts";
import { isGuarded, type Policy } from "../../workflow/policy.ts";
import type { Trust } from "../../workflow/policy-chain.ts";
import { forgetsVoiding } from "../rules/journal-grows.ts";
import { weighKeys } from "./bot-keys.ts";
import { asFirstSigned } from "./cosigners.ts";
import { demandFlaw, type Made, unreadFlaw, workflowFlaw } from "./demands.ts";
import { editsIn } from "./edits.ts";
import type { CoverageFacts, Lookups } from "./facts.ts";
import type { PolicyChain } from "./policy-edits.ts";
import { survivingApprovals } from "./policy-edits.ts";
import type { Flaw, SignedManifest } from "./signed-manifests.ts";
import { codeApprovals, isLastSigned, signedManifest } from "./signed-manifests.ts";

/** The place in the chain of the policy that an approval was signed under. Any older one counts as the first. */
export function placeOf(policyId: string | undefined, chain: PolicyChain): number {
  return Math.max(
    0,
    chain.findIndex(({ policy }) => policy.id === policyId),
  );
}

/**
 * An approval that arrives now is weighed by the target's policy, or by the arriving one that it was signed under. So an
 * old fork point brings nothing back. An audit cannot know which policy was in force at the time, and any since will do.
 */
export async function weigh(
  record: Signed,
  chain: PolicyChain,
  facts: CoverageFacts,
  lookups: Lookups,
): Promise<SignedManifest | undefined> {
  const { signed: byKey, named, accepting, policy } = weighSigners(record, chain, facts);
  if (!byKey || byKey.flaw) return byKey;
  const laterPolicies = facts.past ? chain.slice(accepting + 1).map((one) => one.policy) : [];
  const first = await asFirstSigned(byKey, record, facts, lookups);
  const signed = await weighKeys(first, laterPolicies, lookups);
  if (signed.flaw) return signed;

  if (isWithdrawn(record, facts.open)) return { ...signed, flaw: WITHDRAWN };
  if (facts.past) return signed;
  if (await mayHideAddition(signed, facts, lookups)) return { ...signed, flaw: UNSHOWN_SOURCE };
  const made = madeBy(signed, facts.trustAfter);
  const flaw = await policyFlaw(record, made, policy, facts.trustAfter, lookups);
  // Under a later policy of the same push, a screen may fold a file that this one renames.
  const laterFlaws = chain.slice(named + 1).map(({ policy }) => unreadFlaw(made, policy.settings));
  return { ...signed, flaw: flaw ?? laterFlaws.find(Boolean) };
}

/**
 * Whether those who signed had the authority. `named` is the place in the chain of the `policy` that they signed under,
 * and `accepting` that of the first by which they had it.
 */
export function weighSigners(
  record: Signed,
  chain: PolicyChain,
  facts: Pick<CoverageFacts, "root" | "newerPolicy" | "past" | "now" | "trustAfter">,
): { signed: SignedManifest | undefined; named: number; accepting: number; policy: Policy } {
  const approvals = codeApprovals(record, facts.root);
  const named = Math.max(0, ...approvals.map(({ statement }) => placeOf(statement?.policy, chain)));
  const policyAt = (at: number) => (at === 0 && facts.newerPolicy) || (chain[at]?.policy as Policy);

  const circumstances = { now: facts.now, trust: facts.trustAfter };
  const weighAt = (at: number) => {
    const signed = signedManifest(record, approvals, () => policyAt(at), circumstances);
    if (!signed || signed.flaw) return signed;
    if (!isLastSigned(signed.grant, record, approvals)) return { ...signed, flaw: OUTDATED };
    const surviving = survivingApprovals(record, approvals, chain, at);
    if (surviving.length === approvals.length) return signed;
    const kept = signedManifest(record, surviving, () => policyAt(at), circumstances);
    return kept?.version === signed.version && !kept.flaw
      ? kept
      : { ...signed, flaw: LOST_AUTHORITY };
  };

  let [signed, accepting] = [weighAt(named), named];
  for (let at = named + 1; facts.past && signed?.flaw && at < chain.length; at++) {
    const later = weighAt(at);
    if (!later?.flaw) [signed, accepting] = [later, at];
  }
  return { signed, named, accepting, policy: policyAt(named) };
}

export const LOST_AUTHORITY: Flaw = {
  code: "signer",
  text: "a policy edit has since taken its signer's authority, and does not keep it",
};
const OUTDATED: Flaw = { code: "signer", text: "another version of it was signed later" };
const WITHDRAWN: Flaw = { code: "withdrawn", text: "it has been withdrawn" };
const UNSHOWN_SOURCE: Flaw = {
  code: "demands",
  text: "it is in format 1, and its screen may have shown a new file as a rename of one that the target lacks",
};

/** Format 1 records no renames, but its screen showed only how a new file differed from a similar one that went. */
async function mayHideAddition(
  signed: SignedManifest,
  { start, policy }: CoverageFacts,
  lookups: Lookups,
): Promise<boolean> {
  const { hunks, manifest } = signed.grant;
  if (hunks || !editsIn(signed).some(({ old }) => old === null)) return false;
  for (const { path, old } of manifest.filter((delta) => delta.new === null)) {
    const isCovered =
      isGuarded(policy.settings, path) && old === (await lookups.entryAt(start, path));
    if (!isCovered) return true;
  }
  return false;
}

/** The same change is open elsewhere, with an entry in its journal that voids this result. */
function isWithdrawn(record: Signed, open: readonly Signed[]): boolean {
  return open.some((other) => other.id === record.id && forgetsVoiding(other, record));
}

/** Format 1 recorded neither lines nor runs. It may have had as many, and as few, as its policy allowed. */
function madeBy({ grant, policy }: SignedManifest, trust: Trust | undefined): Made {
  if (grant.hunks) return grant;
  const settings = trust?.policies[policy]?.settings;
  const by = settings?.rerun === "approve" ? "signer" : "agent";
  const lines = settings?.limits.quick_lines ?? Infinity;
  return { ...grant, isFormat1: true, lines, proof: { by } };
}

async function policyFlaw(
  { state }: Signed,
  made: Made,
  policy: Policy,
  trust: Trust | undefined,
  lookups: Lookups,
): Promise<Flaw | undefined> {
  if (!state) return unreadFlaw(made, policy.settings);
  const flaw = await workflowFlaw(state, policy, trust, lookups);
  return flaw ?? demandFlaw(made, state.workflow, policy, lookups);
}
