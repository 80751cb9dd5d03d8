// Where an approval counts.
//
//   signed for   on the target   on develop                 on release/1
//   the target   yes             once the target has it     once the target has it
//   develop      yes             yes                        once the target has it
//   release/1    no              no                         yes
//
// An approval that comes from another branch does not count once it has been reverted there.

import { mayReachTarget } from "../../workflow/branches/guarded.ts";
import type { Signed } from "../../workflow/change.ts";
import { type Delta, pathsOf } from "../../workflow/manifest.ts";
import { identify } from "../../workflow/people.ts";
import { isGuarded, isPolicyPath, type Policy } from "../../workflow/policy.ts";
import type { Trust } from "../../workflow/policy-chain.ts";
import { botNamed } from "../../workflow/signers/bots.ts";
import { asFirstSigned } from "./cosigners.ts";
import { editsIn } from "./edits.ts";
import type { BranchFacts, CoverageFacts, Lookups } from "./facts.ts";
import { followPolicyEdits, type PolicyChain } from "./policy-edits.ts";
import {
  codeApprovals,
  type Flaw,
  rivalManifests,
  type SignedManifest,
} from "./signed-manifests.ts";
import type { StrayPolicy } from "./stray-policies.ts";
import { asMadeOn, undoneOn } from "./undone.ts";
import { weigh } from "./weigh.ts";

export interface Rules {
  facts: CoverageFacts;
  chain: PolicyChain;
  strays: StrayPolicy[];
  /** False where a policy that the branch lacks left the path free, or held it with this very content. */
  answersFor(gap: Delta): boolean;
}

/** The policies that a move is judged by. On a guarded branch those are the target's, whatever its own tree holds. */
export function rulesFor(facts: CoverageFacts): Rules {
  const { branch } = facts;
  const always = () => true;
  if (!branch) return { facts, ...followPolicyEdits(facts), answersFor: always };

  // A policy edit was held to the clock when it reached the target.
  const { chain: own, strays } = followPolicyEdits({ ...facts, now: undefined });
  const { trust } = branch.target;
  if (!facts.past) {
    const present = { ...facts, policy: trust.current, trustAfter: trust };
    return { facts: present, chain: [{ policy: trust.current }], strays, answersFor: always };
  }

  const last = (own.at(-1) as PolicyChain[number]).policy;
  const reached = branch.chain.findIndex(({ policy }) => policy.id === last.id);
  const lacking = branch.chain.slice(reached + 1);
  return {
    facts,
    chain: [...own, ...lacking.map((edit) => withPathsOf(last, edit))],
    strays,
    answersFor: (gap) => !lacking.some(({ policy }) => allows(policy, gap)),
  };
}

function allows({ settings, files }: Policy, { path, new: entry }: Delta): boolean {
  if (isPolicyPath(settings, path)) return (files[path] ?? null) === entry;
  return !isGuarded(settings, path);
}

/** An edit accepts what it starts to guard as the target had it, which says nothing of a branch that lacks the edit. */
function withPathsOf({ settings: own }: Policy, { policy, grant: signed }: PolicyChain[number]) {
  const settings = { ...policy.settings, guarded: own.guarded, protected: own.protected };
  const grant = { gate: "policy" as const, digest: "", previous: [], files: policy.files };
  return { policy: { ...policy, settings }, grant: { ...grant, keeps: signed?.keeps } };
}

/** Weighs an approval, and then asks whether it is for the branch that moves. */
export async function weighHere(
  record: Signed,
  chain: PolicyChain,
  facts: CoverageFacts,
  lookups: Lookups,
): Promise<SignedManifest | undefined> {
  const { branch, past } = facts;
  const signed = await weigh(record, branch && past ? branch.chain : chain, facts, lookups);
  if (!signed) return undefined;
  if (branch) return onBranch(record, signed, branch, facts, lookups);
  return signed.grant.branch ? onTarget(record, signed, facts, lookups) : signed;
}

/** The other branch may only take an approval away: the target's guarantee rests on no other. */
async function onTarget(
  record: Signed,
  signed: SignedManifest,
  facts: CoverageFacts,
  lookups: Lookups,
): Promise<SignedManifest> {
  if (!mayReachTarget(signed.grant)) return carried(signed, forRelease(signed));
  if (signed.flaw || facts.past) return carried(signed);
  const name = signed.grant.branch as string;
  const tip = await lookups.tipOf(name);
  const standing = tip ? await undoneOn({ name, tip }, record, signed, facts, lookups) : signed;
  return carried({ ...standing, isNewToTarget: true });
}

