import { existsSync } from "node:fs";
import { join } from "node:path";
import { BRANCHES } from "./refs.ts";
import type { Repository } from "./repository.ts";

export interface Worktree {
  worktree: string;
  branch: string | null;
}

/** The clone's worktrees that are on disk. */
export async function listWorktrees(repo: Repository): Promise<Worktree[]> {
  const records = (await repo.output(["worktree", "list", "--porcelain", "-z"])).split("\0\0");
  return records.flatMap((record) => {
    const lines = record.split("\0");
    const field = (prefix: string) =>
      lines.find((line) => line.startsWith(prefix))?.slice(prefix.length);
    // For a submodule or a separate git directory, git lists that directory in place of the work tree.
    const listed = field("worktree ");
    const worktree = listed === repo.gitDir ? repo.top : listed;
    const usable = worktree && existsSync(join(worktree, ".git"));
    return usable ? [{ worktree, branch: field(`branch ${BRANCHES}`) ?? null }] : [];
  });
}

export async function isBare(repo: Repository): Promise<boolean> {
  return (await repo.output(["rev-parse", "--is-bare-repository"])) === "true";
}
