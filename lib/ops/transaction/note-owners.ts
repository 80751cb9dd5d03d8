// Git does not say who made a file or a commit, so the clone takes notes at the moments when it can tell.

import { join } from "node:path";
import { entryAt } from "../../git/trees.ts";
import { statOf, untrackedPaths } from "../../git/work-tree.ts";
import { noteAgentAtWork } from "../../store/clone/hand-edits.ts";
import { readUntracked, writeUntracked } from "../../store/clone/untracked.ts";
import { viewWithLaterPolicies } from "../../store/history/branches/later-policies.ts";
import type { Reader } from "../../store/read/reader.ts";
import type { Change } from "../../workflow/change.ts";
import { stageIndex } from "../../workflow/definition.ts";
import { recordedStage } from "../../workflow/journal.ts";
import { hasWritten, ownership } from "../../workflow/ownership.ts";
import { isUnder, KIT } from "../../workflow/paths.ts";
import { underAgent } from "./judge-commits.ts";

/** Call it before the branch moves from `head` to `tip`. */
export async function noteOwners(
  reader: Reader,
  head: string | undefined,
  tip: string,
): Promise<void> {
  const [before, after] = await Promise.all([openAt(reader, head), openAt(reader, tip)]);
  const earlier = ({ id }: Change) => before?.find((change) => change.id === id);
  const moved = (after ?? []).filter(
    (change) => change.state.journal.length !== earlier(change)?.state.journal.length,
  );
  if (underAgent()) for (const { id } of moved) noteAgentAtWork(reader.repo, id);

  const begins = (change: Change) => {
    const was = earlier(change);
    return !was || (hasWritten(change) && !hasWritten(was));
  };
  if (!before || moved.some(begins)) await noteUntracked(reader, head);
}

/** Undefined before git-skill is set up. */
async function openAt(reader: Reader, commit: string | undefined): Promise<Change[] | undefined> {
  const view = await reader.view(commit);
  return view.trust && reader.openChanges(view, view.trust);
}

/** Takes what lies untracked for the person's, unless a change may be writing it just now. */
export async function noteUntracked(reader: Reader, head: string | undefined): Promise<void> {
  const { repo, objects } = reader;
  const [listed, view] = await Promise.all([
    untrackedPaths(repo),
    viewWithLaterPolicies(reader, head),
  ]);
  const open = (await openAt(reader, head)) ?? [];
  const ownerOf = view.trust && ownership(open.filter(isWriting), view.trust);
  const paths = new Set(
    listed
      .map((path) => path.replace(/\/$/, ""))
      .filter((path) => !isUnder(path, KIT) && !ownerOf?.({ path })),
  );
  // A refused `git add -A` has left it staged, which makes it no less theirs.
  for (const path of readUntracked(repo).filter((noted) => !paths.has(noted)))
    if (statOf(join(repo.top, path)) && !(await entryAt(objects, head, path))) paths.add(path);
  writeUntracked(repo, [...paths]);
}

function isWriting({ workflow, state }: Change): boolean {
  return Boolean(workflow.stages[stageIndex(workflow, recordedStage(state))]?.writes);
}
