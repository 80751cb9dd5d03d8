// What the shims in githooks/ call. A git hook that cannot decide refuses: an exception exits 3.
import { guardBranches, guardStagedTree } from "../ops/guard-commit.ts";
import type { LocalJudgement } from "../ops/judge-local.ts";
import { printAside, printRefusal } from "./print.ts";

function answer({ findings, tolerated }: LocalJudgement, refused: string, note: string): number {
  if (findings.length > 0) printRefusal({ refused, findings, note });
  else if (tolerated.length > 0)
    printAside("git-skill: no approval covers this code yet. A person signs for it with git-skill vouch.");
  return findings.length > 0 ? 1 : 0;
}

export async function preCommit([tree]: string[]): Promise<number> {
  return answer(
    await guardStagedTree(process.cwd(), tree),
    "cannot commit",
    "Nothing was committed. Your edits are kept.",
  );
}

export async function referenceTransaction([gitPid, ...words]: string[]): Promise<number> {
  const updates = words.flatMap((ref, index) => (index % 2 ? [] : [{ ref, tip: words[index + 1] ?? "" }]));
  return answer(
    await guardBranches(process.cwd(), Number(gitPid), updates),
    "cannot move the branch",
    "The branch has not moved. Your edits are kept.",
  );
}

export async function prePush(): Promise<number> {
  const [{ text }, { guardPushes }] = await Promise.all([
    import("node:stream/consumers"),
    import("../ops/guard-push.ts"),
  ]);
  const pushes = (await text(process.stdin))
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const [tip = "", ref = "", old = ""] = line.split(" ").slice(-3);
      return { ref, old, new: tip };
    });
  return answer(await guardPushes(process.cwd(), pushes, "--remotes"), "cannot push", "Nothing was pushed.");
}
