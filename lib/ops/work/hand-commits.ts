import type { Revision } from "../../git/history.ts";
import { reapply } from "../../git/merging.ts";
import { fileAt } from "../../git/trees.ts";
import { noteHandEdits, readHandEdits } from "../../store/clone/hand-edits.ts";
import type { Reader } from "../../store/read/reader.ts";
import { type Entry, pathsOf } from "../../workflow/manifest.ts";
import { hasWritten, ownership } from "../../workflow/ownership.ts";
import { isGuarded } from "../../workflow/policy.ts";
import type { Work } from "./work.ts";

/** Remembers a person's commit inside an open change's scope. Returns what it has in common with each such change. */
export async function noteHandCommit(
  reader: Reader,
  { parents, diffs }: Revision,
): Promise<{ change: string; paths: string[] }[]> {
  const view = await reader.view(parents[0]);
  const { trust } = view;
  if (!trust || parents.length > 1) return [];
  const open = await reader.openChanges(view, trust);
  const ownerOf = ownership(open, trust);
  const guarded = (diffs[0] ?? []).filter(({ path }) => isGuarded(trust.current.settings, path));
  return open.filter(hasWritten).flatMap((change) => {
    const deltas = guarded.filter((delta) => ownerOf(delta) === change);
    if (deltas.length === 0) return [];
    noteHandEdits(reader.repo, change.id, deltas);
    return [{ change: change.state.name, paths: pathsOf(deltas) }];
  });
}

/** Makes a person's edits again on top of what is to be restored. Where they no longer fit, the file stays as it is. */
export async function keepHandEdits(
  { change, session }: Work,
  entries: Map<string, Entry>,
): Promise<string[]> {
  const { repo, reader, head } = session;
  const kept = new Set<string>();
  for (const edit of readHandEdits(repo, change.id)) {
    const restored = entries.get(edit.path);
    if (restored === undefined) continue;
    const replayed = await reapply(repo, edit, restored);
    if (replayed !== restored) kept.add(edit.path);
    entries.set(
      edit.path,
      replayed === undefined ? await fileAt(reader.objects, head, edit.path) : replayed,
    );
  }
  return [...kept];
}
