import { pathEverHad } from "../../git/commits.ts";
import { type Revision, readHistory, shallowClone } from "../../git/history.ts";
import { fileAt } from "../../git/trees.ts";
import { type Contents, recoverApproved } from "../../judge/replay.ts";
import { manifestOf } from "../../workflow/approval.ts";
import { type Delta, oidOf } from "../../workflow/manifest.ts";
import type { Reader } from "../read/reader.ts";
import { readSigned } from "../read/record.ts";
import { arrivalOrder } from "./steps.ts";

const MOST_SIGHTINGS = 40;
const MOST_LANDED_COMMITS = 500;

/** Every blob that this clone happens to hold. */
export function localContents({ repo, objects, memo }: Reader): Contents {
  const has = async (blob: string) => (await objects.read(blob, 0)) !== undefined;
  return {
    has,
    hadEarlier: has,
    entryAt: (commit, path) => fileAt(objects, commit, path),
    merge: (base, ours, theirs) =>
      memo.inMemory(`merge-${base}-${ours}-${theirs}`, async () =>
        (await import("../../git/merging.ts")).mergeBlobs(repo, base, ours, theirs),
      ),
  };
}

/**
 * Only the blobs that `head` can reach, and those merged from them. An author's clone also holds what a
 * rebase left behind; counting those would pass here what a server then refuses.
 */
export function reachableContents(
  reader: Reader,
  { start, head }: { start: string | undefined; head: string },
  history: readonly Revision[],
): Contents {
  const { repo, memo } = reader;
  const local = localContents(reader);
  let known: Set<string> | undefined;
  const inSpan = () => {
    known ??= new Set(
      history
        .flatMap(({ diffs }) => diffs.flat())
        .flatMap((delta) => [oidOf(delta.old ?? ""), oidOf(delta.new ?? "")]),
    );
    return known;
  };
  async function search(blob: string, path: string): Promise<boolean> {
    const found =
      (await local.has(blob)) && (await pathEverHad(repo, [head, start ?? head], path, blob));
    if (!found && repo.shallowCommits().size > 0) throw shallowClone();
    return found || (await recoverLanded(blob, path));
  }

  /** A change stacked on one that was then squashed starts from a blob that the squash lost. */
  async function recoverLanded(blob: string, path: string): Promise<boolean> {
    const recent = () => readHistory(repo, [`--max-count=${MOST_LANDED_COMMITS}`, start ?? head]);
    const [landed, view] = await Promise.all([
      memo.inMemory(`landed-${start ?? head}`, recent),
      reader.view(start ?? head),
    ]);
    for (const [folder, arrival] of [...arrivalOrder(landed)].reverse()) {
      const tree = await reader.folderTree(view, folder);
      const grants = tree
        ? (await readSigned(reader, folder, tree)).approvals.flatMap(
            ({ statement }) => statement?.gates ?? [],
          )
        : [];
      const edit = grants
        .flatMap((grant) => manifestOf(grant) ?? [])
        .find((delta) => delta.path === path && oidOf(delta.new ?? "") === blob);
      if (edit) await recoverApproved(edit, () => sightingsOf(landed, arrival, path), contents);
      if (inSpan().has(blob)) return true;
    }
    return false;
  }

  const contents: Contents = {
    entryAt: local.entryAt,
    has: async (blob) => inSpan().has(blob),
    hadEarlier: (blob, path) =>
      memo.inMemory(`earlier-${start}-${head}-${blob}-${path}`, () => search(blob, path)),
    async merge(base, ours, theirs) {
      const merged = await local.merge(base, ours, theirs);
      if (merged) inSpan().add(merged);
      return merged;
    },
  };
  return contents;
}

/** The path's content when a record arrived, paired with each earlier content, nearest first. */
export function sightingsOf(history: readonly Revision[], arrival: number, path: string): Delta[] {
  const edits: Delta[] = [];
  for (
    let index = Math.min(arrival, history.length - 1);
    index >= 0 && edits.length < MOST_SIGHTINGS;
    index--
  ) {
    const edit = history[index]?.diffs[0]?.find((delta) => delta.path === path);
    if (edit) edits.push({ path, old: edit.old, new: edits[0]?.new ?? edit.new });
  }
  return edits;
}
