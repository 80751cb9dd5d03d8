import { listCommits } from "../../git/commits.ts";
import { type Revision, readHistory } from "../../git/history.ts";
import { indexMatches } from "../../git/index-file.ts";
import { moveRefs, readReflog } from "../../git/refs.ts";
import type { Repository } from "../../git/repository.ts";
import { pause } from "../../store/clone/lock.ts";
import type { Finding } from "../../workflow/finding.ts";
import { judgeLocalCommits } from "../transaction/judge-commits.ts";
import { withReader } from "../transaction/session.ts";

export interface Rejection {
  /** Where the branch was put back to. */
  backTo: string;
  /** The ref that keeps what it had. */
  keptAt: string;
  /** The command that makes the commits again. */
  recover: string;
}

export interface BranchVerdict {
  branch: string;
  findings: Finding[];
  /** Absent when the move is only reported. */
  rejected?: Rejection;
}

/** How a reflog says that commits were made here and now. Plumbing leaves no message. */
const MADE_HERE =
  /^(commit( \((merge|initial|cherry-pick)\))?:|cherry-pick:|revert:|am:|merge .*: Merge made|$)/;
/** git clears the marks of a merge or a cherry-pick just after it moves the branch. */
const OPERATION_PATIENCE_MS = 1000;

/**
 * Judges a branch that has already moved, and moves it back if illegal commits were plainly appended to it.
 * `cwd` is the worktree that has the branch checked out, if one does.
 */
export function judgeMovedBranch(
  cwd: string,
  ref: string,
  old: string | undefined,
  tip: string,
): Promise<BranchVerdict> {
  return withReader(cwd, "fresh", async (reader) => {
    const { repo } = reader;
    const branch = ref.slice("refs/heads/".length);
    const elsewhere = ["--not", `--exclude=${branch}`, "--branches", "--remotes"];
    const gained = ["--ignore-missing", tip, ...(old ? [`^${old}`] : [])];
    const [revisions, checkedOut] = await Promise.all([
      readHistory(repo, old ? gained : [tip, ...elsewhere]),
      repo.branch().then((current) => current === branch),
    ]);
    if ((await judgeLocalCommits(reader, revisions)).findings.length === 0)
      return { branch, findings: [] };

    const busy = checkedOut && (await staysBusy(repo));
    const [{ findings }, unshared, appended] = await Promise.all([
      judgeLocalCommits(reader, revisions, busy),
      listCommits(repo, [...gained, ...elsewhere]).then((ids) => new Set(ids)),
      appendedHere(repo, ref, tip, revisions),
    ]);
    const illegal = new Set(findings.map(({ commit }) => commit));
    // A finding about the commits as a whole names none of them.
    const oldest = appended.findLast(
      ({ id }) => unshared.has(id) && (illegal.has(id) || illegal.has(undefined)),
    );
    const backTo = oldest?.parents[0];
    if (!backTo || busy) return { branch, findings };

    // One transaction: the commits are kept, and the branch moves only if it is still where we saw it.
    const keptAt = `refs/skill/rejected/${tip.slice(0, 12)}`;
    const moves = [
      { ref: keptAt, to: tip },
      { ref, to: backTo, from: tip },
    ];
    const complaint = await moveRefs(repo, moves, {
      reason: "reject illegal commit",
      judged: backTo,
    });
    if (complaint !== undefined) return { branch, findings };

    // cherry-pick would refuse to write over the same changes, which are still staged.
    const staged = checkedOut && (await indexMatches(repo, tip));
    const recover = staged
      ? `git commit -C ${keptAt}`
      : `git cherry-pick ${backTo.slice(0, 12)}..${keptAt}`;
    return { branch, findings, rejected: { backTo, keptAt, recover } };
  });
}

async function staysBusy(repo: Repository): Promise<boolean> {
  for (
    const deadline = Date.now() + OPERATION_PATIENCE_MS;
    await repo.operationInProgress();
    await pause(10)
  )
    if (Date.now() > deadline) return true;
  return false;
}

/** The newest commits, newest first, that the reflog shows were each put on top of the branch by committing. */
async function appendedHere(
  repo: Repository,
  ref: string,
  tip: string,
  revisions: Revision[],
): Promise<Revision[]> {
  const byId = new Map(revisions.map((revision) => [revision.id, revision]));
  const line: Revision[] = [];
  for (let next = byId.get(tip); next; next = byId.get(next.parents[0] ?? "")) line.push(next);
  const depths = new Map(line.map(({ parents }, index) => [parents[0], index + 1]));

  const entries = await readReflog(repo, ref, line.length + 1);
  if (entries[0]?.commit !== tip) return [];
  let depth = 0;
  for (const [index, { message }] of entries.entries()) {
    const before = entries[index + 1];
    const reached = before ? (depths.get(before.commit) ?? 0) : line.length;
    if (!MADE_HERE.test(message) || reached <= depth) break;
    depth = reached;
  }
  return line.slice(0, depth);
}
