import { alteredQuestions, describeAlteration, isAmong, questionsOf } from "./answers.ts";
import { type Approval, grantFor, manifestOf, type SignedQuestion } from "./approval.ts";
import type { Change, Signed } from "./change.ts";
import { gatesFrom, RESULT } from "./definition.ts";
import { listSome } from "./finding.ts";
import { type Manifest, pathsOf, sameManifest } from "./manifest.ts";
import { type EarlierSigners, identify, type Tally, tally } from "./people.ts";
import { rulingGate } from "./policy.ts";
import { ownApprovals, policyNamedBy, type Trust } from "./policy-chain.ts";
import { type Missing, missingSignatures } from "./signers/missing.ts";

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
    if (!signedOn || !grantFor(approval, gate) || signedOn.length > at) return false;
    if (change.journalDigests[signedOn.length] !== signedOn.digest) return false;
    const since = journal.slice(signedOn.length, at);
    return !since.some(({ voids }) => voids?.includes(gate));
  });
}

/** A voided signature counts too: its signer has still had a hand in the change. */
export function earlierSigners(change: Signed, trust: Trust): EarlierSigners {
  const placeOf = (approval: Approval) => approval.statement?.journal?.length ?? Infinity;
  return (gates, later) => {
    const names = ownApprovals(change, trust.root)
      .filter((one) => placeOf(one) <= placeOf(later) && gates.some((gate) => grantFor(one, gate)))
      .flatMap((one) => {
        const policy = policyNamedBy(trust, one);
        return (one.signature && policy && identify(one.signature, policy).person) || [];
      });
    return [...new Set(names)];
  };
}

/** The signatures that a gate lacks for its present content. For the result, `manifest` is its code. */
export function missingFor(
  change: Change,
  gate: string,
  trust: Trust,
  manifest?: Manifest,
  scopeGate?: string,
): Missing[] {
  const { signed } = gateState(change, gate, trust, manifest);
  if (signed) return signed.missing;
  const signersOf = (gates: readonly string[]) =>
    earlierSigners(change, trust)(gates, { file: "" });
  const ruling = rulingGate(gate, scopeGate);
  const paths = gate === RESULT ? pathsOf(manifest ?? []) : [];
  return missingSignatures(trust.current.settings, { gate: ruling, paths, people: [], signersOf });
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
    if (grant?.digest !== change.gates[gate]?.digest) return false;
    if (alteredQuestions(change, grant).length > 0) return false;
    return !landing || sameManifest(manifestOf(grant) ?? [], manifest);
  });
  // A result has yet to land, and the target judges it by today's policy.
  const policyFor = (approval: Approval) =>
    landing ? trust.current : policyNamedBy(trust, approval);
  const tallies = tally(current, gate, policyFor, { earlier: earlierSigners(change, trust) });
  const signed = tallies.find(({ open }) => open) ?? tallies[0];
  return {
    gate,
    open: signed?.open ?? false,
    signed,
    stale: signed ? undefined : live.find((one) => !current.includes(one)),
  };
}

/** The latest approval of a gate, whether or not it still counts. */
export function lastApproval(
  { approvals }: { approvals: readonly Approval[] },
  gate: string,
): Approval | undefined {
  return approvals
    .filter((approval) => approval.signature && grantFor(approval, gate))
    .sort((a, b) => ((a.statement?.signed_at ?? "") < (b.statement?.signed_at ?? "") ? -1 : 1))
    .at(-1);
}

/** Why an earlier approval no longer opens its gate. */
export function whyStale(change: Change, gate: string, earlier: Approval): string {
  const grant = grantFor(earlier, gate);
  const edited = editedSubjects(change, gate, earlier);
  if (edited.length > 0) return `${edited.join(" and ")} changed after approval`;
  if (grant?.digest !== change.gates[gate]?.digest)
    return "something it builds on changed after approval";
  const altered = alteredQuestions(change, grant).map((one) => describeAlteration(change, one));
  if (altered.length > 0) return `${listSome(altered, 3)} after approval`;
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
  const { journal } = change.state;
  const index = journal.findLastIndex((entry) => entry.event === "reject" && entry.gate === gate);
  return index < 0 || isApprovedSince(change, gate, trust, index)
    ? undefined
    : journal[index]?.reason;
}

/** Whether a gate was signed after the journal's entry at this index. */
export function isApprovedSince(change: Change, gate: string, trust: Trust, index: number) {
  return ownApprovals(change, trust.root).some(
    (approval) => grantFor(approval, gate) && (approval.statement?.journal?.length ?? 0) > index,
  );
}

/** The questions, as they read now, that no approval in force has signed just so. */
export function unsignedQuestions(change: Change, trust: Trust, gates: string[]): SignedQuestion[] {
  const signed = gates.flatMap((gate) => {
    const approvals = gateState(change, gate, trust).signed?.approvals ?? [];
    return approvals.flatMap((approval) => grantFor(approval, gate)?.questions ?? []);
  });
  const isSigned = isAmong(signed);
  return questionsOf(change).filter((question) => !isSigned(question));
}

/**
 * The questions that a signature on this gate covers. A workflow's gates take them all, which is how
 * one edit voids the approvals that follow. A request follows nothing, and takes only what is new.
 */
export function questionsFor(change: Change, gate: string, trust: Trust): SignedQuestion[] {
  if (!change.requests[gate]) return questionsOf(change);
  const workflowGates = gatesFrom(change.workflow).map(({ id }) => id);
  return unsignedQuestions(change, trust, workflowGates);
}

/** What the gate approves that is no longer as it was signed. */
export function editedSubjects(change: Change, gate: string, earlier: Approval): string[] {
  const signed = grantFor(earlier, gate)?.subjects ?? {};
  const present = change.gates[gate]?.subjects ?? {};
  return Object.keys({ ...signed, ...present }).filter(
    (subject) => signed[subject] !== present[subject],
  );
}
