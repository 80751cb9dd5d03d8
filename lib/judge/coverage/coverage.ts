// Follows each guarded path from the target's content through the signed edits, and reports what they leave unexplained.
//
// Say that the target has a.js at P'. One approval renamed it to b.js. Another, signed when it was P, adds a line.
// The two paths form a group. The rename moves P' to b.js, and the line follows it there and takes the one place where
// its context matches. If the new tree holds just that, the group is covered, in whatever commits it arrived.

import type { Delta } from "../../workflow/manifest.ts";
import { byPath, pathsOf } from "../../workflow/manifest.ts";
import { missingOwners } from "../../workflow/signers/missing.ts";
import { rulesFor, weighHere } from "./branches.ts";
import type { Group, Rename, SignedEdit } from "./edits.ts";
import { editsIn, groupsOf, namesOf, supersededNames } from "./edits.ts";
import type { Coverage, CoverageFacts, Lookups } from "./facts.ts";
import { flawedIn } from "./gaps.ts";
import type { Gap } from "./groups.ts";
import { Groups } from "./groups.ts";
import { PathStatuses } from "./path-status.ts";
import type { PolicyChain } from "./policy-edits.ts";
import type { SignedManifest } from "./signed-manifests.ts";
import { oldestFirst } from "./signed-manifests.ts";
import { TargetHistory } from "./target-history.ts";
import { isRevertedElsewhere, revivedEdits } from "./undone.ts";
import { holdingRenamesToTheirContent } from "./unread-sources.ts";
import { placeOf } from "./weigh.ts";

const GROUPS_AT_ONCE = 64;
/** An approval names this many of a path's earlier ones, which name theirs in turn. */
const MOST_NAMED = 3;

export async function findCoverage(given: CoverageFacts, lookups: Lookups): Promise<Coverage> {
  const { facts, chain, strays, answersFor } = rulesFor(given);
  const weighed = oldestFirst(
    await Promise.all(facts.records.map((record) => weighHere(record, chain, facts, lookups))),
  );
  const manifests = holdingRenamesToTheirContent(weighed, facts);
  const sound = manifests.filter(({ flaw }) => !flaw);

  const statuses = new PathStatuses(chain, facts, lookups, sound);
  const signedEdits = sound.flatMap(editsIn);
  const counted = signedEdits.filter((edit) => stillCounts(edit, chain, statuses));
  const supersededAt = supersededNames(sound);
  const isSuperseded = (edit: SignedEdit) => supersededAt(edit).length > 0;
  // The branch that these come from will take their record on the target for proof that they were merged.
  const lapsed = signedEdits.filter(
    (edit) =>
      edit.signed.isNewToTarget && !stillCounts(edit, chain, statuses) && !isSuperseded(edit),
  );
  const overruled = facts.past ? [] : droppedWithoutOwner(counted, supersededAt, chain, statuses);
  const history = new TargetHistory(facts, statuses, lookups);
  const sinceRenamed = await history.renamesFor(counted.filter(isRevertedElsewhere));
  const revived = revivedEdits(counted, isSuperseded, sinceRenamed);
  const isLeftOut = (edit: SignedEdit) =>
    revived.has(edit) || (facts.isTrail && isSuperseded(edit));
  const edits = counted.filter((edit) => !isLeftOut(edit));
  // Whoever signed a flawed approval chose the policy that it names, so on arrival that excuses nothing.
  const flawed = flawedIn({ manifests })
    .flatMap(editsIn)
    .filter((edit) => !isSuperseded(edit) && (!facts.past || stillCounts(edit, chain, statuses)));

  const changed = [
    ...pathsOf(facts.deltas),
    ...pathsOf(facts.owed ?? []),
    ...(await statuses.turnedIntoCode()),
  ];
  const paths = changed.filter((path) => statuses.isCode(path));
  const groups = new Groups(facts, chain, statuses, history, lookups);

  let gaps = await gapsIn(groupsOf(paths, edits), [], groups);
  const renames = await history.renamesFor(gaps.flatMap((gap) => gap.edits));
  if (renames.length > 0) gaps = await gapsIn(groupsOf(paths, edits, renames), renames, groups);

  const found = await withFlawedEdits(
    [...gaps, ...unsignedStrangers(facts.strangers, sound)],
    [...flawed, ...revived, ...lapsed, ...overruled],
    groups,
  );
  const all = found.filter(({ delta }) => !statuses.isCode(delta.path) || answersFor(delta));
  all.sort((a, b) => byPath(a.delta, b.delta));
  const conflicted = all.filter(({ conflicts }) => conflicts.length > 0);
  return {
    policy: (chain.at(-1) as PolicyChain[number]).policy,
    chain,
    manifests,
    strayPolicies: strays,
    uncovered: all.map(({ delta }) => delta),
    conflicts: Object.fromEntries(
      conflicted.map(({ delta, conflicts }) => [delta.path, conflicts]),
    ),
    mismatches: Object.fromEntries(
      all.flatMap(({ delta, mismatch }) => (mismatch ? [[delta.path, mismatch]] : [])),
    ),
    latest: latestKeys(edits, all),
  };
}

