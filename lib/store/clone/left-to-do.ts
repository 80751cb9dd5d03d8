import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { encodePath } from "../../git/tree-format.ts";
import { fileAt } from "../../git/trees.ts";
import { hashFiles, indexEntries, statOf } from "../../git/work-tree.ts";
import { type Delta, isRegularFile, oidOf } from "../../workflow/manifest.ts";
import type { Update } from "./make-room.ts";
import type { Publication } from "./publish.ts";

/** What remains of a publication that began at `began`. Whatever somebody has committed, staged or edited since is theirs. */
export async function leftToDo(
  repo: Repository,
  { from, to, index, files }: Publication,
  head: string,
  began: number,
): Promise<Update> {
  const touchedSince = (path: string) => {
    const stats = statOf(join(repo.top, path));
    return stats?.isFile() && stats.mtimeMs >= began;
  };
  const staged = await indexEntries(repo);
  const ours: Update["index"] = [];
  for (const [path, entry] of index) {
    const [before, published, committed] = await Promise.all([
      fileAt(repo.objects, from, path),
      fileAt(repo.objects, to, path),
      fileAt(repo.objects, head, path),
    ]);
    const restaged = touchedSince(path) && ![before, entry].includes(staged.get(path) ?? null);
    if (committed === published && !restaged) ours.push([path, entry]);
  }

  const paths = new Set(ours.map(([path]) => path));
  const due = files.filter(({ path }) => paths.has(path));
  const touched = due.filter(({ path }) => touchedSince(path));
  const hashes = await hashFiles(
    repo,
    touched.map(({ path }) => path),
    false,
  );
  const edited = new Set<Delta>();
  for (const [at, delta] of touched.entries()) {
    const known = [delta.old, delta.new].some((entry) => entry && oidOf(entry) === hashes[at]);
    if (!known && !(await isHalfWritten(repo, delta))) edited.add(delta);
  }
  return { index: ours, files: due.filter((delta) => !edited.has(delta)) };
}

/** A full disk, or a kill, leaves the start of the new content. */
async function isHalfWritten(repo: Repository, { path, new: entry }: Delta): Promise<boolean> {
  if (!isRegularFile(entry)) return false;
  const written = readFileSync(encodePath(join(repo.top, path)));
  return (await repo.objects.require(oidOf(entry))).body
    .subarray(0, written.length)
    .equals(written);
}
