import { type Approval, grantFor, manifestOf } from "./approval.ts";
import type { Change, Signed } from "./change.ts";
import { RESULT } from "./definition.ts";
import { type Manifest, sameManifest } from "./manifest.ts";
import { type Tally, tally } from "./people.ts";
import { ownApprovals, policyNamedBy, type Trust } from "./policy-chain.ts";

/** The approvals of a gate that were signed on this journal and that no entry before index `at` has voided. */
export function liveApprovals(
  change: Signed,
  gate: string,
  root: string,
  at = Infinity,
): Approval[] {
  const journal = change.state?.journal ?? [];
  return ownApprovals(change, root).filter((approval) => {
    const signedOn = approval.statement?.journal;
    if (
      !signedOn ||
      signedOn.length > at ||
      change.journalDigests[signedOn.length] !== signedOn.digest
    )
      return false;
    return (
      grantFor(approval, gate) &&
      !journal.slice(signedOn.length, at).some(({ voids }) => voids?.includes(gate))
    );
  });
}

export interface GateState {
  gate: string;
  open: boolean;
  /** Who has signed the gate's present content. */
  signed?: Tally;
  /** A live approval of something else, which a fall-back must void. */
  stale?: Approval;
}

/** Without a manifest, `result` is judged on its artifacts alone. */
export function gateState(
  change: Change,
  gate: string,
  trust: Trust,
  manifest?: Manifest,
): GateState {
  const live = liveApprovals(change, gate, trust.root).filter(({ signature }) => signature);
  const landing = gate === RESULT && manifest !== undefined;
  const current = live.filter((approval) => {
    const grant = grantFor(approval, gate);
    return (
      grant?.digest === change.gates[gate]?.digest &&
      (!landing || sameManifest(manifestOf(grant) ?? [], manifest))
    );
  });
  // A result has yet to land, and the target judges it by today's policy.
  const tallies = tally(current, gate, (approval) =>
    landing ? trust.current : policyNamedBy(trust, approval),
  );
  const signed = tallies.find(({ open }) => open) ?? tallies[0];
  return {
    gate,
    open: signed?.open ?? false,
    signed,
    stale: signed ? undefined : live.find((one) => !current.includes(one)),
  };
}

/** The latest approval of a gate, whether or not it still counts. */
export function lastApproval(change: Signed, gate: string): Approval | undefined {
  return change.approvals
    .filter((approval) => approval.signature && grantFor(approval, gate))
    .sort((a, b) => ((a.statement?.signed_at ?? "") < (b.statement?.signed_at ?? "") ? -1 : 1))
    .at(-1);
}

/** Why an earlier approval no longer opens its gate. */
export function whyStale(change: Change, gate: string, earlier: Approval): string {
  const grant = grantFor(earlier, gate);
  const [signed, present] = [grant?.subjects ?? {}, change.gates[gate]?.subjects ?? {}];
  const edited = Object.keys({ ...signed, ...present }).filter(
    (subject) => signed[subject] !== present[subject],
  );
  if (edited.length > 0) return `${edited.join(" and ")} changed after approval`;
  if (grant?.digest !== change.gates[gate]?.digest)
    return "something it builds on changed after approval";
  const voiding = change.state.journal
    .slice(earlier.statement?.journal?.length)
    .findLast(({ voids }) => voids?.includes(gate));
  if (voiding) return `its approval was voided by a ${voiding.event.replace("_", "-")}`;
  return gate === RESULT
    ? "the code or the signers changed after approval"
    : "its approval does not hold for this journal or root";
}

/** The reason that a person gave for turning a gate down, until it is approved. */
export function rejection(change: Change, gate: string, trust: Trust): string | undefined {
  const entry = change.state.journal.findLast(
    (entry) => entry.event === "reject" && entry.gate === gate,
  );
  const approvedSince = (approval: Approval) =>
    entry &&
    grantFor(approval, gate) &&
    (approval.statement?.journal?.length ?? 0) > change.state.journal.indexOf(entry);
  return ownApprovals(change, trust.root).some(approvedSince) ? undefined : entry?.reason;
}
