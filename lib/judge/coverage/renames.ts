// Which of the target's renames an edit may follow. Nothing records their order, so a name that two files have had is not followed.

import type { Group, Rename, SignedEdit } from "./edits.ts";
import { groupsOf, renamesIn } from "./edits.ts";

/** What the target has gained since one commit. */
export interface Gained {
  edits: readonly SignedEdit[];
  hadAtFirst(path: string): Promise<boolean>;
}

/** The renames that lead on from these paths. Each comes after the one that leads to it. */
export async function renamesToFollow(
  paths: readonly string[],
  histories: readonly Gained[],
): Promise<Rename[]> {
  const nextName = new Map(renamesIn(histories.flatMap(({ edits }) => edits)));
  const isShared = async (name: string) =>
    (await Promise.all(histories.map((gained) => hadSeveralFiles(name, gained)))).includes(true);

  const followed = new Map<string, string>();
  for (const path of paths) {
    const chain = new Set([path]);
    for (const from of chain) {
      const to = nextName.get(from);
      if (!to || (await isShared(from)) || (await isShared(to))) break;
      // A longer chain may end in one that is known, which then moves behind it.
      followed.delete(from);
      followed.set(from, to);
      chain.add(to);
    }
  }
  return [...followed];
}

export async function hadSeveralFiles(
  name: string,
  { edits, hadAtFirst }: Gained,
): Promise<boolean> {
  const arrivals = new Set<string | null>();
  const departures = new Set<string | null>();
  for (const { source, delta, olds } of edits) {
    const [from, to] = [olds.includes(null) ? null : source, delta.new ? delta.path : null];
    if (from === to) continue;
    if (to === name) arrivals.add(from);
    if (from === name) departures.add(to);
  }
  const first = (await hadAtFirst(name)) ? 1 : 0;
  const isReused = departures.size > 1 || (departures.size > 0 && first + arrivals.size > 1);
  return isReused && !(await isOneFile(name, edits, hadAtFirst));
}

export const vacates = (name: string, { source, delta }: SignedEdit) =>
  source === name && (delta.path !== name || delta.new === null);

/** Whether the renames around a name only move a single file, as there and back. `has` may describe either end of them. */
export async function isOneFile(
  name: string,
  edits: readonly SignedEdit[],
  has: (path: string) => Promise<boolean>,
): Promise<boolean> {
  const group = groupsOf([name], edits).find(({ paths }) => paths.includes(name)) as Group;
  if (group.edits.some(({ olds, delta }) => olds.includes(null) || !delta.new)) return false;
  return (await Promise.all(group.paths.map(has))).filter(Boolean).length === 1;
}

/**
 * The agent chooses an edit's base, and can make up what a side commit holds. So a rename is followed only if the
 * target's whole archive has it, and knows of no second file at either name.
 */
export async function confirmed(
  renames: readonly Rename[],
  archive: readonly SignedEdit[],
  hasNow: (path: string) => Promise<boolean>,
): Promise<Rename[]> {
  // A vouch may say that a rename had landed, where none did.
  const made = renamesIn(archive.filter(({ delta }) => !delta.landed));
  const groups = groupsOf([], archive);

  const wasShared = async (name: string) => {
    const { paths, edits } = groups.find((group) => group.paths.includes(name)) as Group;
    const deleted = edits.filter(({ delta }) => !delta.new).length;
    const present = (await Promise.all(paths.map(hasNow))).filter(Boolean).length;
    const leaving = edits.filter((edit) => vacates(name, edit));
    const exits = new Set(leaving.map(({ delta }) => delta.new && delta.path));
    return deleted + present > 1 && exits.size + Number(await hasNow(name)) > 1;
  };

  const sound: Rename[] = [];
  for (const [from, to] of renames) {
    const wasMade = made.some((rename) => rename[0] === from && rename[1] === to);
    if (wasMade && !(await wasShared(from)) && !(await wasShared(to))) sound.push([from, to]);
  }
  return sound;
}
