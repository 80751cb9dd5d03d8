import { type Delta, type Entry, isRegularFile, modeOf, oidOf } from "../workflow/manifest.ts";

/** The landing judge's only questions about content. Each answer depends on the objects alone. */
export interface Contents {
  /** Whether a blob is in the commits being judged, or was merged from such. */
  has(blob: string): Promise<boolean>;
  /** Whether a path had this blob at any time. Slower. */
  hadEarlier(blob: string, path: string): Promise<boolean>;
  /** The clean three-way merge of blobs, which can then be asked about in turn. */
  merge(base: string, ours: string, theirs: string): Promise<string | undefined>;
  entryAt(commit: string, path: string): Promise<Entry>;
}

/**
 * What an approved edit gives when made to other content; undefined on a conflict.
 * `sightings` are edits in the history that may be this one, rebased or squashed.
 */
export async function replay(
  approved: Delta,
  onto: Entry,
  sightings: () => Delta[],
  contents: Contents,
): Promise<Entry | undefined> {
  if (onto === approved.old || onto === approved.new) return approved.new;
  if (approved.old === approved.new) return onto;
  if (!isRegularFile(approved.old) || !isRegularFile(approved.new) || !isRegularFile(onto))
    return undefined;

  const mode = modeOf(approved.old) === modeOf(approved.new) ? modeOf(onto) : modeOf(approved.new);
  const [base, ours, theirs] = [oidOf(approved.old), oidOf(onto), oidOf(approved.new)];
  if (base === theirs || ours === theirs) return `${mode} ${ours}`;
  if (base === ours) return `${mode} ${theirs}`;

  for (const blob of [base, ours]) {
    if (!(await contents.has(blob)) && !(await contents.hadEarlier(blob, approved.path)))
      return undefined;
  }
  await recoverApproved(approved, sightings, contents);
  const merged = (await contents.has(theirs))
    ? await contents.merge(base, ours, theirs)
    : undefined;
  return merged && `${mode} ${merged}`;
}

/** A rebase or squash loses the approved blob. Taking the target's edits back out of what landed gives it again. */
export async function recoverApproved(
  approved: Delta,
  sightings: () => Delta[],
  contents: Contents,
): Promise<void> {
  if (
    !isRegularFile(approved.old) ||
    !isRegularFile(approved.new) ||
    (await contents.has(oidOf(approved.new)))
  )
    return;
  for (const seen of sightings()) {
    if (!isRegularFile(seen.old) || !isRegularFile(seen.new)) continue;
    if (
      (await contents.merge(oidOf(seen.old), oidOf(seen.new), oidOf(approved.old))) ===
      oidOf(approved.new)
    )
      return;
  }
}
