// Which branches a server guards, and which of them leads.

import {
  commitAtRef,
  listRefs,
  listSymbolicRefs,
  mayBeSymbolic,
  referentOf,
} from "../../git/refs.ts";
import type { Repository } from "../../git/repository.ts";
import { imitates } from "../../judge/rules/ref-unambiguous.ts";
import type { Reader } from "../../store/read/reader.ts";
import type { Finding } from "../../workflow/finding.ts";
import type { Update } from "./judge-update.ts";
import { exists, type Push, targetRef } from "./push.ts";

/** Gives the ref that a push to this one would move. */
export type Resolve = (ref: string) => string;

export async function readSymbolicRefs(
  repo: Repository,
  target: string | undefined,
  pushes: Push[],
): Promise<Resolve> {
  const referents = await listSymbolicRefs(repo);
  // That list leaves out a symbolic ref whose branch does not exist yet.
  const created = pushes
    .filter(({ ref, old }) => !exists(old) && ref.startsWith("refs/heads/"))
    .map(({ ref }) => ref);
  const unlisted = target ? [`refs/heads/${target}`, ...created] : created;
  for (const ref of unlisted.filter((one) => mayBeSymbolic(repo, one))) {
    const referent = await referentOf(repo, ref);
    if (referent) referents.set(ref, referent);
  }
  return (ref) => referents.get(ref) ?? ref;
}

/** The configured target, then the one that its policy names, and so on. */
export async function followTargets(
  reader: Reader,
  first: string,
  resolve: Resolve = (ref) => ref,
): Promise<string[]> {
  const targets = new Set([resolve(first)]);
  for (const ref of targets) {
    const named = targetRef((await reader.view(await commitAtRef(reader.repo, ref))).trust);
    if (named) targets.add(resolve(named));
  }
  return [...targets];
}

export interface Leader {
  ref: string;
  tip: string;
}

/** The guarded branch that has the newest policy. Where several have, the one that it names, or else the last. */
export async function leaderOf(
  reader: Reader,
  targets: readonly string[],
  resolve: Resolve = (ref) => ref,
): Promise<Leader | undefined> {
  const branches: (Leader & { policies: number; isNamed: boolean })[] = [];
  for (const ref of targets) {
    const tip = await commitAtRef(reader.repo, ref);
    const { trust } = await reader.view(tip);
    const isNamed = resolve(targetRef(trust) ?? "") === ref;
    if (tip)
      branches.push({ ref, tip, policies: Object.keys(trust?.policies ?? {}).length, isNamed });
  }
  return branches
    .sort((a, b) => a.policies - b.policies || Number(a.isNamed) - Number(b.isNamed))
    .at(-1);
}

/**
 * Another guarded branch has a policy that grows stale, so it may only catch up, and not while the leader moves on.
 * Nor may it go where this push would take the leader: git may make one of a push's updates, and fail another.
 */
export function leavesLeader(
  { ref, base, head }: Update,
  leader: Leader | undefined,
  updates: readonly Update[],
): Finding[] {
  if (!leader || ref === leader.ref) return [];
  const leaderMove = updates.find((other) => other.ref === leader.ref);
  if (!base) return leaderMove && leaderMove.head !== head ? [startsApart(ref, leader.ref)] : [];
  if (head === leader.tip && !leaderMove) return [];
  return [
    {
      rule: "policy-approved",
      message: `${ref} has handed over to ${leader.ref}, and moves only to where that is, in a push of its own.`,
      next: { actor: "agent", repair: `Push to ${leader.ref} instead` },
    },
  ];
}

/** A new target is judged from where the leader was, and would miss what the same push gives that. */
function startsApart(ref: string, leader: string): Finding {
  return {
    rule: "policy-approved",
    message: `${ref} takes over from ${leader}, which this push moves elsewhere.`,
    next: { actor: "agent", repair: `Push ${leader} first, and then start ${ref} from there` },
  };
}

/** Until a branch became the target, any ref could have a name like its own. A deletion in the same push may yet fail. */
export async function lookAlikesOf(
  repo: Repository,
  target: string,
  updates: readonly Update[] = [],
): Promise<Finding[]> {
  const pushed = updates.filter(({ remains }) => remains).map(({ ref }) => ref);
  return [...new Set([...(await listRefs(repo)), ...pushed])]
    .filter((ref) => imitates(ref, target))
    .map((ref) => ({
      rule: "ref-unambiguous",
      message: `${ref} could be taken for the target, ${target}.`,
      next: { actor: "human", repair: "Leave it out, or delete it in a push of its own first" },
    }));
}