/** An edit counts if its source was code when it was signed, and no policy edit has since given either name a new origin. */
function stillCounts(edit: SignedEdit, chain: PolicyChain, statuses: PathStatuses): boolean {
  const { signed, source, delta } = edit;
  const signedUnder = placeOf(signed.policy, chain);
  const hasNewOrigin = (path: string) =>
    statuses.asLastCode(path).since > signedUnder ||
    statuses.turnedBeforeStart(path, signed.policy);
  if (statuses.isCode(delta.path) && hasNewOrigin(delta.path)) return false;
  if (source === delta.path) return true;
  return statuses.history(source, signedUnder).status === "code" && !hasNewOrigin(source);
}

/** To drop a rename is to decide about both its names, and only the owners of a name that it lists have had to sign. */
function droppedWithoutOwner(
  edits: readonly SignedEdit[],
  supersededAt: (edit: SignedEdit) => string[],
  chain: PolicyChain,
  statuses: PathStatuses,
): SignedEdit[] {
  const isOwned = (path: string) =>
    statuses.isCode(path) &&
    chain.some(({ policy }) => missingOwners(policy.settings, [path], []).length > 0);
  return edits.filter((edit) => {
    const listed = supersededAt(edit);
    return (
      listed.length > 0 && namesOf(edit).some((name) => !listed.includes(name) && isOwned(name))
    );
  });
}

async function gapsIn(
  all: readonly Group[],
  renames: readonly Rename[],
  groups: Groups,
): Promise<Gap[]> {
  const gaps: Gap[][] = [];
  for (let at = 0; at < all.length; at += GROUPS_AT_ONCE)
    gaps.push(
      ...(await Promise.all(
        all.slice(at, at + GROUPS_AT_ONCE).map((group) => groups.gapsIn(group, renames)),
      )),
    );
  return gaps.flat();
}

/** No hunks are followed for these, so each counts only where a screen showed it whole. */
function unsignedStrangers(strangers: readonly Delta[], sound: readonly SignedManifest[]): Gap[] {
  if (strangers.length === 0) return [];
  const identity = ({ path, new: entry }: Delta) => `${entry} ${path}`;
  const shownWhole = sound
    .flatMap(({ grant }) => grant.manifest)
    .filter(({ old, from }) => old === null && from === undefined);
  const signed = new Set(shownWhole.map(identity));
  return strangers
    .filter((delta) => !signed.has(identity(delta)))
    .map((delta) => ({ delta: { ...delta, old: null }, edits: [], conflicts: [] }));
}

/**
 * An approval that does not count must be superseded, even where its code is gone. An audit weighs more kindly than the
 * target does, and would otherwise look for an edit that never landed.
 */
async function withFlawedEdits(
  gaps: readonly Gap[],
  flawed: readonly SignedEdit[],
  groups: Groups,
): Promise<Gap[]> {
  const byName = new Map(gaps.map((gap) => [gap.delta.path, gap]));
  for (const edit of flawed) {
    for (const path of namesOf(edit).filter((name) => groups.statuses.isCode(name))) {
      const entry = await groups.landedAt(path);
      const gap = byName.get(path) ?? {
        delta: { path, old: entry, new: entry },
        edits: [],
        conflicts: [],
      };
      byName.set(path, { ...gap, conflicts: [...new Set([...gap.conflicts, edit.signed.key])] });
    }
  }
  return [...byName.values()];
}

function latestKeys(edits: readonly SignedEdit[], gaps: readonly Gap[]): Record<string, string[]> {
  const latest = new Map<string, string[]>();
  for (const edit of edits) {
    for (const path of namesOf(edit))
      latest.set(path, [...(latest.get(path) ?? []), edit.signed.key].slice(-MOST_NAMED));
  }
  // An edit that has followed a rename is known under the file's earlier name alone.
  for (const { delta, edits: made } of gaps) {
    const followed = made.filter((edit) => !namesOf(edit).includes(delta.path));
    const keys = followed.slice(-MOST_NAMED).map(({ signed }) => signed.key);
    if (keys.length > 0) latest.set(delta.path, [...keys, ...(latest.get(delta.path) ?? [])]);
  }
  return Object.fromEntries(latest);
}
