import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode, Undecided } from "../errors.ts";
import type { Repository } from "../git/repository.ts";

const PATIENCE_MS = 60_000;

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Lets one command at a time write in a worktree. It is never held while a person reads or a check runs. */
export async function withLock<T>(repo: Repository, work: () => Promise<T>): Promise<T> {
  const file = join(repo.gitDir, "skill", "lock");
  for (const deadline = Date.now() + PATIENCE_MS; !acquire(repo, file); await pause(5 + Math.random() * 20)) {
    if (isAbandoned(file)) rmSync(file, { force: true });
    else if (Date.now() > deadline)
      throw new Undecided(`Another git-skill command holds ${file}. Let it finish, then try again.`);
  }
  try {
    return await work();
  } finally {
    rmSync(file, { force: true });
  }
}

function acquire(repo: Repository, file: string): boolean {
  try {
    mkdirSync(join(file, ".."), { recursive: true });
    writeFileSync(file, String(process.pid), { flag: "wx" });
    return true;
  } catch (cause) {
    const code = errorCode(cause);
    if (code === "EEXIST") return false;
    if (code === "ENOSPC") throw cause;
    throw new Undecided(
      `Cannot write to ${repo.gitDir} (${code}), so nothing was committed. Your files are kept.\n` +
        "In a sandbox, ask for permission to run this command with write access to the .git folder.",
      { cause },
    );
  }
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

function isAbandoned(file: string): boolean {
  try {
    const owner = readFileSync(file, "utf8");
    // An empty file has just been made, unless its maker died before writing.
    if (!owner) return Date.now() - statSync(file).mtimeMs > 1000;
    return !isRunning(Number(owner)) && readFileSync(file, "utf8") === owner;
  } catch {
    return false;
  }
}
