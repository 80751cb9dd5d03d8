// Whether the branch that an approval comes from has since taken it back.

import type { Signed } from "../../workflow/change.ts";
import type { Hunk } from "../../workflow/diff/hunks.ts";
import type { Line } from "../../workflow/diff/lines.ts";
import { type Entry, modeOf, oidOf } from "../../workflow/manifest.ts";
import { openFolder } from "../../workflow/paths.ts";
import { forgetsVoiding } from "../rules/journal-grows.ts";
import type { Rename, SignedEdit } from "./edits.ts";
import { editsIn, groupsOf, namesOf, reachedFrom, renamesIn, supersededBy } from "./edits.ts";
import type { CoverageFacts, Lookups } from "./facts.ts";
import type { Revert, SignedManifest } from "./signed-manifests.ts";
import { hasSigner, oldestFirst, rivalManifests } from "./signed-manifests.ts";

interface Home {
  name: string;
  tip: string;
  /** A key that counts no more can still sign, and name a base or a time that hides what has happened to its approval. */
  doubtsSigner?: boolean;
}

/** A revert that arrives together with the approval is no objection: the judge then applies both, in turn. */
export async function undoneOn(
  home: Home,
  record: Signed,
  signed: SignedManifest,
  facts: CoverageFacts,
  lookups: Lookups,
): Promise<SignedManifest> {
  const flawed = (what: string): SignedManifest => ({
    ...signed,
    flaw: { code: "branch", text: `it ${what} on ${home.name}` },
  });
  if (await isWithdrawnAt(home.tip, record, lookups)) return flawed("was withdrawn");

  const since = await gainedSince(signed, home, facts, lookups);
  const gained = since.flatMap(editsIn);
  // The agent chooses an approval's base, and can put there the record of a rename or a replacement that lands later.
  const { renames, replacing } = (await staysInPlace(signed, gained, home.tip, lookups))
    ? bearingOnOthers(since)
    : await inWholeArchive(home.tip, facts, lookups);

  const staysBehind = notArriving(facts);
  if (editsIn(signed).some(supersededBy(replacing.filter(staysBehind))))
    return flawed("was replaced by another approval");
  const replaced = editsIn(signed).filter(supersededBy(replacing.filter(hasSigner)));
  const replacedAt = replaced.map(({ delta }) => delta.path);

  const revertedBy = await revertsOf(signed, { gained, renames }, home, lookups);
  const missing = since
    .filter(staysBehind)
    .find(({ key }) => revertedBy.some((one) => one.key === key));
  if (!missing) return { ...signed, revertedBy, replacedAt };
  if (revertedBy.some(({ key, isSure }) => key === missing.key && isSure))
    return flawed("was reverted");
  return flawed("may have been reverted, since no signed hunks say what a later edit did to it");
}

export const isRevertedElsewhere = ({ signed, delta }: SignedEdit) =>
  signed.revertedBy?.some(({ path, undoes }) => undoes === delta.path && path !== undoes) ?? false;

/**
 * The edits whose revert or replacement came along in name only: it is not made here, it is made to what is another
 * file here, or the judge is free to skip it. `renames` are those that this branch already has.
 */
export function revivedEdits(
  edits: readonly SignedEdit[],
  isSuperseded: (edit: SignedEdit) => boolean,
  renames: readonly Rename[],
): Set<SignedEdit> {
  const undone = edits.filter(
    ({ signed, delta }) => signed.revertedBy?.length || signed.replacedAt?.includes(delta.path),
  );
  if (undone.length === 0) return new Set();
  const binding = edits.filter((edit) => !edit.delta.landed && !isSuperseded(edit));
  const made = new Set(binding.map(({ signed, delta }) => `${signed.key} ${delta.path}`));
  const fileOf = new Map(
    groupsOf([], binding, renames).flatMap((group) => group.paths.map((path) => [path, group])),
  );
  const isMade = ({ key, path, undoes }: Revert) =>
    made.has(`${key} ${path}`) && fileOf.get(path) === fileOf.get(undoes);
  const lacksItsRevert = ({ signed, delta }: SignedEdit) =>
    signed.revertedBy?.some((revert) => revert.undoes === delta.path && !isMade(revert));
  const isReplaced = ({ signed, delta }: SignedEdit) => signed.replacedAt?.includes(delta.path);
  const standing = standingAmong(undone, edits);
  return new Set(standing.filter((edit) => isReplaced(edit) || lacksItsRevert(edit)));
}

