// The local target, and how it is moved wherever it is checked out.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { announceSaved } from "../../disk/saved.ts";
import { Undecided } from "../../errors.ts";
import { BRANCHES, commitAtRef, listBranches, moveRefs, type RefMove } from "../../git/refs.ts";
import type { Repository } from "../../git/repository.ts";
import { diffTrees } from "../../git/trees.ts";
import { statOf, uncommittedAt } from "../../git/work-tree.ts";
import { isBeingRebased } from "../../git/worktrees.ts";
import { publish } from "../../store/clone/publish.ts";
import { readTargetTips } from "../../store/history/target.ts";
import { git } from "../../workflow/command-line.ts";
import { type Finding, listSome } from "../../workflow/finding.ts";
import { type Delta, type Entry, pathsOf } from "../../workflow/manifest.ts";
import { foldersAbove } from "../../workflow/paths.ts";
import { exclusively, landsOn, type Session, withReader } from "../transaction/session.ts";

export interface Target {
  name: string;
  ref: string;
  /** Undefined in a clone that has only the remote's. */
  local: string | undefined;
  remote: string | undefined;
  /** What a branch lands on: the local target, or the remote's where that is simply further on. */
  onto: string;
}

export async function readTarget(session: Session): Promise<Target> {
  const { repo } = session;
  const name = landsOn(session);
  const ref = BRANCHES + name;
  const [local, tips] = await Promise.all([commitAtRef(repo, ref), readTargetTips(repo, name)]);
  const [remote] = tips.remote;
  const isBehind = !local || (remote !== undefined && (await repo.isAncestor(local, remote)));
  const onto = isBehind && (await repo.branch()) !== name ? remote : local;
  if (!onto) throw new Undecided(`This clone has no branch ${name}, which the work is for.`);
  return { name, ref, local, remote, onto };
}

export interface Arrival {
  to: string;
  reason: string;
  /** Keeps the commits that it stands for. */
  keep: RefMove;
}

/** Returns what is in the way, and changes nothing if there is any. Every object must be stored already. */
export async function moveTarget(
  { repo }: Session,
  target: Target,
  arrival: Arrival,
): Promise<Finding[]> {
  const { name, ref, local } = target;
  if (isBeingRebased(repo, ref)) return [busy(`${name} is being rebased.`)];
  if ((await repo.branch()) === name) return moveCheckedOut(repo, target, arrival);

  const worktree = (await listBranches(repo, ref)).find((one) => one.ref === ref)?.worktree;
  if (worktree && existsSync(join(worktree, ".git")))
    return withReader(worktree, "fresh", ({ repo: other }) =>
      exclusively(other, () => moveCheckedOut(other, target, arrival)),
    );
  await moveOrFail(repo, [arrival.keep, { ref, to: arrival.to, from: local ?? null }], arrival);
  return [];
}

async function moveCheckedOut(
  repo: Repository,
  { local }: Target,
  arrival: Arrival,
): Promise<Finding[]> {
  const { to, reason, keep } = arrival;
  const operation = await repo.operationInProgress();
  if (operation) return [busy(`A git ${operation} is in progress in ${repo.top}.`)];
  const files = await diffTrees(repo.objects, local, to);
  const inTheWay = await uncommittedAt(repo, placesOf(repo, files));
  if (inTheWay.length > 0) return [uncommitted(repo, inTheWay)];

  await moveOrFail(repo, [keep], arrival);
  const index = files.map(({ path, new: entry }): [string, Entry] => [path, entry]);
  return publish(repo, { from: local, to, reason, index, files }, announceSaved);
}

/** These paths, and any file that lies where one of them needs a folder. */
function placesOf({ top }: Repository, files: readonly Delta[]): string[] {
  const folders = new Set(pathsOf(files).flatMap(foldersAbove));
  const blocked = [...folders].filter((path) => statOf(join(top, path))?.isDirectory() === false);
  return [...pathsOf(files), ...blocked];
}

async function moveOrFail(repo: Repository, moves: RefMove[], { to, reason }: Arrival) {
  const complaint = await moveRefs(repo, moves, { reason, judged: to });
  if (complaint !== undefined) throw new Undecided(`git update-ref failed: ${complaint}`);
}

const busy = (message: string): Finding => ({
  rule: "action-possible",
  message,
  next: { actor: "human", repair: "Finish that, or stop it with --abort, then land again" },
});

function uncommitted({ top }: Repository, paths: string[]): Finding {
  return {
    rule: "work-committed",
    paths,
    message: `Landing would overwrite uncommitted work in ${top}: ${listSome(paths)}.`,
    next: {
      actor: "human",
      repair: "Commit it, or put it aside with this, then land again",
      command: git("-C", top, "stash", "--all", "--", ...paths.map((path) => `:(literal)${path}`)),
    },
  };
}
