import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Delta } from "../workflow/manifest.ts";
import { type Entry, isRegularFile, mergeEntries } from "../workflow/manifest.ts";
import { fetchBothSides, fetchObjects } from "./remote/partial-clone.ts";
import type { Repository } from "./repository.ts";
import { type ScratchGit, withScratchGit } from "./scratch.ts";
import { readLoose } from "./storing/loose.ts";
import { decodePath } from "./tree-format.ts";
import { diffTrees, editTree } from "./trees.ts";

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
  await fetchObjects(repo, oids);
  const blobs = await Promise.all(oids.map((oid) => repo.objects.read(oid, MOST_MERGED_BYTES)));
  if (blobs.some((blob) => blob?.type !== "blob" || blob.size > MOST_MERGED_BYTES))
    return undefined;
  return withScratchGit(repo, async (git, { folder }) => {
    for (const blob of blobs) if (blob) writeFileSync(join(folder, blob.oid), blob.body);
    const { status, stdout } = await git(["merge-file", "-p", "-q", ...oids], UNCLEAN);
    return status === 0 ? repo.objects.add("blob", stdout) : undefined;
  });
}

/** A command's NUL-separated answer. */
async function fields(git: ScratchGit, args: string[]): Promise<string[]> {
  const { stdout } = await git(args, [1]);
  return stdout
    .toString("latin1")
    .split(/\0|\n$/)
    .filter(Boolean)
    .map(decodePath);
}

async function mergeCommits(git: ScratchGit, ours: string, theirs: string) {
  const flags = [
    "--write-tree",
    "-z",
    "--name-only",
    "--no-messages",
    "--allow-unrelated-histories",
  ];
  const [tree = "", ...conflicts] = await fields(git, ["merge-tree", ...flags, ours, theirs]);
  return { tree, conflicts };
}

/** A merge may read any file that a side has changed since it parted from another. */
async function fetchForMerge(repo: Repository, sides: string[]): Promise<void> {
  if (!repo.isPartial) return;
  const bases = await repo.lines(["merge-base", "--all", "--octopus", ...sides], { accept: [1] });
  const diffs = (bases.length > 0 ? bases : [undefined]).flatMap((base) =>
    sides.map((side) => diffTrees(repo.objects, base, side)),
  );
  await fetchBothSides(repo, (await Promise.all(diffs)).flat());
}

/** The paths where a merge's tree differs from what git would have made without a conflict. */
export async function pathsEditedInMerge(
  repo: Repository,
  tree: string,
  parents: string[],
): Promise<Set<string>> {
  await fetchForMerge(repo, parents);
  return withScratchGit(repo, async (git) => {
    const conflicted = new Set<string>();
    let [merged = "", ...others] = parents;
    // merge-tree takes two commits, so an octopus is folded pair by pair.
    for (const other of others) {
      const result = await mergeCommits(git, merged, other);
      for (const path of result.conflicts) conflicted.add(path);
      const fold = ["commit-tree", result.tree, "-p", merged, "-p", other, "-m", "."];
      merged = others.length > 1 ? ((await fields(git, fold))[0] ?? "") : result.tree;
    }
    const differing = await fields(git, [
      "diff-tree",
      "-r",
      "-z",
      "--name-only",
      "--no-renames",
      merged,
      tree,
    ]);
    return new Set(differing.filter((path) => !conflicted.has(path)));
  });
}

/** The tree, in memory, that merging would give. Where it conflicts, `ours` stands. */
export async function trialMerge(
  repo: Repository,
  ours: string,
  theirs: string,
): Promise<{ tree: string; conflicts: string[] }> {
  await fetchForMerge(repo, [ours, theirs]);
  return withScratchGit(repo, async (git, { store }) => {
    const { tree, conflicts } = await mergeCommits(git, ours, theirs);
    const records = await fields(git, [
      "diff-tree",
      "-r",
      "-z",
      "--no-renames",
      "--no-abbrev",
      ours,
      tree,
    ]);
    const edits: [string, Entry][] = [];
    for (let at = 0; at < records.length; at += 2) {
      const [[, mode = "", , oid = ""] = [], path = ""] = [
        records[at]?.split(" "),
        records[at + 1],
      ];
      if (conflicts.includes(path)) continue;
      const made = isRegularFile(mode) && readLoose(store, oid);
      if (made) repo.objects.add("blob", made);
      edits.push([path, mode === "000000" ? null : `${mode} ${oid}`]);
    }
    return { tree: await editTree(repo.objects, ours, edits), conflicts };
  });
}

/**
 * What an edit gives when made to other content, by a three-way merge; undefined on a conflict. A clean merge can
 * misplace a line, so this restores work and never decides a verdict on today's approvals.
 */
export function reapply(repo: Repository, edit: Delta, onto: Entry): Promise<Entry | undefined> {
  return mergeEntries(edit, onto, (base, ours, theirs) => mergeBlobs(repo, base, ours, theirs));
}
