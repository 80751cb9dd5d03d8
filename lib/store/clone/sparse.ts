import { Undecided } from "../../errors.ts";
import type { Repository } from "../../git/repository.ts";
import { leftOutAt } from "../../git/work-tree.ts";
import { listSome } from "../../workflow/finding.ts";

/** For commands that merge into files as they are on disk, and would take an absent one for empty or deleted. */
export async function requireCheckedOut(
  repo: Repository,
  places: readonly string[],
): Promise<void> {
  const leftOut = await leftOutAt(repo, places);
  if (leftOut.length > 0)
    throw new Undecided(
      `This sparse checkout leaves out ${listSome(leftOut)}, so nothing was changed. Bring that in with git sparse-checkout add, then try again.`,
    );
}
