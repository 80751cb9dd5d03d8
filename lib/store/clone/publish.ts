// Moves the branch, then brings the index and the files into line. A note on disk lets the next command finish the job.

import { existsSync, readFileSync, statSync, unlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { writeAtomically } from "../../disk/atomic.ts";
import { announceSaved, type SavedWork } from "../../disk/saved.ts";
import { errorMessage, Undecided } from "../../errors.ts";
import { moveRefs } from "../../git/refs.ts";
import { Repository } from "../../git/repository.ts";
import { writeObjects } from "../../git/storing/write-objects.ts";
import { bringIntoLine } from "../../git/work-tree.ts";
import { spelled } from "../../runnable.ts";
import type { Finding } from "../../workflow/finding.ts";
import { pause } from "./lock.ts";
import type { Update } from "./make-room.ts";

const GIT_PATIENCE_MS = 2000;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface Publication extends Update {
  from: string | undefined;
  to: string;
  reason: string;
  /** No hook but ours listens, and ours has nothing to do for a commit that was judged. */
  skipsHooks?: boolean;
}

const noteFile = (repo: Repository) => join(repo.gitDir, "skill", "unfinished.json");
const ownIndex = (repo: Repository) => join(repo.gitDir, "index");
/** The hooks of `git commit -a` and `git commit <path>` are given a temporary index. */
const indexInUse = (repo: Repository) =>
  resolve(repo.top, process.env.GIT_INDEX_FILE ?? ownIndex(repo));

/** Returns what is in the way and cannot be saved, and changes nothing if there is any. Call it under the lock. */
export async function publish(
  repo: Repository,
  publication: Publication,
  onSaved: (saved: SavedWork) => void,
): Promise<Finding[]> {
  const { from, to, reason, skipsHooks } = publication;
  const { makeRoom } = await import("./make-room.ts");
  await waitForGit(repo);
  // In this order, git reads the index while the objects are written.
  const [inTheWay] = await Promise.all([
    makeRoom(repo, from, publication, onSaved),
    writeObjects(repo, to),
  ]);
  if (inTheWay.length > 0) return inTheWay;
  writeAtomically(noteFile(repo), JSON.stringify(publication), { disposable: true });

  let interrupted: NodeJS.Signals | undefined;
  const postpone = (signal: NodeJS.Signals) => {
    interrupted = signal;
  };
  for (const signal of SIGNALS) process.on(signal, postpone);
  try {
    const move = { ref: "HEAD", to, from: from ?? null };
    const complaint = await moveRefs(repo, [move], { reason, judged: to, skipsHooks });
    if (complaint !== undefined) throw new Undecided(`git update-ref failed: ${complaint}`);
    await align(repo, publication);
    unlinkSync(noteFile(repo));
  } catch (error) {
    // Ctrl-C ends all our git processes, and an editor's git may take the index for a moment.
    const reopened = await Repository.open(repo.top);
    if (!(await finishUnfinished(reopened).finally(() => reopened.close()))) throw error;
  } finally {
    for (const signal of SIGNALS) process.off(signal, postpone);
    if (interrupted) process.kill(process.pid, interrupted);
  }
  return [];
}

async function waitForGit(repo: Repository, locks = [`${indexInUse(repo)}.lock`]): Promise<void> {
  for (const deadline = Date.now() + GIT_PATIENCE_MS; ; await pause(20)) {
    const held = locks.find((lock) => existsSync(lock));
    if (!held) return;
    if (Date.now() > deadline)
      throw new Undecided(
        `${held} exists, so another git process is at work. When none is, delete that file and try again.`,
      );
  }
}

const align = (repo: Repository, { index, files }: Update) => bringIntoLine(repo, index, files);

export function hasUnfinished(repo: Repository): boolean {
  return existsSync(noteFile(repo));
}

/** Completes a publication that stopped after it moved the branch, and says whether it had. Call it under the lock. */
export async function finishUnfinished(repo: Repository): Promise<boolean> {
  if (!hasUnfinished(repo)) return false;
  // The git that a killed command started may still be moving the branch.
  await waitForGit(repo, [join(repo.gitDir, "HEAD.lock")]);
  const [publication, head] = [readNote(repo), await repo.objects.commitId("HEAD")];
  const moved =
    publication !== undefined &&
    head !== undefined &&
    (await repo.isAncestor(publication.to, head));
  if (moved) {
    try {
      await resume(repo, publication, head);
    } catch (cause) {
      throw new Undecided(
        `"${publication.reason}" is committed, but the index and the files are not up to date yet: ${errorMessage(cause)}\n` +
          `Once that is mended, this finishes the job: ${spelled("status")}`,
        { cause },
      );
    }
  }
  if (!moved || indexInUse(repo) === ownIndex(repo)) unlinkSync(noteFile(repo));
  return moved;
}

async function resume(repo: Repository, publication: Publication, head: string): Promise<void> {
  const [{ leftToDo }, { makeRoom }] = await Promise.all([
    import("./left-to-do.ts"),
    import("./make-room.ts"),
    waitForGit(repo),
  ]);
  const rest = await leftToDo(repo, publication, head, statSync(noteFile(repo)).mtimeMs);
  // Something new may have come to stand in the way.
  const [inTheWay] = await makeRoom(repo, publication.from, rest, announceSaved);
  if (inTheWay) throw new Undecided(`${inTheWay.message} Move it out of the work tree.`);
  await align(repo, rest);
}

/** A power cut can leave the note empty. */
function readNote(repo: Repository): Publication | undefined {
  try {
    return JSON.parse(readFileSync(noteFile(repo), "utf8"));
  } catch {
    return undefined;
  }
}
