import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { nativePath } from "../system/paths.ts";
import { BRANCHES } from "./refs.ts";
import type { Repository } from "./repository.ts";

export interface Worktree {
  worktree: string;
  branch: string | null;
  /** It is the private checkout of a remote's branch, and `branch` starts with the remote's name. */
  pushed?: true;
}

export interface WorktreeAt extends Worktree {
  head: string;
}

/** In the name of every worktree and checkout that a change's driver makes. */
export const driverMark = (changeId: string) => `drive-${changeId.slice(-8)}-`;

/** Nothing waits for a person there, and only the driver merges from there. */
export const isDrivers = (worktree: string) =>
  /-drive-[0-9a-f]{8}-work-\d+[\\/]tree$/.test(worktree);

/** The clone's worktrees that are on disk, less a driver's. */
export async function listWorktrees(repo: Repository): Promise<Worktree[]> {
  const isAlone = repo.gitDir === join(repo.top, ".git") && !hasLinkedWorktrees(repo);
  if (isAlone) return [{ worktree: repo.top, branch: (await repo.branch()) ?? null }];
  return (await readWorktrees(repo)).map(({ worktree, branch }) => ({ worktree, branch }));
}

/** It asks git nothing. */
export const hasLinkedWorktrees = (repo: Repository) =>
  existsSync(join(repo.commonDir, "worktrees"));

/** The main worktree, then the linked ones from the oldest on. git writes the `.git` file of each when it adds it. */
export async function worktreesByAge(repo: Repository): Promise<WorktreeAt[]> {
  const dated = (await readWorktrees(repo)).map((place) => {
    const link = statSync(join(place.worktree, ".git"), { throwIfNoEntry: false });
    return { place, added: link?.isFile() ? link.mtimeMs : 0 };
  });
  return dated.sort((a, b) => a.added - b.added).map(({ place }) => place);
}

async function readWorktrees(repo: Repository): Promise<WorktreeAt[]> {
  const records = (await repo.output(["worktree", "list", "--porcelain", "-z"])).split("\0\0");
  return records.flatMap((record) => {
    const lines = record.split("\0");
    const field = (prefix: string) =>
      lines.find((line) => line.startsWith(prefix))?.slice(prefix.length);
    // For a submodule or a separate git directory, git lists that directory in place of the work tree.
    const written = field("worktree ");
    const listed = written && nativePath(repo.top, written);
    const worktree = listed === repo.gitDir ? repo.top : listed;
    if (!worktree || !existsSync(join(worktree, ".git"))) return [];
    if (worktree !== repo.top && isDrivers(worktree)) return [];
    return { worktree, branch: field(`branch ${BRANCHES}`) ?? null, head: field("HEAD ") ?? "" };
  });
}

/** The git directory of each linked worktree, from the common one. */
export function linkedGitDirs({ commonDir }: Repository): string[] {
  const folder = join(commonDir, "worktrees");
  return existsSync(folder) ? readdirSync(folder).map((name) => `worktrees/${name}`) : [];
}

/** In any worktree. Its HEAD is detached meanwhile, so the branch does not look checked out. */
export function isBeingRebased(repo: Repository, ref: string): boolean {
  return [".", ...linkedGitDirs(repo)]
    .flatMap((gitDir) => [`${gitDir}/rebase-merge`, `${gitDir}/rebase-apply`])
    .map((folder) => join(repo.commonDir, folder, "head-name"))
    .some((file) => existsSync(file) && readFileSync(file, "utf8").trim() === ref);
}

export async function isBare(repo: Repository): Promise<boolean> {
  return (await repo.output(["rev-parse", "--is-bare-repository"])) === "true";
}