/** Those that no edit of the same file supersedes. An approval that has lost its edit of a file replaces nothing there. */
function standingAmong(some: readonly SignedEdit[], all: readonly SignedEdit[]): SignedEdit[] {
  const asked = new Set(some);
  return groupsOf([], all).flatMap(({ edits }) => {
    const isSuperseded = supersededBy(edits.map(({ signed }) => signed));
    return edits.filter((edit) => asked.has(edit) && !isSuperseded(edit));
  });
}

/**
 * A vouch may say that code had landed where none did, and its record lands all the same. So such an edit travels only
 * while the branch holds its very content. Edits that lead on from there prove nothing: they may be older, or made up.
 */
export async function asMadeOn(
  home: Home,
  signed: SignedManifest,
  lookups: Lookups,
): Promise<SignedManifest> {
  const { grant } = signed;
  if (!grant.manifest.some(({ landed }) => landed)) return signed;
  const unmade = new Set<string>();
  for (const { path, new: entry } of grant.manifest.filter(({ landed }) => landed))
    if (entry !== (await lookups.entryAt(home.tip, path))) unmade.add(path);
  // Half of a rename would be a deletion, or a new file, that no screen showed.
  for (const edit of editsIn(signed).filter(({ delta }) => delta.landed))
    if (namesOf(edit).some((name) => unmade.has(name)))
      for (const name of namesOf(edit)) unmade.add(name);
  const manifest = grant.manifest.filter(({ landed, path }) => !landed || !unmade.has(path));
  return { ...signed, grant: { ...grant, manifest } };
}

/** Whether a branch has each content under its name, or what later edits have made of exactly that. */
async function staysInPlace(
  { grant }: SignedManifest,
  later: readonly SignedEdit[],
  tip: string,
  lookups: Lookups,
): Promise<boolean> {
  for (const { path, new: entry } of grant.manifest) {
    const ofPath = later.filter(
      ({ source, delta }) => !delta.landed && source === path && delta.path === path,
    );
    const atTip = await lookups.entryAt(tip, path);
    if (atTip === null || !reachedFrom([entry], ofPath).has(atTip)) return false;
  }
  return true;
}

function bearingOnOthers(manifests: readonly SignedManifest[]) {
  return {
    renames: renamesIn(manifests.flatMap(editsIn)),
    replacing: manifests.filter(({ grant }) => grant.supersedes),
  };
}

const remembered = new WeakMap<readonly Signed[], ReturnType<typeof bearingOnOthers>>();

/** Each approval in a push may ask, and the archive may be large. */
async function inWholeArchive(tip: string, facts: CoverageFacts, lookups: Lookups) {
  const records = await lookups.archivedBetween(undefined, tip);
  const found =
    remembered.get(records) ??
    bearingOnOthers(records.flatMap((one) => rivalManifests(one, facts)));
  remembered.set(records, found);
  return found;
}

/** The edits, among those that a branch has gained, that take some of this approval back. */
async function revertsOf(
  signed: SignedManifest,
  { gained, renames }: { gained: readonly SignedEdit[]; renames: readonly Rename[] },
  { tip, doubtsSigner }: Home,
  lookups: Lookups,
): Promise<Revert[]> {
  const others = gained.filter((other) => other.signed.key !== signed.key);
  const found: Revert[] = [];
  for (const edit of editsIn(signed)) {
    const names = namesOfFile(edit.delta.path, renames);
    for (const other of others) {
      const undoes = names.has(other.source)
        ? await reverts(other, edit, lookups)
        : other.delta.path === edit.source && restores(oidOf, other, edit);
      if (undoes && (doubtsSigner || (await isLater(other, signed, tip, lookups))))
        found.push({
          key: other.signed.key,
          path: other.delta.path,
          undoes: edit.delta.path,
          isSure: undoes !== "perhaps",
        });
    }
  }
  return found;
}

async function isWithdrawnAt(tip: string, record: Signed, lookups: Lookups): Promise<boolean> {
  if (!record.state) return false;
  const folders = [record.folder, openFolder(record.state.name)];
  const copies = await Promise.all(folders.map((folder) => lookups.recordAt(tip, folder)));
  return copies.some((copy) => copy?.id === record.id && forgetsVoiding(copy, record));
}

