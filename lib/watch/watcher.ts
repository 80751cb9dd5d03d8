import { existsSync } from "node:fs";
import { errorMessage } from "../errors.ts";
import type { Branch } from "../git/refs.ts";
import { listBranches } from "../git/refs.ts";
import type { Repository } from "../git/repository.ts";
import { PROBE_BRANCHES } from "../ops/clone/probe-hooks.ts";
import { type BranchVerdict, judgeMovedBranch } from "../ops/guard/moved-branch.ts";
import { validateSaved } from "../ops/guard/saved-file.ts";
import { openSession, withReader } from "../ops/transaction/session.ts";
import {
  noteWatching,
  readWatchedTips,
  type Tips,
  writeWatchedTips,
} from "../store/clone/watch-notes.ts";
import type { Finding } from "../workflow/finding.ts";
import { type Watching, watchBranches } from "./refs.ts";
import { watchSaves } from "./saves.ts";

export type WatchEvent =
  | { event: "ready"; top: string }
  | ({ event: "rejected" | "reported" } & BranchVerdict)
  | { event: "invalid" | "valid"; path: string; findings: Finding[] }
  | { event: "undecided"; message: string };

type Report = (event: WatchEvent) => void;

/**
 * Rejects commits made with hooks off, and validates `.skill/` files as they are saved. It starts where the
 * last watcher stopped, and closing it judges whatever was committed last.
 */
export async function startWatcher(cwd: string, report: Report): Promise<Watching> {
  // Reading fresh also loads the code that the first verdict needs.
  const { repo } = await withReader(cwd, "fresh", openSession);
  const known = readWatchedTips(repo) ?? tipsOf(await readBranches(repo));
  writeWatchedTips(repo, known);
  const judge = () => judgeMoves(repo, known, report).catch((error) => report(undecided(error)));

  const saves = await watchSaves(repo.top, validator(repo, report));
  const branches = await watchBranches(repo.commonDir, judge).catch(async (error) => {
    await saves.close();
    throw error;
  });
  const forget = noteWatching(repo);
  report({ event: "ready", top: repo.top });
  return {
    async close() {
      await Promise.all([branches.close(), saves.close()]);
      await judge();
      forget();
    },
  };
}

const undecided = (error: unknown): WatchEvent => ({
  event: "undecided",
  message: errorMessage(error),
});

const tipsOf = (branches: Branch[]): Tips => new Map(branches.map(({ ref, tip }) => [ref, tip]));

async function readBranches(repo: Repository, pattern?: string): Promise<Branch[]> {
  return (await listBranches(repo, pattern)).filter(({ ref }) => !ref.startsWith(PROBE_BRANCHES));
}

/** Judges each branch that is not where `known` has it, and brings `known` up to date. */
async function judgeMoves(repo: Repository, known: Tips, report: Report): Promise<void> {
  const branches = await readBranches(repo);
  const present = tipsOf(branches);
  const gone = [...known.keys()].filter((ref) => !present.has(ref));
  const moved = branches.filter(({ ref, tip }) => known.get(ref) !== tip);
  for (const ref of gone) known.delete(ref);

  for (const { ref, tip, worktree } of moved) {
    try {
      const cwd = worktree && existsSync(`${worktree}/.git`) ? worktree : repo.top;
      const verdict = await judgeMovedBranch(cwd, ref, known.get(ref), tip);
      const { findings, rejected } = verdict;
      // It moved again while we judged, perhaps by another watcher. The next round takes both moves together.
      if (
        findings.length > 0 &&
        !rejected &&
        tipsOf(await readBranches(repo, ref)).get(ref) !== tip
      )
        continue;
      known.set(ref, rejected?.backTo ?? tip);
      if (findings.length > 0) report({ event: rejected ? "rejected" : "reported", ...verdict });
    } catch (error) {
      known.set(ref, tip);
      report(undecided(`${ref}: ${errorMessage(error)}`));
    }
  }
  if (gone.length + moved.length > 0) writeWatchedTips(repo, known);
}

/** Reports a file when it is saved invalid, and once more when it is valid again. */
function validator(repo: Repository, report: Report): (path: string) => Promise<void> {
  const invalid = new Set<string>();
  return async (path) => {
    try {
      const findings = await validateSaved(repo.top, path);
      if (findings.length > 0) invalid.add(path);
      if (findings.length > 0 || invalid.delete(path))
        report({ event: findings.length > 0 ? "invalid" : "valid", path, findings });
    } catch (error) {
      report(undecided(`${path}: ${errorMessage(error)}`));
    }
  };
}
