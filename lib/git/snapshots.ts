import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import type { Entry } from "../workflow/manifest.ts";
import type { Repository } from "./repository.ts";
import { withTemporaryFolder } from "./scratch.ts";
import { writeObjects } from "./storing/write-objects.ts";
import { editTree } from "./trees.ts";
import { isBehindLink, nulTerminated } from "./work-tree.ts";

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
