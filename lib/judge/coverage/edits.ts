// Approvals as edits of single files, and the groups of paths that must be followed together.

import type { SignedDelta } from "../../workflow/approval.ts";
import type { Entry } from "../../workflow/manifest.ts";
import type { SignedManifest } from "./signed-manifests.ts";

export interface SignedEdit {
  signed: SignedManifest;
  delta: SignedDelta;
  /** The path that it starts from, which for a rename is not the one that it ends at. */
  source: string;
  /** What that path held on the signer's screen. */
  old: Entry;
}

export type Rename = readonly [from: string, to: string];

/** Paths that renames connect, with every edit of them, oldest first. */
export interface Group {
  paths: string[];
  edits: SignedEdit[];
}

export function editsIn(signed: SignedManifest): SignedEdit[] {
  const { manifest } = signed.grant;
  const placeOf = (path: string, { landed }: SignedDelta) => `${landed ? "landed" : "new"} ${path}`;
  const edits = new Map<string, SignedEdit>();
  for (const delta of manifest) {
    const place = placeOf(delta.path, delta);
    // A vouch in format 1 may offer several starts for a path. Its screen showed only the first.
    if (!edits.has(place)) edits.set(place, { signed, delta, source: delta.path, old: delta.old });
  }

  // A rename is listed as a removal and an addition, and is one edit.
  for (const edit of [...edits.values()]) {
    const from = signed.grant.hunks ? edit.delta.from : movedFrom(edit.delta, manifest);
    const removal = from === undefined ? undefined : edits.get(placeOf(from, edit.delta));
    if (!removal || removal.delta.new !== null) continue;
    edits.delete(placeOf(removal.source, edit.delta));
    Object.assign(edit, { source: removal.source, old: removal.old });
  }
  return [...edits.values()];
}

/** Format 1 did not record renames, though its screen showed them. A file that moved unchanged is plainly one. */
function movedFrom(
  { old, new: entry }: SignedDelta,
  manifest: readonly SignedDelta[],
): string | undefined {
  if (old !== null || entry === null) return undefined;
  const [source, another] = manifest.filter((delta) => delta.old === entry && delta.new === null);
  return another ? undefined : source?.path;
}

export const namesOf = ({ source, delta }: SignedEdit) =>
  source === delta.path ? [source] : [source, delta.path];

export function renamesIn(edits: readonly SignedEdit[]): Rename[] {
  return edits.flatMap(({ source, delta }) =>
    source === delta.path ? [] : [[source, delta.path] as const],
  );
}

/** The names under which these sound approvals take an edit's place. Format 1 names a change where format 2 names a key. */
export function supersededNames(
  manifests: readonly SignedManifest[],
): (edit: SignedEdit) => string[] {
  const superseded = new Set<string>();
  for (const { grant } of manifests) {
    for (const [path, keys] of Object.entries(grant.supersedes ?? {}))
      for (const key of keys) superseded.add(`${key} ${path}`);
  }
  if (superseded.size === 0) return () => [];
  return (edit) => {
    const { key, id } = edit.signed;
    return namesOf(edit).filter(
      (path) => superseded.has(`${key} ${path}`) || superseded.has(`${id} ${path}`),
    );
  };
}

/** A rename is dropped whole, under either name. */
export function supersededBy(manifests: readonly SignedManifest[]): (edit: SignedEdit) => boolean {
  const namesFor = supersededNames(manifests);
  return (edit) => namesFor(edit).length > 0;
}

/** The contents that these edits make of the seeds, each starting from exactly what its signer saw. */
export function reachedFrom(
  seeds: readonly (Entry | undefined)[],
  edits: readonly SignedEdit[],
): Set<Entry | undefined> {
  const reached = new Set(seeds);
  for (const entry of reached)
    for (const { old, delta } of edits) if (old === entry) reached.add(delta.new);
  return reached;
}

export function groupsOf(
  paths: Iterable<string>,
  edits: readonly SignedEdit[],
  earlier: readonly Rename[] = [],
): Group[] {
  const groups = new Map<string, Group>();
  const groupOf = (path: string) => {
    const group = groups.get(path) ?? { paths: [path], edits: [] };
    groups.set(path, group);
    return group;
  };

  for (const path of paths) groupOf(path);
  for (const [from, to] of [...earlier, ...renamesIn(edits)]) {
    const [kept, joined] = [groupOf(from), groupOf(to)];
    if (kept === joined) continue;
    kept.paths.push(...joined.paths);
    for (const path of joined.paths) groups.set(path, kept);
  }
  for (const edit of edits) groupOf(edit.source).edits.push(edit);
  return [...new Set(groups.values())];
}
