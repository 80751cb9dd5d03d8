/** A path's mode and object id, as "100644 3b18e5...", or null where the path does not exist. */
export type Entry = string | null;

export interface Delta {
  path: string;
  old: Entry;
  new: Entry;
}

export type Manifest = readonly Delta[];

export const modeOf = (entry: string) => entry.slice(0, 6);
export const oidOf = (entry: string) => entry.slice(7);
export const isFolder = (entry: string) => entry.startsWith("04");
export const isRegularFile = (entry: Entry): entry is string => entry?.startsWith("100") ?? false;
export const plainFile = (oid: string) => `100644 ${oid}`;
export const pathsOf = (manifest: Manifest) => manifest.map(({ path }) => path);

export function sameManifest(a: Manifest, b: Manifest): boolean {
  const same = (x: Delta, y: Delta | undefined) =>
    x.path === y?.path && x.old === y.old && x.new === y.new;
  return a.length === b.length && a.every((delta, index) => same(delta, b[index]));
}

/** What an edit gives when made to other content. `merge` is asked only when both changed a regular file's bytes. */
export async function mergeEntries(
  edit: Delta,
  onto: Entry,
  merge: (base: string, ours: string, theirs: string) => Promise<string | undefined>,
): Promise<Entry | undefined> {
  if (onto === edit.old || onto === edit.new) return edit.new;
  if (edit.old === edit.new) return onto;
  if (!isRegularFile(edit.old) || !isRegularFile(edit.new) || !isRegularFile(onto))
    return undefined;

  const mode = modeOf(edit.old) === modeOf(edit.new) ? modeOf(onto) : modeOf(edit.new);
  const [base, ours, theirs] = [oidOf(edit.old), oidOf(onto), oidOf(edit.new)];
  if (base === theirs || ours === theirs) return `${mode} ${ours}`;
  const merged = base === ours ? theirs : await merge(base, ours, theirs);
  return merged && `${mode} ${merged}`;
}

export const SUBMODULE = "160000";
export const byPath = (a: { path: string }, b: { path: string }) => (a.path < b.path ? -1 : 1);

export function differences(
  before: Record<string, string>,
  after: Record<string, string>,
): Delta[] {
  return Object.keys({ ...before, ...after })
    .sort()
    .map((path) => ({ path, old: before[path] ?? null, new: after[path] ?? null }))
    .filter((delta) => delta.old !== delta.new);
}