/** The approvals that a branch has gained since this one was signed. */
async function gainedSince(
  { grant }: SignedManifest,
  { tip, doubtsSigner }: Home,
  facts: CoverageFacts,
  lookups: Lookups,
): Promise<SignedManifest[]> {
  const base = doubtsSigner ? undefined : grant.base;
  const isKnown = base !== undefined && (await lookups.isAncestor(base, tip));
  const gained = await lookups.archivedBetween(isKnown ? base : undefined, tip);
  return oldestFirst(gained.flatMap((one) => rivalManifests(one, facts)));
}

/** An unsigned or earlier copy of a revert's record reverts nothing. */
function notArriving(facts: CoverageFacts): (signed: SignedManifest) => boolean {
  const arriving = new Map(facts.records.map((one) => [one.id, one]));
  return ({ id, version }) => {
    const copy = arriving.get(id);
    return !copy || !rivalManifests(copy, facts).some((one) => one.version === version);
  };
}

/** A file's later names, and all that lead to them: an edit follows a rename, whichever of the two was signed first. */
function namesOfFile(path: string, renames: readonly Rename[]): Set<string> {
  const names = new Set([path]);
  for (const name of names) for (const [from, to] of renames) if (from === name) names.add(to);
  for (const name of names) for (const [from, to] of renames) if (to === name) names.add(from);
  return names;
}

async function reverts(
  other: SignedEdit,
  edit: SignedEdit,
  lookups: Lookups,
): Promise<boolean | "perhaps"> {
  const isRename = ({ source, delta }: SignedEdit) => source !== delta.path;
  const renamesBack = isRename(edit) && isRename(other) && other.delta.path === edit.source;
  if (renamesBack || restores(oidOf, other, edit) || restores(modeOf, other, edit)) return true;
  // Anyone can leave a file of hunks out, or swell it with a lockfile. Format 1 has none.
  for (const { signed } of [other, edit]) if (!(await lookups.hasHunks(signed))) return "perhaps";
  const hunksOf = ({ signed, delta }: SignedEdit) => lookups.hunksOf(signed, delta);
  const [later, earlier] = [await hunksOf(other), await hunksOf(edit)];
  if (later && earlier) return takesBack(later.hunks, earlier.hunks);
  // A lockfile can be too large for hunks. A binary has none either, but an edit replaces all of it.
  return changesFolded(other) && changesFolded(edit) && "perhaps";
}

const changesFolded = ({ signed, old, delta }: SignedEdit) =>
  (signed.grant.folded?.includes(delta.path) ?? false) &&
  oidOf(old ?? "") !== oidOf(delta.new ?? "");

/** Whether an edit changed a file's bytes, or its mode, and the other puts that back. */
function restores(partOf: (entry: string) => string, other: SignedEdit, edit: SignedEdit): boolean {
  const part = (entry: Entry) => entry && partOf(entry);
  const changes = ({ old, delta }: SignedEdit) => part(old) !== part(delta.new);
  return changes(edit) && changes(other) && part(other.delta.new) === part(edit.old);
}

/** Two signers' clocks may differ, so an edit is also later if it names the other, or started from a commit that had it. */
async function isLater(
  { signed, delta }: SignedEdit,
  other: SignedManifest,
  tip: string,
  lookups: Lookups,
): Promise<boolean> {
  if (signed.signedAt > other.signedAt || delta.after?.includes(other.key)) return true;
  const { base } = signed.grant;
  if (!base || !(await lookups.isAncestor(base, tip))) return false;
  return (await lookups.recordAt(base, other.folder)) !== undefined;
}

/** Whether later hunks undo one of these, or all of them in another shape. To rewrite a line is not to revert it. */
export function takesBack(later: readonly Hunk[], earlier: readonly Hunk[]): boolean {
  const isSame = (a: Line[], b: Line[]) => a.join() === b.join();
  const mirrors = (a: Hunk, b: Hunk) => isSame(a.added, b.removed) && isSame(a.removed, b.added);
  if (later.some((one) => earlier.some((other) => mirrors(one, other)))) return true;

  const lines = (hunks: readonly Hunk[], side: "added" | "removed") =>
    hunks.flatMap((hunk) => hunk[side]);
  const [added, removed] = [lines(earlier, "added"), lines(earlier, "removed")];
  const undoing = removed.length > 0 ? later : later.filter((hunk) => hunk.added.length === 0);
  const [back, gone] = [new Set(lines(undoing, "added")), new Set(lines(undoing, "removed"))];
  return (
    earlier.length > 0 &&
    added.every((line) => gone.has(line)) &&
    removed.every((line) => back.has(line))
  );
}
