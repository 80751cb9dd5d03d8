// Moves the branch, then brings the index and the files into line. A note on disk lets the next command finish the job.
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Undecided } from "../errors.ts";
import type { Repository } from "../git/repository.ts";
import { checkOut, hashFiles, isFile, updateIndex } from "../git/work-tree.ts";
import { writeObjects } from "../git/write.ts";
import { type Delta, type Entry, oidOf } from "../workflow/manifest.ts";
import { pause } from "./lock.ts";

/** Tells the reference-transaction shim that this commit has just been judged. */
const JUDGED_VARIABLE = "GIT_SKILL_JUDGED";
const INDEX_PATIENCE_MS = 2000;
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

/** Call it under the lock. */
export async function publish(repo: Repository, publication: Publication): Promise<void> {
  const { from, to, reason } = publication;
  await Promise.all([writeObjects(repo), waitForIndex(repo)]);
  writeFileSync(`${noteFile(repo)}.new`, JSON.stringify(publication));
  renameSync(`${noteFile(repo)}.new`, noteFile(repo));

  const ignore = () => {};
  for (const signal of SIGNALS) process.on(signal, ignore);
  try {
    await repo.run(["update-ref", "-m", `git-skill: ${reason}`, "HEAD", to, from ?? ""], {
      env: { [JUDGED_VARIABLE]: to },
    });
    await align(repo, publication);
  } finally {
    for (const signal of SIGNALS) process.off(signal, ignore);
  }
}

async function waitForIndex(repo: Repository): Promise<void> {
  const lock = join(repo.gitDir, "index.lock");
  for (const deadline = Date.now() + INDEX_PATIENCE_MS; existsSync(lock); await pause(20)) {
    if (Date.now() < deadline) continue;
    throw new Undecided(
      `${lock} exists, so another git process is at work. When none is, delete that file and try again.`,
    );
  }
}

async function align(repo: Repository, { index, files }: Publication): Promise<void> {
  await updateIndex(repo, index);
  await checkOut(repo, files);
  rmSync(noteFile(repo));
}

export function hasUnfinished(repo: Repository): boolean {
  return existsSync(noteFile(repo));
}

/** Completes a publication that was killed after it moved the branch. Call it under the lock. */
export async function finishUnfinished(repo: Repository): Promise<void> {
  if (!hasUnfinished(repo)) return;
  const publication: Publication = JSON.parse(readFileSync(noteFile(repo), "utf8"));
  if ((await repo.objects.commitId("HEAD")) !== publication.to) return rmSync(noteFile(repo));

  // A file that somebody has edited since is theirs.
  const present = publication.files.filter(({ path }) => isFile(join(repo.top, path)));
  const hashes = await hashFiles(
    repo,
    present.map(({ path }) => path),
    false,
  );
  const edited = new Set(
    present.filter((delta, at) => ![delta.old, delta.new].some((entry) => entry && oidOf(entry) === hashes[at])),
  );
  await waitForIndex(repo);
  await align(repo, { ...publication, files: publication.files.filter((delta) => !edited.has(delta)) });
}