async function onBranch(
  record: Signed,
  signed: SignedManifest,
  { name, target, chain }: BranchFacts,
  facts: CoverageFacts,
  lookups: Lookups,
): Promise<SignedManifest> {
  const isOwn = signed.grant.branch === name;
  if (!mayReachTarget(signed.grant)) return isOwn ? signed : carried(signed, forRelease(signed));

  const { tip, trust } = target;
  const home = { name: trust.current.settings.target, tip, doubtsSigner: lacksAuthority(signed) };
  const copy = await lookups.recordAt(tip, record.folder);
  if (!copy || !hasReceiptsOf(copy, record, facts.root)) {
    const text = `it was signed for ${signed.grant.branch ?? home.name}, and has not landed on ${home.name}`;
    return isOwn ? signed : carried(signed, { code: "branch", text });
  }
  // An audit cannot know whether the backport or the revert came first.
  if (facts.past) return carried(signed);
  if (hasRival(copy, signed, trust)) {
    const text = `its record on ${home.name} holds another version, which may be the one that landed`;
    return isOwn ? signed : carried(signed, { code: "branch", text });
  }

  const provesNothing = ({ policy }: PolicyChain[number]) =>
    mayTakeUnweighed(policy, signed) || hasBotsKey(record, policy);
  if (signed.flaw && chain.some(provesNothing)) return carried(signed);

  // The target has held it to the checks of its day, and a later edit that takes authority away says whether it stays.
  const landed = await weigh(record, chain, { ...facts, past: true, now: undefined }, lookups);
  // A bot's hunks are placed here now, so within the keys that it has now.
  const { bot } = signed;
  const weighed = landed?.version === signed.version ? { ...landed, bot } : signed;
  if (weighed.flaw) return carried(weighed);
  // The target's copy may hold more signatures, and was judged with them.
  const asLanded = await asFirstSigned(weighed, copy, facts, lookups);
  const standing = await undoneOn(home, record, asLanded, facts, lookups);
  if (signed.flaw && makesNoEdit(standing)) return carried(signed);
  return carried(isOwn ? standing : await asMadeOn(home, standing, lookups));
}

const lacksAuthority = ({ flaw }: SignedManifest) =>
  flaw?.code === "signer" || flaw?.code === "awaits-signers";

/** In a pilot, or where its paths are not code, the target takes a record whatever is wrong with it. */
function mayTakeUnweighed({ settings }: Policy, { grant }: SignedManifest): boolean {
  const isCode = (path: string) => isGuarded(settings, path);
  return settings.outside_changes === "report" || !pathsOf(grant.manifest).every(isCode);
}

/** The target objects to a flawed approval only through its edits. One with none left could still excuse or strike. */
function makesNoEdit(signed: SignedManifest): boolean {
  return editsIn(signed).every(({ delta }) => signed.replacedAt?.includes(delta.path));
}

/** No screen showed a bot's hunks. They could hide other lines, or a revert, for the day when it has lost its authority. */
function hasBotsKey({ approvals }: Signed, policy: Policy): boolean {
  return approvals.some(
    ({ signature }) => signature && botNamed(policy.settings, identify(signature, policy).person),
  );
}

/** Whether these very approvals finish the change on the target, rather than ones that replaced them. */
function hasReceiptsOf(copy: Signed, record: Signed, root: string): boolean {
  const receipts = new Set(codeApprovals(copy, root).map(({ receipt }) => receipt));
  return codeApprovals(record, root).every(({ receipt }) => receipts.has(receipt));
}

/** An unsigned version counts too: where no signer had authority, the target weighed whichever came first. */
function hasRival(copy: Signed, signed: SignedManifest, trust: Trust): boolean {
  const onTarget = { root: trust.root, policy: trust.current, trustAfter: trust };
  return rivalManifests(copy, onTarget).some(({ version }) => version !== signed.version);
}

const forRelease = ({ grant }: SignedManifest): Flaw => ({
  code: "branch",
  text: `it was signed for ${grant.branch}, and counts only there`,
});

const carried = (signed: SignedManifest, flaw = signed.flaw): SignedManifest => ({
  ...signed,
  flaw,
  isCarried: true,
});
