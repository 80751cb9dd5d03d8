// Which of the arriving policy edits count.
import type { Approval, PolicyGrant } from "../../workflow/approval.ts";
import { sameGrant } from "../../workflow/approval.ts";
import type { Signed } from "../../workflow/change.ts";
import { canonical } from "../../workflow/digest.ts";
import { tally } from "../../workflow/people.ts";
import type { Policy } from "../../workflow/policy.ts";
import type { PolicyRecord } from "../../workflow/policy-chain.ts";
import { followPolicy, lineTo, ownApprovals } from "../../workflow/policy-chain.ts";
import { botNamed, losesKeys } from "../../workflow/signers/bots.ts";
import type { CoverageFacts } from "./facts.ts";
import { codeApprovals, isLastSigned, openTally } from "./signed-manifests.ts";
import { type StrayPolicy, skipping, usurping, whyStray } from "./stray-policies.ts";

/** A policy, with the signed edit that brought it. The target's own comes first, and has none. */
export type PolicyChain = [
  { policy: Policy; grant?: undefined },
  ...{ policy: Policy; grant: PolicyGrant }[],
];

type Arriving = Pick<
  CoverageFacts,
  "root" | "policy" | "policyRecords" | "trustAfter" | "now" | "newerPolicy"
>;

export function followPolicyEdits(facts: Arriving): { chain: PolicyChain; strays: StrayPolicy[] } {
  const { root, policy: start, policyRecords, trustAfter, now } = facts;
  if (policyRecords.length === 0) return { chain: [{ policy: start }], strays: [] };

  const records = new Map(policyRecords.map((record) => [record.id, record]));
  const reached = followPolicy(start, policyRecords, root, now);
  const last = reached.at(-1) ?? start;
  const line = lineTo(last, reached, records);

  // The next landing starts from what the tree says, so that must be the policy reached here, with no loose end.
  const loose = new Set([...(trustAfter?.latest ?? []), trustAfter?.current.id]);
  const named = new Set([start.id, last.id]);
  joinedBy(records.get(last.id)?.grant, records, named);
  const strays = [...records.keys()].filter(
    (id) => id !== last.id && (loose.has(id) || !named.has(id)),
  );
  if (strays.length === 0 && trustAfter && trustAfter.current.id !== last.id)
    strays.push(trustAfter.current.id);

  const edits = line.flatMap(({ policy, grant }) => (policy && grant ? [{ policy, grant }] : []));
  return {
    chain: [{ policy: start }, ...edits],
    strays: [
      ...strays.map((id) => whyStray(id, reached, facts)),
      ...usurpers(line, records, facts).map(usurping),
      ...(skipsInRetrospect(line, facts) ? [skipping(last.id)] : []),
    ],
  };
}

/** A join that is signed under two policies could make a fork pass, from then on, for what the target has had. */
function skipsInRetrospect(
  line: readonly PolicyRecord[],
  { policy, trustAfter, now }: Arriving,
): boolean {
  if (now === undefined || line.length === 0) return false;
  return [policy, ...line].some(({ id }) => trustAfter?.forks.includes(id));
}

/** Someone whom one fork removed could otherwise make a fork of their own, join the two, and so return. */
function usurpers(
  line: readonly PolicyRecord[],
  records: ReadonlyMap<string, PolicyRecord>,
  { root, trustAfter }: Arriving,
): string[] {
  const seen = new Set(line.map(({ id }) => id));
  return line.flatMap((join) => {
    const removals = joinedBy(join.grant, records, seen).filter(
      ({ id, grant }) => grant?.keeps && trustAfter?.policies[id],
    );
    const approvedUnder = ({ policy }: PolicyRecord) =>
      tally(ownApprovals(join, root), "policy", () => policy).some(({ grant }) =>
        sameGrant(grant, join.grant),
      );
    return removals.every(approvedUnder) ? [] : [join.id];
  });
}

/** The records that a policy edit names, at any distance, and that are not `seen` yet. It adds them there. */
export function joinedBy(
  grant: PolicyGrant | undefined,
  records: ReadonlyMap<string, PolicyRecord>,
  seen: Set<string>,
): PolicyRecord[] {
  return [...(grant?.previous ?? []), ...(grant?.discards ?? [])].flatMap((id) => {
    const record = seen.has(id) ? undefined : records.get(id);
    seen.add(id);
    return record ? [record, ...joinedBy(record.grant, records, seen)] : [];
  });
}

/** Whether an approval that was enough before an edit might not be after it. */
export function takesAuthority(before: Policy, after: Policy): boolean {
  const rules = ({ settings }: Policy) =>
    canonical([settings.gates, settings.owners, settings.require_touch, settings.require_pin]);
  const limitsOf = ({ settings }: Policy, name?: string) =>
    canonical(botNamed(settings, name) ?? null);
  const listed = new Set(after.signers.map(canonical));
  return (
    rules(before) !== rules(after) ||
    before.signers.some(
      ({ principals: [name] }) => limitsOf(before, name) !== limitsOf(after, name),
    ) ||
    before.signers.some((signer) => !listed.has(canonical(signer)))
  );
}

/**
 * The approvals of a record that outlive each later loss of authority, from the policy at `from` on. An edit that
 * takes authority away names those that stay valid, so no verdict depends on which of two commits came first.
 */
export function survivingApprovals(
  record: Signed,
  approvals: readonly Approval[],
  chain: PolicyChain,
  from: number,
): readonly Approval[] {
  let surviving = approvals;
  for (let at = from + 1; at < chain.length; at++) {
    const [before, after] = [chain[at - 1], chain[at]];
    if (!before || !after?.grant?.keeps) continue;
    if (!loseAuthority(record, surviving, before.policy, after.policy)) continue;
    // A later edit may keep what landed while the first was on its way.
    const keepers = chain.slice(at).flatMap(({ grant }) => grant ?? []);
    surviving = surviving.filter(({ digest = "" }) =>
      keepers.some((grant) => keptBy(grant).has(digest)),
    );
  }
  return surviving;
}

/** What a bot changed is known only from its files, so any key that it loses in one of them counts. */
function loseAuthority(
  record: Signed,
  approvals: readonly Approval[],
  before: Policy,
  after: Policy,
): boolean {
  const wasOpen = openTally(record, approvals, before);
  if (!wasOpen) return false;
  const open = openTally(record, approvals, after);
  if (!open || !isLastSigned(open.grant, record, approvals)) return true;
  const [was, is] = [botNamed(before.settings, wasOpen.bot), botNamed(after.settings, open.bot)];
  if (!is) return false;
  // It would go on being weighed as it was, with none of the limits of the bot that now carries it.
  if (!was || open.bot !== wasOpen.bot) return true;
  return open.grant.manifest.some(({ path }) => losesKeys(was, is, path));
}

const keptSets = new WeakMap<PolicyGrant, Set<string>>();

function keptBy(grant: PolicyGrant): Set<string> {
  const kept = keptSets.get(grant) ?? new Set(grant.keeps);
  keptSets.set(grant, kept);
  return kept;
}

/** The approvals on the target that these policy edits would void without naming them. */
export function unkeptApprovals(
  landed: readonly Signed[],
  root: string,
  chain: PolicyChain,
): { record: Signed; digests: string[] }[] {
  return landed.flatMap((record) => {
    const approvals = codeApprovals(record, root);
    const surviving = survivingApprovals(record, approvals, chain, 0);
    const lost = approvals.filter(
      (approval) => approval.signature && !surviving.includes(approval),
    );
    return lost.length > 0 ? [{ record, digests: lost.flatMap(({ digest }) => digest ?? []) }] : [];
  });
}
