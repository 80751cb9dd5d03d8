// What a change's requirements replace, and who else has replaced the same. This is for a signer, so it keeps no cache.

import { Undecided } from "../../errors.ts";
import { branchName, recentBranches } from "../../git/refs.ts";
import { archivedBetween } from "../../store/history/archive.ts";
import { targetTips } from "../../store/history/target.ts";
import type { Change } from "../../workflow/change.ts";
import { gatesFrom } from "../../workflow/definition.ts";
import { gateState } from "../../workflow/gates.ts";
import { findPromised, type Promising, parseRef } from "../../workflow/trace/in-force.ts";
import { gateOfRequirement, tracedRequirements } from "../../workflow/trace/requirements.ts";
import type { Session } from "../transaction/session.ts";
import { Archive } from "./archive.ts";
import { promisesAround, type SignedRequirement } from "./spec.ts";

const MOST_BRANCHES = 20;

/** Each is a sentence for the screen. */
export interface Replacements {
  replaced: string[];
  conflicts: string[];
  unknown: string[];
}

/** A change that is signed, and is not in this branch's archive. */
interface Elsewhere extends Promising {
  where: string;
}

export async function readReplacements(session: Session, change: Change): Promise<Replacements> {
  const replacing = tracedRequirements(change).flatMap(({ id, replaces }) =>
    replaces ? { id, replaces } : [],
  );
  const names = replacing.map(({ replaces }) => parseRef(replaces).change);
  const finished = await promisesAround(new Archive(session), names);
  const all = finished.filter((one) => one.change.id !== change.id);
  const others = (await signedElsewhere(session)).filter(({ id }) => id !== change.id);

  const found: Replacements = { replaced: [], conflicts: [], unknown: [] };
  for (const { id, replaces } of replacing) {
    const old = findPromised(all, replaces);
    if (!old) {
      found.unknown.push(`${id} replaces ${replaces}`);
      continue;
    }
    found.replaced.push(`${old.ref}, by ${id}: ${old.requirement.text}`);
    const heirs = old.replacedBy.filter((heir) => heir.change.id !== change.id);
    const rivals = [
      ...heirs.map(({ ref, requirement }) => `${ref} does: ${requirement.text}`),
      ...others.flatMap((other) => rivalsIn(other, old, all)),
    ];
    found.conflicts.push(...rivals.map((rival) => `${id} replaces ${old.ref}, as ${rival}`));
  }
  return found;
}

function rivalsIn(other: Elsewhere, old: SignedRequirement, all: SignedRequirement[]): string[] {
  return other.requirements
    .filter(({ replaces }) => replaces && findPromised(all, replaces) === old)
    .map(({ id, text }) => `${other.name}/${id} does (${other.where}): ${text}`);
}

/** Open here, or open or finished on the target or on a recently used branch. */
async function signedElsewhere(session: Session): Promise<Elsewhere[]> {
  const { repo, reader, head, trust, view: ours } = session;
  const { target } = trust.current.settings;
  const [tips, branches] = await Promise.all([
    targetTips(repo, target),
    recentBranches(repo, MOST_BRANCHES),
  ]);
  const places = [
    { tip: head, branch: "this branch" },
    ...tips.map((tip) => ({ tip, branch: target })),
    ...branches.map(({ tip, ref }) => ({ tip, branch: branchName(ref) })),
  ];

  const found = new Map<string, Elsewhere>();
  for (const { tip, branch } of places) {
    for (const change of await changesIn(session, tip, branch).catch(unreadable)) {
      const isArchivedHere = await reader.hasArchived(ours, change.id);
      if (!isArchivedHere && !found.has(change.id)) found.set(change.id, change);
    }
  }
  return [...found.values()];
}

/** Another branch, say in a newer format, must not stand in the way of this signature. */
function unreadable(error: unknown): Elsewhere[] {
  if (error instanceof Undecided) return [];
  throw error;
}

async function changesIn(session: Session, tip: string, branch: string): Promise<Elsewhere[]> {
  const { reader, head } = session;
  const view = await reader.view(tip);
  const { trust } = view;
  if (!trust) return [];

  const there = { ...session, head: tip, view, trust };
  const filed = await Promise.all(
    (await archivedBetween(reader, head, tip)).map(async ({ folder }) => {
      return { folder, tree: (await reader.folderTree(view, folder)) ?? "" };
    }),
  );
  const finished = (await new Archive(there).recallFew(filed)).map((record) => record.finished);
  const open = (await reader.openChanges(view, trust)).map((change) => {
    const isSigned = ({ id }: { id: string }) => {
      const gate = gateOfRequirement(change, id, gatesFrom(change.workflow));
      return gate !== undefined && gateState(change, gate, trust).open;
    };
    const requirements = tracedRequirements(change).filter(isSigned);
    return { id: change.id, name: change.state.name, requirements, where: `open on ${branch}` };
  });
  return [...finished.map((change) => ({ ...change, where: `finished on ${branch}` })), ...open];
}
