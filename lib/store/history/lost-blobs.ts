// A rebase or squash loses the blob that was approved. Taking the target's edits back out of what landed gives it again.

import type { Revision } from "../../git/history.ts";
import { mergeBlobs } from "../../git/merging.ts";
import type { Repository } from "../../git/repository.ts";
import type { Delta } from "../../workflow/manifest.ts";
import { isRegularFile, oidOf } from "../../workflow/manifest.ts";

const MOST_SIGHTINGS = 40;

/** The path's content at one commit of a history, paired with each earlier content, nearest first. */
export function sightingsOf(history: readonly Revision[], arrival: number, path: string): Delta[] {
  const edits: Delta[] = [];
  for (const { diffs } of history.slice(0, arrival + 1).reverse()) {
    const edit = diffs[0]?.find((delta) => delta.path === path);
    if (edit) edits.push({ path, old: edit.old, new: edits[0]?.new ?? edit.new });
    if (edits.length === MOST_SIGHTINGS) break;
  }
  return edits;
}

/** Whether an edit's new blob is at hand, or could be made again from an edit that may be this one, rebased or squashed. */
export async function recoverBlob(
  repo: Repository,
  edit: Delta,
  sightings: () => Delta[],
): Promise<boolean> {
  if (!isRegularFile(edit.new) || (await repo.objects.read(oidOf(edit.new), 0))) return true;
  if (!isRegularFile(edit.old)) return false;
  for (const seen of sightings()) {
    if (!isRegularFile(seen.old) || !isRegularFile(seen.new)) continue;
    const merged = await mergeBlobs(repo, oidOf(seen.old), oidOf(seen.new), oidOf(edit.old));
    if (merged === oidOf(edit.new)) return true;
  }
  return false;
}
