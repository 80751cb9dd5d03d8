// The one way to a work tree's files and index: what git does not hold there is saved, or we refuse.
import { readFileSync, readlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import type { SavedWork } from "../../disk/saved.ts";
import type { Repository } from "../../git/repository.ts";
import { encodePath } from "../../git/tree-format.ts";
import { fileAt } from "../../git/trees.ts";
import { hashFiles, namesIn, stagedBeyond, statOf } from "../../git/work-tree.ts";
import { hashHex } from "../../workflow/digest.ts";
import type { Finding } from "../../workflow/finding.ts";
import { type Delta, type Entry, modeOf, oidOf } from "../../workflow/manifest.ts";
import { foldersAbove } from "../../workflow/paths.ts";

const SUBMODULE = "160000";
/** git hashes a larger file without holding it in memory. */
const MOST_BYTES_TO_HASH = 1 << 20;

export interface Update {
  index: [string, Entry][];
  /** Files to write or delete; `old` is what is expected on disk. */
  files: Delta[];
}

/** Saves what an update would destroy, or returns why it cannot. `head` is the commit whose content is safe. */
export async function makeRoom(
  repo: Repository,
  head: string | undefined,
  update: Update,
  onSaved: (saved: SavedWork) => void,
): Promise<Finding[]> {
  const { files, repositories } = obstacles(repo.top, update.files);
  if (repositories.size > 0) return [...repositories].map(repositoryInTheWay);

  const due = new Map(update.index);
  const expected = new Map(update.files.map(({ path, old }) => [path, old]));
  const isSafe = async (path: string, oid: string) =>
    [due.get(path), expected.get(path), await fileAt(repo.objects, head, path)].some(
      (entry) => entry && oidOf(entry) === oid,
    );
  const [onDisk, staged] = await Promise.all([
    unsafeFiles(repo, [...files], isSafe),
    unsafeEntries(repo, head, due, isSafe),
  ]);
  const paths = [...new Set([...onDisk, ...staged.keys()])].sort();
  if (paths.length === 0) return [];
  const { saveUncommitted } = await import("../../git/snapshots.ts");
  onSaved({ paths, ref: await saveUncommitted(repo, head, [...staged], onDisk) });
  return [];
}

/** Its commits, stashes and edits are in no object of this repository, so it cannot be saved here. */
function repositoryInTheWay(path: string): Finding {
  return {
    rule: "action-possible",
    path,
    message: `${path} is a repository of its own, and files must be written or deleted in its place.`,
    next: {
      actor: "human",
      repair: "Move that folder out of the work tree, then run this command again",
    },
  };
}

/** What lies at these paths, under them, or where they need a folder. */
function obstacles(top: string, deltas: readonly Delta[]) {
  const [files, repositories] = [new Set<string>(), new Set<string>()];
  // Most of the paths share their folders.
  const seen = new Map<string, Stats | undefined>();
  const statAt = (path: string) => {
    if (!seen.has(path)) seen.set(path, statOf(join(top, path)));
    return seen.get(path);
  };
  const isRepository = (folder: string) => statAt(`${folder}/.git`) !== undefined;
  const addAll = (path: string) => {
    if (!statAt(path)?.isDirectory()) files.add(path);
    else if (isRepository(path)) repositories.add(path);
    else for (const name of namesIn(join(top, path))) addAll(`${path}/${name}`);
  };

  for (const { path, new: entry } of deltas) {
    const blocked = foldersAbove(path).findLast(
      (folder) => !statAt(folder)?.isDirectory() || isRepository(folder),
    );
    const stats = statAt(path);
    if (blocked === undefined) {
      const folderStays = entry === null || modeOf(entry) === SUBMODULE;
      if (stats && !(stats.isDirectory() && folderStays)) addAll(path);
    } else if (statAt(blocked)?.isDirectory()) {
      if (entry || stats) repositories.add(blocked);
    } else if (entry && statAt(blocked)) files.add(blocked);
  }
  return { files, repositories };
}

type IsSafe = (path: string, oid: string) => Promise<boolean>;

async function unsafeFiles(repo: Repository, paths: string[], isSafe: IsSafe): Promise<string[]> {
  const unsafe: string[] = [];
  const doubtful: string[] = [];
  for (const path of paths) {
    const file = join(repo.top, path);
    const stats = statOf(file);
    if (stats?.isSymbolicLink()) {
      const target = readlinkSync(encodePath(file), "buffer");
      if (!(await isSafe(path, blobId(repo, target)))) unsafe.push(path);
    } else if (stats?.isFile()) {
      const isSmall = stats.size <= MOST_BYTES_TO_HASH;
      if (!isSmall || !(await isSafe(path, blobId(repo, readFileSync(encodePath(file))))))
        doubtful.push(path);
    }
  }
  // The bytes may differ only by git's filters, as line endings do.
  const filtered = await hashFiles(repo, doubtful, false);
  for (const [at, path] of doubtful.entries())
    if (!(await isSafe(path, filtered[at] ?? ""))) unsafe.push(path);
  return unsafe;
}

/** The staged entries that would go: at these paths, under them, or where they need a folder. */
async function unsafeEntries(
  repo: Repository,
  head: string | undefined,
  due: Map<string, Entry>,
  isSafe: IsSafe,
): Promise<Map<string, string>> {
  const unsafe = new Map<string, string>();
  if (due.size === 0) return unsafe;
  const written = [...due.keys()].filter((path) => due.get(path));
  const needed = new Set(written.flatMap(foldersAbove));
  const tops = new Set([...due.keys()].map((path) => foldersAbove(path).at(-1) ?? path));
  // git add --intent-to-add stages this.
  const empty = blobId(repo, Buffer.alloc(0));
  for (const [path, entry] of await stagedBeyond(repo, head, [...tops])) {
    const goes =
      due.has(path) || needed.has(path) || foldersAbove(path).some((one) => due.get(one));
    if (goes && oidOf(entry) !== empty && !(await isSafe(path, oidOf(entry))))
      unsafe.set(path, entry);
  }
  return unsafe;
}

function blobId({ objects }: Repository, bytes: Buffer): string {
  return hashHex(objects.format, Buffer.concat([Buffer.from(`blob ${bytes.length}\0`), bytes]));
}
