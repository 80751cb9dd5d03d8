import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "./repository.ts";
import { withScratchGit } from "./scratch.ts";
import { decodePath } from "./tree-format.ts";

const MOST_MERGED_BYTES = 64 << 20;
/** merge-file exits with the number of conflicts, up to 127, or 255 for a binary file. */
const UNCLEAN = [...Array.from({ length: 127 }, (_, index) => index + 1), 255];

/** The id of the clean three-way merge of three blobs. Undefined on a conflict, or when one is missing or binary. */
export async function mergeBlobs(
  repo: Repository,
  base: string,
  ours: string,
  theirs: string,
): Promise<string | undefined> {
  const oids = [ours, base, theirs];
  const blobs = await Promise.all(oids.map((oid) => repo.objects.read(oid, MOST_MERGED_BYTES)));
  if (blobs.some((blob) => blob?.type !== "blob" || blob.size > MOST_MERGED_BYTES)) return undefined;
  return withScratchGit(repo, async (git, folder) => {
    for (const blob of blobs) if (blob) writeFileSync(join(folder, blob.oid), blob.body);
    const { status, stdout } = await git(["merge-file", "-p", "-q", ...oids], UNCLEAN);
    return status === 0 ? repo.objects.add("blob", stdout) : undefined;
  });
}

/** The paths where a merge's tree differs from what git would have made without a conflict. */
export function pathsEditedInMerge(repo: Repository, tree: string, parents: string[]): Promise<Set<string>> {
  return withScratchGit(repo, async (git) => {
    const fields = async (args: string[]) =>
      (await git(args, [1])).stdout
        .toString("latin1")
        .split(/\0|\n$/)
        .filter(Boolean)
        .map(decodePath);
    const conflicted = new Set<string>();
    let [merged = "", ...others] = parents;
    // merge-tree takes two commits, so an octopus is folded pair by pair.
    for (const other of others) {
      const flags = ["--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories"];
      const [result = "", ...paths] = await fields(["merge-tree", ...flags, merged, other]);
      for (const path of paths) conflicted.add(path);
      merged =
        others.length > 1
          ? ((await fields(["commit-tree", result, "-p", merged, "-p", other, "-m", "."]))[0] ?? "")
          : result;
    }
    const differing = await fields(["diff-tree", "-r", "-z", "--name-only", "--no-renames", merged, tree]);
    return new Set(differing.filter((path) => !conflicted.has(path)));
  });
}
