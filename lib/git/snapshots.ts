import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Entry, oidOf, plainFile } from "../workflow/manifest.ts";
import type { Repository } from "./repository.ts";
import { withTemporaryFolder } from "./scratch.ts";
import { writeObjects } from "./storing/write-objects.ts";
import { encodePath } from "./tree-format.ts";
import { editTree, fileAt } from "./trees.ts";
import { hashFiles, isBehindLink, nulTerminated, statOf } from "./work-tree.ts";

const EXECUTABLE = 0o100;
const MOST_BYTES_COMPARED = 1 << 20;

/** The tree that `base` becomes with these paths as they are on disk. The real index is left alone. */
export function treeFromDisk(
  repo: Repository,
  base: string | undefined,
  paths: readonly string[],
): Promise<string> {
  return withTemporaryFolder(async (folder) => {
    const env = { GIT_INDEX_FILE: join(folder, "index") };
    await repo.run(["read-tree", base ?? "--empty"], { env });
    const input = nulTerminated(paths.filter((path) => !isBehindLink(repo.top, path)));
    await repo.run(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], {
      env,
      input,
    });
    return repo.output(["write-tree"], { env });
  });
}

/**
 * What `treeFromDisk` gives, but perhaps only in memory. That takes three processes and reads the whole tree, so files that are
 * as `base` has them are passed over, and plain edits are only hashed.
 */
export async function draftFromDisk(
  repo: Repository,
  base: string | undefined,
  paths: readonly string[],
): Promise<string> {
  const states = await Promise.all(paths.map((path) => stateOnDisk(repo, base, path)));
  const differing = paths.filter((_, at) => states[at] !== "same");
  if (!base || states.includes("other")) return treeFromDisk(repo, base, differing);
  const oids = await hashFiles(repo, differing, true);
  const edits = differing.map((path, at): [string, Entry] => [path, plainFile(oids[at] as string)]);
  return edits.length > 0 ? editTree(repo.objects, base, edits) : base;
}

async function stateOnDisk({ top, objects }: Repository, base: string | undefined, path: string) {
  const file = `${top}/${path}`;
  const [entry, stats] = [await fileAt(objects, base, path), statOf(file)];
  const isPlain =
    stats?.isFile() && !(stats.mode & EXECUTABLE) && stats.size <= MOST_BYTES_COMPARED;
  if (!entry || entry !== plainFile(oidOf(entry)) || !isPlain) return "other";
  const bytes = readFileSync(encodePath(file));
  if (objects.idOf("blob", bytes) === oidOf(entry)) return "same";
  // Whether git converts line endings depends on what the index has.
  return bytes.includes("\r") || isBehindLink(top, path) ? "other" : "edited";
}

/** The staged tree. It works on a copy, because another git process may hold the index's lock. */
export function stagedTree(repo: Repository): Promise<string> {
  return withTemporaryFolder((folder) => {
    const [index, copy] = [join(repo.gitDir, "index"), join(folder, "index")];
    if (existsSync(index)) copyFileSync(index, copy);
    return repo.output(["write-tree"], { env: { GIT_INDEX_FILE: copy } });
  });
}

/**
 * Keeps staged entries and files on disk under a new ref, in the shape of a stash, and returns the ref.
 * It takes nothing else: a mirror push would publish it.
 */
export async function saveUncommitted(
  repo: Repository,
  head: string | undefined,
  staged: [string, Entry][],
  onDisk: readonly string[],
): Promise<string> {
  const commit = (tree: string, parents: (string | undefined)[], message: string) => {
    const flags = parents.flatMap((parent) => (parent ? ["-p", parent] : []));
    return repo.output(["commit-tree", "--no-gpg-sign", tree, ...flags, "-m", message]);
  };
  const indexTree = await editTree(repo.objects, head, staged);
  await writeObjects(repo);
  const index = await commit(indexTree, [head], "Staged work, saved by git-skill");
  const workTree = await treeFromDisk(repo, indexTree, onDisk);
  const saved = await commit(workTree, [head, index], "Uncommitted work, saved by git-skill");
  const ref = `refs/skill/saved/${saved.slice(0, 12)}`;
  await repo.run(["update-ref", ref, saved]);
  return ref;
}
