import { branchName, recentBranches } from "../../git/refs.ts";
import { type Change, isChange } from "../../workflow/change.ts";
import { mayOverlap } from "../../workflow/globs.ts";
import { statedScope } from "../../workflow/scope.ts";
import type { Session } from "../transaction/session.ts";

const MOST_BRANCHES = 20;

/** Points out open changes, here or on recently used branches, that may write the same files as one of ours. */
export async function overlapNotices({
  repo,
  reader,
  view,
  trust,
  head,
}: Session): Promise<string[]> {
  if (view.changes.size === 0) return [];
  const scoped = async (commit: string) =>
    (await reader.openRecords(await reader.view(commit), trust))
      .filter(isChange)
      .filter((change) => statedScope(change).scope.length > 0);
  const ours = await scoped(head);
  if (ours.length === 0) return [];

  const branches = await recentBranches(repo, MOST_BRANCHES);
  const elsewhere = await Promise.all(
    branches.map(async ({ ref, tip: commit }) => {
      const branch = branchName(ref);
      return commit === head
        ? []
        : (await scoped(commit)).map((change) => ({ change, where: ` on ${branch}` }));
    }),
  );
  const known = new Set(ours.map(({ id }) => id));
  const others = elsewhere
    .flat()
    .filter(({ change }) => !known.has(change.id) && known.add(change.id));
  const overlap = (a: Change, b: Change) => mayOverlap(statedScope(a).scope, statedScope(b).scope);
  return ours.flatMap((mine, index) =>
    [...ours.slice(index + 1).map((change) => ({ change, where: "" })), ...others]
      .filter(({ change }) => overlap(mine, change))
      .map(
        ({ change, where }) =>
          `The scope of ${mine.state.name} overlaps that of ${change.state.name}${where}, so they may conflict.`,
      ),
  );
}
