import { Undecided } from "../errors.ts";
import { type Delta, type Entry, isFolder, oidOf } from "../workflow/manifest.ts";
import type { Objects } from "./objects.ts";
import { formatTree } from "./tree-format.ts";

// A treeish is a tree's id or a commit's; `undefined` is the empty tree.

const MOST_REPEATED_FOLDERS = 50_000;

type TreePair = [old: string | undefined, now: string | undefined];

const asFolder = (id: string | undefined): Entry => (id ? `040000 ${id}` : null);

export function folderId(entry: Entry | undefined): string | undefined {
  return entry && isFolder(entry) ? oidOf(entry) : undefined;
}

export async function entryAt(
  objects: Objects,
  treeish: string | undefined,
  path: string,
): Promise<Entry> {
  let entry: Entry = treeish ? `040000 ${treeish}` : null;
  for (const name of path.split("/"))
    entry = (await objects.tree(folderId(entry))).get(name) ?? null;
  return entry;
}

export async function fileAt(
  objects: Objects,
  treeish: string | undefined,
  path: string,
): Promise<Entry> {
  const entry = await entryAt(objects, treeish, path);
  return folderId(entry) ? null : entry;
}

export async function folderAt(
  objects: Objects,
  treeish: string | undefined,
  path: string,
): Promise<string | undefined> {
  return folderId(await entryAt(objects, treeish, path));
}

/**
 * The files that differ, sorted by path. It reads only the trees that differ. A folder that `isOpaque`
 * is not read, and stands for all that is in it. Such a path ends with a slash.
 */
export async function diffTrees(
  objects: Objects,
  from: string | undefined,
  to: string | undefined,
  isOpaque?: (folder: string) => boolean,
): Promise<Delta[]> {
  const deltas: Delta[] = [];
  const firstVisits = new Map<string, Promise<boolean>>();
  let repeats = 0;

  /** Whether anything differs. A few trees that name each other twice can stand for billions of folders. */
  async function visit(pair: TreePair, prefix: string): Promise<boolean> {
    const [oldId, newId] = pair;
    if (oldId === newId) return false;
    if (isOpaque?.(prefix)) {
      deltas.push({ path: prefix, old: asFolder(oldId), new: asFolder(newId) });
      return true;
    }
    const first = firstVisits.get(pair.join());
    if (first && !(await first)) return false;
    if (first && ++repeats > MOST_REPEATED_FOLDERS)
      throw new Undecided(`More than ${MOST_REPEATED_FOLDERS} folders are copies of each other.`);
    const differs = compareTrees(pair, prefix);
    if (!first) firstVisits.set(pair.join(), differs);
    return differs;
  }

  async function compareTrees([oldId, newId]: TreePair, prefix: string): Promise<boolean> {
    const [before, after] = await Promise.all([objects.tree(oldId), objects.tree(newId)]);
    const known = deltas.length;
    const deeper: Promise<boolean>[] = [];
    const compare = (name: string, old: Entry, now: Entry) => {
      const [oldFolder, newFolder] = [folderId(old), folderId(now)];
      if (oldFolder || newFolder) deeper.push(visit([oldFolder, newFolder], `${prefix}${name}/`));
      const delta = {
        path: prefix + name,
        old: oldFolder ? null : old,
        new: newFolder ? null : now,
      };
      if (delta.old !== delta.new) deltas.push(delta);
    };
    for (const [name, now] of after)
      if (before.get(name) !== now) compare(name, before.get(name) ?? null, now);
    for (const [name, old] of before) if (!after.has(name)) compare(name, old, null);
    const hasFiles = deltas.length > known;
    return (await Promise.all(deeper)).includes(true) || hasFiles;
  }

  await visit([from, to], "");
  return deltas.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Every file under a tree, by relative path. */
export async function listFiles(
  objects: Objects,
  treeish: string | undefined,
): Promise<Record<string, string>> {
  return Object.fromEntries(
    (await diffTrees(objects, undefined, treeish)).map(({ path, new: entry }) => [
      path,
      entry ?? "",
    ]),
  );
}

/** A new tree, in memory, with these paths set or (for `null`) removed. */
export async function editTree(
  objects: Objects,
  treeish: string | undefined,
  edits: [string, Entry][],
): Promise<string> {
  async function edit(oid: string | undefined, edits: [string, Entry][]): Promise<Entry> {
    const tree = new Map(await objects.tree(oid));
    const nested = new Map<string, [string, Entry][]>();
    const direct: [string, Entry][] = [];
    for (const [path, entry] of edits) {
      const slash = path.indexOf("/");
      if (slash < 0) direct.push([path, entry]);
      else {
        const name = path.slice(0, slash);
        if (!nested.has(name)) nested.set(name, []);
        nested.get(name)?.push([path.slice(slash + 1), entry]);
      }
    }
    const folders = await Promise.all(
      [...nested].map(
        async ([name, inner]) => [name, await edit(folderId(tree.get(name)), inner)] as const,
      ),
    );
    // Removals go first: a file may be giving way to a folder of its name, or the reverse.
    const all = [...direct, ...folders];
    for (const [name, entry] of all) if (!entry) tree.delete(name);
    for (const [name, entry] of all) if (entry) tree.set(name, entry);
    return tree.size > 0 ? `040000 ${objects.add("tree", formatTree(tree))}` : null;
  }
  return folderId(await edit(treeish, edits)) ?? objects.add("tree", "");
}
