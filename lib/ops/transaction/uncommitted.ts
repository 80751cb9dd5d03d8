import type { Repository } from "../../git/repository.ts";
import { dirtyPaths } from "../../git/work-tree.ts";
import { type Finding, listSome } from "../../workflow/finding.ts";
import { isUnder, KIT } from "../../workflow/paths.ts";

/** Edits and untracked files that no check of the commit sees. */
export async function uncommittedWork(repo: Repository): Promise<Finding[]> {
  const paths = (await dirtyPaths(repo, "normal")).filter((path) => !isUnder(path, KIT));
  if (paths.length === 0) return [];
  return [
    {
      rule: "work-committed",
      paths,
      message: `The work tree differs from the commit: ${listSome(paths)}.`,
      next: {
        actor: "agent",
        repair:
          "Checks prove committed code only. Commit your own edits, and list build output in .gitignore. Anything else is for its owner to commit or stash",
      },
    },
  ];
}
