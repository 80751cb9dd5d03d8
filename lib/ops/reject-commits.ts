import { readHistory } from "../git/history.ts";
import type { Repository } from "../git/repository.ts";
import type { Finding } from "../workflow/finding.ts";
import { judgeLocalCommits } from "./judge-local.ts";
import { withReader } from "./session.ts";

export interface BranchVerdict {
  branch: string;
  findings: Finding[];
  /** Where the branch was put back to, and the ref that keeps what it had. Absent when the move is only reported. */
  rejected?: { backTo: string; keptAt: string };
}

/** How a reflog says that commits were made here and now. Plumbing leaves no message. */
const MADE_HERE = /^(commit( \((merge|initial)\))?:|cherry-pick:|revert:|am:|merge .*: Merge made|$)/;

/** Judges a branch that has already moved, and moves it back if illegal commits were plainly appended to it. */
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
    const [revisions, operation] = await Promise.all([
      readHistory(repo, [tip, ...(old ? [`^${old}`] : elsewhere)]),
      repo.operationInProgress(),
    ]);
    const { findings } = await judgeLocalCommits(reader, revisions, operation !== undefined);
    const first = revisions.findIndex(({ id }) => findings.some(({ commit }) => commit === id));
    const culprits = revisions.slice(first);
    const backTo = culprits[0]?.parents[0];
    if (first < 0 || !backTo || operation) return { branch, findings };

    const inOneLine = culprits.every(({ parents }, index) => index === 0 || parents[0] === culprits[index - 1]?.id);
    const [appended, unshared, madeHere] = await Promise.all([
      !old || old === backTo || repo.isAncestor(old, backTo),
      repo.lines(["rev-list", tip, `^${backTo}`, ...elsewhere]),
      wereMadeHere(repo, ref, backTo),
    ]);
    if (!inOneLine || !appended || !madeHere || !culprits.every(({ id }) => unshared.includes(id)))
      return { branch, findings };

    // One transaction: the commits are kept, and the branch moves only if it is still where we saw it.
    const keptAt = `refs/skill/rejected/${tip.slice(0, 12)}`;
    const input = `update ${keptAt} ${tip}\nupdate ${ref} ${backTo} ${tip}\n`;
    const { status } = await repo.run(["update-ref", "-m", "git-skill: reject illegal commit", "--stdin"], {
      input,
      accept: [128],
      env: { GIT_SKILL_JUDGED: backTo },
    });
    return { branch, findings, rejected: status === 0 ? { backTo, keptAt } : undefined };
  });
}

async function wereMadeHere(repo: Repository, ref: string, since: string): Promise<boolean> {
  const entries = await repo.lines([
    "log",
    "--walk-reflogs",
    "--no-show-signature",
    "-200",
    "--format=%H %gs",
    ref,
    "--",
  ]);
  const end = entries.findIndex((entry) => entry.startsWith(since));
  return entries.slice(0, end < 0 ? 1 : end).every((entry) => MADE_HERE.test(entry.slice(since.length + 1)));
}
