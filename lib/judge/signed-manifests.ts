import type { CodeGrant } from "../workflow/approval.ts";
import { type Approval, grantFor } from "../workflow/approval.ts";
import type { Signed } from "../workflow/change.ts";
import { RESULT } from "../workflow/definition.ts";
import { liveApprovals } from "../workflow/gates.ts";
import { approver, tally } from "../workflow/people.ts";
import type { Policy } from "../workflow/policy.ts";
import { ownApprovals } from "../workflow/policy-chain.ts";

/** A finished change or a vouch that is new to the target. */
export interface SignedManifest {
  id: string;
  folder: string;
  /** A change's name. A vouch has none. */
  name?: string;
  grant: CodeGrant;
  signedAt: string;
  people: string[];
  /** Why it covers nothing. */
  problem?: string;
  /** More people must sign it. */
  awaitsSigners?: boolean;
}

/**
 * `policies` are the target's and then those approved in the same step. An approval that names an
 * older one is judged by the target's, so an old fork point brings back no key and no weaker rule.
 */
export function signedManifest(
  record: Signed,
  root: string,
  policies: Policy[],
  now?: number,
): SignedManifest | undefined {
  const { id, folder, state } = record;
  // An abandoned change covers nothing.
  if (state && state.journal.at(-1)?.event !== "advance") return undefined;
  const gate = state ? RESULT : "vouch";
  const approvals = state
    ? liveApprovals(record, gate, root)
    : ownApprovals(record, root).filter((one) => grantFor(one, gate));
  const policyFor = ({ statement }: Approval) =>
    policies.find((policy) => policy.id === statement?.policy) ?? (policies[0] as Policy);

  const tallies = tally(approvals, gate, policyFor, now);
  const best = tallies.find(({ open }) => open) ?? tallies[0];
  const approval = best?.approvals[0] ?? approvals[0];
  const grant = approval && grantFor(approval, gate);
  if (!approval?.statement || !grant) return undefined;

  const found = {
    id,
    folder,
    name: state?.name,
    grant,
    signedAt: approval.statement.signed_at,
    people: best?.people ?? [],
  };
  if (best?.open) return found;
  if (!best)
    return { ...found, problem: approver(approval, gate, policyFor(approval), now).problem };
  return {
    ...found,
    awaitsSigners: true,
    problem: `it has ${best.people.length} of the ${best.required} approvals it needs`,
  };
}
