// git's own diff, with no attribute or setting in play: either could hide a change from the person who signs.
import type { Run } from "../workflow/diff/hunks.ts";
import { type Delta, type Entry, oidOf, plainFile } from "../workflow/manifest.ts";
import { fetchBothSides } from "./remote/partial-clone.ts";
import type { Repository } from "./repository.ts";
import { withScratchGit } from "./scratch.ts";
import { writeLoose } from "./storing/loose.ts";
import { decodePath } from "./tree-format.ts";
import { editTree } from "./trees.ts";

/** Only a newline starts a line here: content may hold a carriage return. */
const HEADERS = /(?:^|\n)(?:diff --git a\/(\d+) |@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)/g;

/** For each pair of blobs, the runs of lines in which they differ. */
export async function compareBlobs(
  repo: Repository,
  pairs: readonly [string, string][],
): Promise<Run[][]> {
  const runs = pairs.map((): Run[] => []);
  if (pairs.length === 0) return runs;
  // Numbers for names, so that no path needs unquoting.
  const deltas = pairs.map(([old, now], index) => ({
    path: String(index),
    old: plainFile(old),
    new: plainFile(now),
  }));
  const patch = await diffSides(repo, deltas, ["-p", "-U0", "--text", "--no-renames"]);

  let file: Run[] = [];
  for (const header of patch.matchAll(HEADERS)) {
    const index = header[1];
    if (index) file = runs[Number(index)] as Run[];
    else file.push(runIn(header));
  }
  return runs;
}

function runIn({ 2: oldLine, 3: oldCount = "1", 4: newLine, 5: newCount = "1" }: string[]): Run {
  return {
    oldStart: linesBefore(oldLine, oldCount),
    oldCount: Number(oldCount),
    newStart: linesBefore(newLine, newCount),
    newCount: Number(newCount),
  };
}

/** A range names its first line or, when it is empty, the line before. */
const linesBefore = (line: string | undefined, count: string) =>
  Number(line) - (count === "0" ? 0 : 1);

/** The added paths that git takes for renames, each with the removed path that it came from. */
export async function findRenames(
  repo: Repository,
  deltas: readonly Delta[],
): Promise<Map<string, string>> {
  const candidates = deltas.filter((delta) => !delta.old !== !delta.new);
  const renames = new Map<string, string>();
  if (candidates.every(({ old }) => old) || candidates.every(({ old }) => !old)) return renames;

  const flags = ["-z", "--name-status", "-M", "-l5000", "--diff-filter=R"];
  const fields = (await diffSides(repo, candidates, flags)).split("\0").map(decodePath);
  for (let at = 0; at + 2 < fields.length; at += 3)
    renames.set(fields[at + 2] as string, fields[at + 1] as string);
  return renames;
}

/** What diff-tree prints, as Latin-1, for a tree of the old entries and one of the new. */
async function diffSides(
  repo: Repository,
  deltas: readonly Delta[],
  flags: string[],
): Promise<string> {
  const { objects } = repo;
  const treeOf = (side: "old" | "new") =>
    editTree(
      objects,
      undefined,
      deltas.map((delta): [string, Entry] => [delta.path, delta[side]]),
    );
  const trees = await Promise.all([treeOf("old"), treeOf("new")]);
  await fetchBothSides(repo, deltas);

  const blobs = new Set(
    deltas.flatMap((delta) => [oidOf(delta.old ?? ""), oidOf(delta.new ?? "")]),
  );
  const needed = [...objects.unwritten.values()].filter(
    ({ oid, type }) => type === "tree" || blobs.has(oid),
  );
  return withScratchGit(repo, async (git, { store }) => {
    for (const object of needed) writeLoose(store, object);
    const { stdout } = await git(["diff-tree", "-r", "--no-color", ...flags, ...trees]);
    return stdout.toString("latin1");
  });
}
