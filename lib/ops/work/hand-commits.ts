import { type Revision, readHistory } from "../../git/history.ts";
import { reapply } from "../../git/merging.ts";
import type { Repository } from "../../git/repository.ts";
import { diffTrees, fileAt } from "../../git/trees.ts";
import { isAgentAtWork, noteHandEdits, readHandEdits } from "../../store/clone/hand-edits.ts";
import { holdsChange, isOpenAt } from "../../store/history/archive.ts";
import { viewWithLaterPolicies } from "../../store/history/branches/later-policies.ts";
import { readUnlanded } from "../../store/history/unlanded.ts";
import type { Reader } from "../../store/read/reader.ts";
import type { Change } from "../../workflow/change.ts";
import { type Delta, type Entry, pathsOf } from "../../workflow/manifest.ts";
import { hasWritten, ownership } from "../../workflow/ownership.ts";
import { isGuarded } from "../../workflow/policy.ts";
import { underAgent } from "../transaction/judge-commits.ts";
import { isManual } from "../transaction/session.ts";
import type { Work } from "./work.ts";

/** Remembers a person's commit inside an open change's scope. Returns what it has in common with each such change. */
export async function noteHandCommit(
  reader: Reader,
  { parents, diffs }: Revision,
): Promise<{ change: string; paths: string[] }[]> {
  const view = await viewWithLaterPolicies(reader, parents[0]);
  const { trust } = view;
  if (!trust || parents.length > 1) return [];
  const open = await reader.openChanges(view, trust);
  const ownerOf = ownership(open, trust);
  const guarded = (diffs[0] ?? []).filter(({ path }) => isGuarded(trust.current.settings, path));
  // Otherwise the commit may be that of an agent whose shell we do not recognise.
  const canTell = ({ id }: Change) => isManual(reader.repo) || isAgentAtWork(reader.repo, id);
  return open
    .filter(hasWritten)
    .filter(canTell)
    .flatMap((change) => {
      const deltas = guarded.filter((delta) => ownerOf(delta) === change);
      if (deltas.length === 0) return [];
      noteHandEdits(reader.repo, change.id, deltas);
      return [{ change: change.state.name, paths: pathsOf(deltas) }];
    });
}

/** Someone who works on a change alone undoes their own commits. */
function committedByHand(repo: Repository, id: string): Delta[] {
  return underAgent() || isAgentAtWork(repo, id) ? readHandEdits(repo, id) : [];
}

/** The unapproved edits of each merged branch on which this change was not open. Whoever made them, the change did not. */
async function mergedIn({ change, session, unlanded }: Work): Promise<Delta[]> {
  const { repo, reader, head, trust } = session;
  const since = unlanded?.start ? [`^${unlanded.start}`] : [];
  const edits: Delta[] = [];
  for (const { id, parents } of await readHistory(repo, ["--merges", head, ...since])) {
    if (!(await isOpenAt(reader, id, change.id))) continue;
    for (const parent of parents) {
      if (await isOpenAt(reader, parent, change.id)) continue;
      if ((await reader.view(parent)).trust)
        edits.push(...(await readUnlanded(reader, parent, trust)).uncovered);
      else {
        const fork = await repo.mergeBase(parent, ...parents.filter((other) => other !== parent));
        edits.push(...(await diffTrees(reader.objects, fork, parent)));
      }
    }
  }
  return edits;
}

/** Makes other people's edits again on top of what is to be restored. Where they no longer fit, the file stays as it is. */
export async function keepHandEdits(work: Work, entries: Map<string, Entry>): Promise<string[]> {
  if (entries.size === 0) return [];
  const { repo, reader, head } = work.session;
  const kept = new Set<string>();
  for (const edit of [...(await mergedIn(work)), ...committedByHand(repo, work.change.id)]) {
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

/**
 * What a finished change's edit starts from, once the edits that its signature only took in are added: those of commits
 * that lack the change, and a person's while it was open. `history` leads up to its arrival.
 */
export async function withEditsTakenIn(
  reader: Reader,
  id: string,
  approved: Delta,
  history: readonly Revision[],
): Promise<Entry> {
  const { repo } = reader;
  const isOfPath = ({ path }: Delta) => path === approved.path;
  const made = history
    .filter(({ parents }) => parents.length < 2)
    .flatMap(({ id: commit, diffs }) => {
      const edit = diffs[0]?.find(isOfPath);
      return edit ? [{ commit, edit }] : [];
    });
  const since = made.slice(made.findLastIndex(({ edit }) => edit.new === approved.old) + 1);
  const outside: Delta[] = [];
  for (const { commit, edit } of since)
    if (!(await holdsChange(reader, commit, id))) outside.push(edit);

  let start = approved.old;
  for (const edit of [...outside, ...committedByHand(repo, id).filter(isOfPath)]) {
    // What the target gained meanwhile fits on top. What was taken in is there already, or has been written over.
    const onTop = await reapply(repo, edit, approved.new);
    if (onTop !== undefined && onTop !== approved.new) continue;
    const replayed = await reapply(repo, edit, start);
    if (replayed !== undefined) start = replayed;
  }
  return start;
}
