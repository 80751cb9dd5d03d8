// What to say when checks do not pass.
import { basename } from "node:path";
import type { Result } from "../../evidence/run-check.ts";
import type { Repository } from "../../git/repository.ts";
import { dirtyPaths, untrackedPaths } from "../../git/work-tree.ts";
import { describeCheck } from "../../workflow/artifacts.ts";
import type { Run } from "../../workflow/evidence.ts";
import { type Finding, listSome, type NextStep } from "../../workflow/finding.ts";
import { isUnder, KIT, POLICY_FILE } from "../../workflow/paths.ts";

const MISSES_SOMETHING =
  /cannot find (module|package)|ModuleNotFoundError|No module named|ENOENT|no such file|not found|cannot open|(could not|failed to) resolve/i;
/** Any stack trace names these. */
const ALWAYS_NAMED = /(node_modules|__pycache__)\/$/;

const howItEnded = ({ timed_out, exit_code }: Run) =>
  timed_out ? "ran out of time" : `failed with exit code ${exit_code}`;
const outsideKit = (paths: readonly string[]) => paths.filter((path) => !isUnder(path, KIT));

export function failedRuns(results: readonly Result[], next: NextStep): Finding[] {
  return results
    .filter(({ run }) => run.exit_code !== 0)
    .map(({ run }) => ({
      rule: "evidence-passing",
      message: `The check "${describeCheck(run)}" ${howItEnded(run)}.`,
      next,
    }));
}

export function failedSetup({ run }: Result): Finding {
  return {
    rule: "evidence-passing",
    message: `The setup command "${run.run}" ${howItEnded(run)} in a clean checkout.`,
    next: {
      actor: "agent",
      repair: `Commit the manifests and lockfiles that it needs. With no network, have the dependencies installed in the work tree. Otherwise a person mends setup in ${POLICY_FILE}`,
    },
  };
}

export function editedByChecks(edited: readonly string[]): Finding[] {
  const paths = outsideKit([...new Set(edited)]);
  if (paths.length === 0) return [];
  return [
    {
      rule: "work-committed",
      paths,
      message: `While the checks ran, the code came to differ from the commit: ${listSome(paths)}.`,
      next: {
        actor: "agent",
        repair: "A check must not edit tracked files. Run it yourself, and commit what it writes",
      },
    },
  ];
}

export const OTHER_CODE: Finding = {
  rule: "action-possible",
  message: "A check must run in the work tree, which no longer has the code that is to be checked.",
  next: { actor: "agent", repair: "Run it again, and neither commit nor switch until it ends" },
};

export async function uncheckedEdits(repo: Repository): Promise<string[]> {
  const paths = outsideKit(await dirtyPaths(repo, "normal"));
  return paths.length > 0 ? [`Not committed, and so not checked: ${listSome(paths)}.`] : [];
}

/** Sentences on what the work tree has and a clean checkout lacks, where that may be why a check failed. */
export async function likelyCauses(
  repo: Repository,
  results: readonly Result[],
  absentSubmodules: ReadonlySet<string>,
): Promise<string[]> {
  const failed = results.filter(({ run }) => run.exit_code !== 0 && !run.in_place);
  if (failed.length === 0) return [];
  const said = failed.map(({ run, output }) => `${run.run}\n${output.slice(-100_000)}`).join("\n");
  const words = new Set(said.split(/[^\w.-]+/));
  const leftOut = outsideKit(await untrackedPaths(repo));
  const named = leftOut.filter((path) => words.has(basename(path)) && !ALWAYS_NAMED.test(path));
  const isSilent = failed.some(({ output }) => output.trim() === "");
  const suspects = named.length === 0 && isSilent ? leftOut : named;

  const causes: string[] = [];
  if (suspects.length > 0 || MISSES_SOMETHING.test(said)) {
    const lacks = suspects.length > 0 ? `, without ${listSome(suspects)}` : "";
    causes.push(
      `Checks run in a clean checkout of the commit${lacks}. If a dependency or an ignored file is missing there, commit it, or have a person name it under setup or carry in ${POLICY_FILE}.`,
    );
  }
  if (absentSubmodules.size > 0)
    causes.push(
      `This clone lacks the submodule ${listSome([...absentSubmodules])}: run git submodule update --init --recursive.`,
    );
  return causes;
}
