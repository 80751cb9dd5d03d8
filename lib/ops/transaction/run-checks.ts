import { type CheckListener, runCheck } from "../../evidence/run-check.ts";
import type { Repository } from "../../git/repository.ts";
import { dirtyPaths } from "../../git/work-tree.ts";
import { type CheckDetails, describeCheck } from "../../workflow/artifacts.ts";
import type { Run } from "../../workflow/evidence.ts";
import { type Finding, listSome, type NextStep } from "../../workflow/finding.ts";
import { isUnder, KIT } from "../../workflow/paths.ts";
import type { Settings } from "../../workflow/policy.ts";

/** An untracked file counts: it can make a test pass that fails in every other clone. */
export async function uncommittedWork(
  repo: Repository,
  untracked: "normal" | "no",
): Promise<Finding[]> {
  const paths = (await dirtyPaths(repo, untracked)).filter((path) => !isUnder(path, KIT));
  if (paths.length === 0) return [];
  return [
    {
      rule: "work-committed",
      paths,
      message: `${untracked === "no" ? "While the checks ran, the work tree came to differ" : "The work tree differs"} from the commit: ${listSome(paths)}.`,
      next: {
        actor: "agent",
        repair:
          "Checks prove committed code only. Commit your own edits, and list build output in .gitignore. Anything else is for its owner to commit or stash",
      },
    },
  ];
}

/** Runs checks in order. Returns findings instead of runs when the work tree is not the commit, before or after. */
export async function runOnCommittedCode(
  repo: Repository,
  checks: readonly CheckDetails[],
  { limits }: Settings,
  listener?: CheckListener,
): Promise<{ runs: Run[]; findings: Finding[] }> {
  const before = await uncommittedWork(repo, "normal");
  if (before.length > 0) return { runs: [], findings: before };
  const runs: Run[] = [];
  for (const check of checks)
    runs.push(await runCheck(repo.top, check, limits.check_seconds, listener));
  return { runs, findings: await uncommittedWork(repo, "no") };
}

export function failedRuns(runs: readonly Run[], next: NextStep): Finding[] {
  return runs
    .filter((run) => run.exit_code !== 0)
    .map((run) => ({
      rule: "evidence-passing",
      message: `The check "${describeCheck(run)}" ${run.timed_out ? "ran out of time" : `failed with exit code ${run.exit_code}`}.`,
      next,
    }));
}
