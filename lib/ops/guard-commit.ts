import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readHistory, readRevision } from "../git/history.ts";
import type { Repository } from "../git/repository.ts";
import type { Reader } from "../store/reader.ts";
import type { Finding } from "../workflow/finding.ts";
import { judgeLocalCommits, type LocalJudgement } from "./judge-local.ts";
import { withReader } from "./session.ts";

const NOTHING: LocalJudgement = { findings: [], tolerated: [] };
/** These move a branch to commits that exist already, and may have rewritten the work tree by the time we are asked. */
const MAKES_NO_COMMITS = new Set([
  "reset",
  "fetch",
  "clone",
  "gc",
  "pack-refs",
  "maintenance",
  "checkout",
  "switch",
  "stash",
  "worktree",
  "bisect",
]);

/** The ids at the start of each line of a file such as MERGE_HEAD. */
function headsIn(repo: Repository, name: string): string[] {
  const file = join(repo.gitDir, name);
  return existsSync(file) ? (readFileSync(file, "utf8").match(/^[0-9a-f]{40,64}/gm) ?? []) : [];
}

/** pre-commit: judges the staged tree as the next commit. The shim writes that tree, which is faster than doing so here. */
export function guardStagedTree(cwd: string, written?: string): Promise<LocalJudgement> {
  return withReader(cwd, "cached", async (reader) => {
    const { repo } = reader;
    const [head, operation, tree] = await Promise.all([
      reader.objects.commitId("HEAD"),
      repo.operationInProgress(),
      written ?? repo.output(["write-tree"]),
    ]);
    // A rebase is judged whole, when it moves the branch.
    if (operation === "rebase") return NOTHING;
    const parents = head ? [head, ...headsIn(repo, "MERGE_HEAD")] : [];
    const { findings, tolerated } = await judgeLocalCommits(
      reader,
      [await readRevision(repo, tree, parents)],
      operation === "cherry-pick",
    );
    if (findings.length === 0) {
      mkdirSync(join(repo.gitDir, "skill"), { recursive: true });
      writeFileSync(join(repo.gitDir, "skill", "judged"), `${[tree, ...parents].join(" ")}\n`);
    }
    return { findings: findings.map(({ commit: _, ...finding }) => finding), tolerated };
  });
}

/** reference-transaction: judges the commits that branches are about to gain. */
export async function guardBranches(
  cwd: string,
  gitPid: number,
  updates: { ref: string; tip: string }[],
): Promise<LocalJudgement> {
  const { gitCommandOf } = await import("../git/caller.ts");
  if (MAKES_NO_COMMITS.has(gitCommandOf(gitPid) ?? "")) return NOTHING;
  return withReader(cwd, "cached", async (reader) => {
    const { repo } = reader;
    const operation = await repo.operationInProgress();
    const fetched = headsIn(repo, "FETCH_HEAD").map((commit) => `^${commit}`);
    const judgements = await Promise.all(
      updates.map(async ({ ref, tip }) => {
        const selection = ["--ignore-missing", tip, ...fetched, "--not", "--branches", "--remotes", "--tags"];
        const revisions = await readHistory(repo, selection);
        const judgement = await judgeLocalCommits(reader, revisions, operation === "cherry-pick" || operation === "am");
        if (judgement.findings.length === 0) return judgement;
        return {
          ...judgement,
          findings: await withoutInherited(reader, judgement.findings, await reader.objects.commitId(ref), tip),
        };
      }),
    );
    return {
      findings: judgements.flatMap(({ findings }) => findings),
      tolerated: judgements.flatMap(({ tolerated }) => tolerated),
    };
  });
}

/** Rewriting commits is not to blame for the faults that they already had. `verify` still reports those. */
async function withoutInherited(
  reader: Reader,
  findings: Finding[],
  old: string | undefined,
  tip: string,
): Promise<Finding[]> {
  const replaced = old ? await readHistory(reader.repo, [old, `^${tip}`]) : [];
  if (replaced.length === 0) return findings;
  const keys = ({ rule, path, paths }: Finding) =>
    (paths ?? [path]).map((one) => `${rule.startsWith("code-") ? "code" : rule} ${one}`);
  const before = await judgeLocalCommits(reader, replaced);
  const inherited = new Set([...before.findings, ...before.tolerated].flatMap(keys));
  return findings.filter((finding) => !keys(finding).every((key) => inherited.has(key)));
}
