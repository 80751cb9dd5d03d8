import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { foldersAbove } from "../workflow/paths.ts";
import type { Repository } from "./repository.ts";
import { withTemporaryFolder } from "./scratch.ts";
import { dirtyPaths, ignoredFiles, isBehindLink, nulTerminated } from "./work-tree.ts";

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

/** Keeps these paths' uncommitted state under a new ref, in the shape of a stash, and returns the ref. */
async function saveUncommitted(
  repo: Repository,
  head: string,
  paths: readonly string[],
): Promise<string> {
  const staged = await stagedTree(repo);
  const commit = (tree: string, parents: string[], message: string) =>
    repo.output([
      "commit-tree",
      "--no-gpg-sign",
      tree,
      ...parents.flatMap((parent) => ["-p", parent]),
      "-m",
      message,
    ]);
  const index = await commit(staged, [head], "Staged work, saved by git-skill");
  const saved = await commit(
    await treeFromDisk(repo, staged, paths),
    [head, index],
    "Uncommitted work, saved by git-skill",
  );
  const ref = `refs/skill/saved/${saved.slice(0, 12)}`;
  await repo.run(["update-ref", ref, saved]);
  return ref;
}

/** Saves all uncommitted work if any of it lies at or under a path that is about to be overwritten. */
export async function saveIfDirty(repo: Repository, head: string, overwritten: readonly string[]) {
  const [uncommitted, ignored] = await Promise.all([
    dirtyPaths(repo, "all"),
    ignoredFiles(repo, overwritten),
  ]);
  const doomed = new Set(overwritten);
  // A file that is restored also takes the place of a folder of its name.
  const endangered = (path: string) => [path, ...foldersAbove(path)].some((one) => doomed.has(one));
  const all = [...uncommitted.filter((path) => !path.endsWith("/")), ...ignored];
  const dirty = all.filter(endangered);
  return { dirty, saved: dirty.length > 0 ? await saveUncommitted(repo, head, all) : null };
}
