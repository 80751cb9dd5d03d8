// Moves the branch, then brings the index and the files into line. A note on disk lets the next command finish the job.

import { existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { errorMessage, Undecided } from "../../errors.ts";
import { moveRefs } from "../../git/refs.ts";
import { Repository } from "../../git/repository.ts";
import { checkOut, updateIndex } from "../../git/work-tree.ts";
import { writeObjects } from "../../git/write.ts";
import { spelled } from "../../runnable.ts";
import type { Delta, Entry } from "../../workflow/manifest.ts";
import { pause } from "./lock.ts";

const GIT_PATIENCE_MS = 2000;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface Publication {
  from: string | undefined;
  to: string;
  reason: string;
  index: [string, Entry][];
  /** Files to write or delete; `old` is what is expected on disk. */
  files: Delta[];
}

const noteFile = (repo: Repository) => join(repo.gitDir, "skill", "unfinished.json");
const ownIndex = (repo: Repository) => join(repo.gitDir, "index");
/** The hooks of `git commit -a` and `git commit <path>` are given a temporary index. */
const indexInUse = (repo: Repository) =>
  resolve(repo.top, process.env.GIT_INDEX_FILE ?? ownIndex(repo));

/** Call it under the lock. */
export async function publish(repo: Repository, publication: Publication): Promise<void> {
  const { from, to, reason } = publication;
  await Promise.all([writeObjects(repo), waitForGit(repo)]);
  writeFileSync(`${noteFile(repo)}.new`, JSON.stringify(publication));
  renameSync(`${noteFile(repo)}.new`, noteFile(repo));

  let interrupted: NodeJS.Signals | undefined;
  const postpone = (signal: NodeJS.Signals) => {
    interrupted = signal;
  };
  for (const signal of SIGNALS) process.on(signal, postpone);
  try {
    const move = { ref: "HEAD", to, from: from ?? null };
    const complaint = await moveRefs(repo, [move], { reason, judged: to });
    if (complaint !== undefined) throw new Undecided(`git update-ref failed: ${complaint}`);
    await align(repo, publication);
    rmSync(noteFile(repo));
  } catch (error) {
    // Ctrl-C ends all our git processes, and an editor's git may take the index for a moment.
    const reopened = await Repository.open(repo.top);
    if (!(await finishUnfinished(reopened).finally(() => reopened.close()))) throw error;
  } finally {
    for (const signal of SIGNALS) process.off(signal, postpone);
    if (interrupted) process.kill(process.pid, interrupted);
  }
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

async function align(
  repo: Repository,
  { index, files }: Pick<Publication, "index" | "files">,
): Promise<void> {
  await updateIndex(repo, index);
  await checkOut(repo, files);
}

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
      const { leftToDo } = await import("./left-to-do.ts");
      await waitForGit(repo);
      await align(repo, await leftToDo(repo, publication, head, statSync(noteFile(repo)).mtimeMs));
    } catch (cause) {
      throw new Undecided(
        `"${publication.reason}" is committed, but the index and the files are not up to date yet: ${errorMessage(cause)}\n` +
          `Once that is mended, this finishes the job: ${spelled("status")}`,
        { cause },
      );
    }
  }
  if (!moved || indexInUse(repo) === ownIndex(repo)) rmSync(noteFile(repo));
  return moved;
}

/** A power cut can leave the note empty. */
function readNote(repo: Repository): Publication | undefined {
  try {
    return JSON.parse(readFileSync(noteFile(repo), "utf8"));
  } catch {
    return undefined;
  }
}
