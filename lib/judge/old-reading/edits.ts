import type { Delta, Entry } from "../../workflow/manifest.ts";

import type { SignedManifest } from "../coverage/signed-manifests.ts";

/** The old reading's questions about content. */
export interface Contents {
  entryAt(commit: string, path: string): Promise<Entry>;
  /** The three-way merge of a record's edit into the covered content; undefined on a conflict. */
  replay(
    record: string,
    edit: Delta,
    path: Pick<OpenPath, "covered" | "actual">,
  ): Promise<Entry | undefined>;
}

/** A guarded path on its way through the steps. */
export interface OpenPath {
  covered: Entry;
  actual: Entry;
  /** Edits that could not be replayed. A later edit may yet join one and replay with it. */
  conflicts: Edit[];
  mismatch?: string;
}

/** One approval's edit of one path. */
interface Edit {
  id: string;
  alternatives: Delta[];
}

export function editsByPath(
  manifests: readonly SignedManifest[],
  wanted: (id: string, path: string) => boolean,
): Map<string, Edit[]> {
  const edits = new Map<string, Edit[]>();
  for (const { id, grant, flaw } of manifests) {
    for (const delta of flaw ? [] : grant.manifest) {
      if (!wanted(id, delta.path)) continue;
      const list = edits.get(delta.path) ?? [];
      if (list.at(-1)?.id !== id) list.push({ id, alternatives: [] });
      list.at(-1)?.alternatives.push(delta);
      edits.set(delta.path, list);
    }
  }
  return edits;
}

/** Moves a path's covered content on by each edit: exactly where one starts from it, and otherwise by replay. */
export async function applyEdits(
  state: OpenPath,
  edits: Edit[],

  contents: Contents,
): Promise<void> {
  /** Removes and returns the first edit that starts from this content. */
  const takeFrom = (list: Edit[], entry: Entry) => {
    const index = list.findIndex(({ alternatives }) =>
      alternatives.some(({ old }) => old === entry),
    );
    return index < 0
      ? undefined
      : list.splice(index, 1)[0]?.alternatives.find(({ old }) => old === entry);
  };

  let waiting = [...state.conflicts.splice(0), ...edits];
  while (waiting.length > 0) {
    const exact = takeFrom(waiting, state.covered);
    if (exact) {
      state.covered = exact.new;
      continue;
    }
    const edit = waiting.shift() as Edit;

    const attempts = edit.alternatives.flatMap((delta) => {
      // Edits that were stacked, then squashed, have lost the blob between them: they replay only as one.
      const rest = [...waiting];
      let joined = delta;
      for (let next = takeFrom(rest, joined.new); next; next = takeFrom(rest, joined.new))
        joined = { ...delta, new: next.new };
      return [...(joined === delta ? [] : [{ delta: joined, rest }]), { delta, rest: waiting }];
    });
    let replayed: Entry | undefined;
    for (const { delta, rest } of attempts) {
      replayed = await contents.replay(edit.id, delta, state);
      if (replayed === undefined) continue;
      [state.covered, waiting] = [replayed, rest];
      break;
    }
    if (replayed === undefined) state.conflicts.push(edit);
  }
}
