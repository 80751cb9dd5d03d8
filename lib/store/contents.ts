import { type Revision, shallowClone } from "../git/history.ts";
import { fileAt } from "../git/trees.ts";
import type { Contents } from "../judge/replay.ts";
import { type Delta, oidOf } from "../workflow/manifest.ts";
import type { Reader } from "./reader.ts";

const MOST_SIGHTINGS = 40;

/** Every blob that this clone happens to hold. */
export function localContents({ repo, objects, memo }: Reader): Contents {
  const has = async (blob: string) => (await objects.read(blob, 0)) !== undefined;
  return {
    has,
    hadEarlier: has,
    entryAt: (commit, path) => fileAt(objects, commit, path),
    merge: (base, ours, theirs) =>
      memo.inMemory(`merge-${base}-${ours}-${theirs}`, async () =>
        (await import("../git/merging.ts")).mergeBlobs(repo, base, ours, theirs),
      ),
  };
}

/**
 * Only the blobs that `head` can reach, and those merged from them. An author's clone also holds what a
 * rebase left behind; counting those would pass here what a server then refuses.
 */
export function reachableContents(reader: Reader, head: string, history: readonly Revision[]): Contents {
  const { repo, memo } = reader;
  const local = localContents(reader);
  let known: Set<string> | undefined;
  const inSpan = () => {
    known ??= new Set(
      history.flatMap(({ diffs }) => diffs.flat()).flatMap((delta) => [oidOf(delta.old ?? ""), oidOf(delta.new ?? "")]),
    );
    return known;
  };
  async function search(blob: string, path: string): Promise<boolean> {
    const flags = [
      "-1",
      "--format=%H",
      "--no-patch",
      "--no-show-signature",
      "--no-follow",
      "--full-history",
      "--diff-merges=separate",
    ];
    const found =
      (await local.has(blob)) &&
      (await repo.output(["log", ...flags, `--find-object=${blob}`, head, "--", path])) !== "";
    if (!found && repo.shallowCommits().size > 0) throw shallowClone();
    return found;
  }
  return {
    entryAt: local.entryAt,
    has: async (blob) => inSpan().has(blob),
    hadEarlier: (blob, path) => memo.inMemory(`earlier-${head}-${blob}-${path}`, () => search(blob, path)),
    async merge(base, ours, theirs) {
      const merged = await local.merge(base, ours, theirs);
      if (merged) inSpan().add(merged);
      return merged;
    },
  };
}

/** The path's content when a record arrived, paired with each earlier content, nearest first. */
export function sightingsOf(history: readonly Revision[], arrival: number, path: string): Delta[] {
  const edits: Delta[] = [];
  for (let index = Math.min(arrival, history.length - 1); index >= 0 && edits.length < MOST_SIGHTINGS; index--) {
    const edit = history[index]?.diffs[0]?.find((delta) => delta.path === path);
    if (edit) edits.push({ path, old: edit.old, new: edits[0]?.new ?? edit.new });
  }
  return edits;
}
