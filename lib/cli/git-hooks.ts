// What the shims in githooks/ call. A git hook that cannot decide refuses: an exception exits 3.

import { readFileSync } from "node:fs";
import { isAboutCode } from "../judge/commit.ts";
import {
  type AskedAhead,
  guardBranches,
  guardStagedTree,
  type Stopped,
} from "../ops/guard/commit.ts";
import { type LocalJudgement, underAgent } from "../ops/transaction/judge-commits.ts";
import { printAside, printRefusal } from "../report/text/print.ts";
import { printableLine } from "../report/text/printable.ts";
import { spelled } from "../runnable.ts";
import { listSome } from "../workflow/finding.ts";

function answer({ findings, tolerated }: LocalJudgement, refused: string, note: string): number {
  if (findings.length > 0) printRefusal({ refused, findings, note });
  else if (tolerated.length > 0)
    printAside(
      `git-skill: no approval covers this code yet. A person signs for it with ${spelled("vouch")}.`,
    );
  return findings.length > 0 ? 1 : 0;
}

/** Each setting ends with a NUL, and the tree follows. The shim of release 0.1.0 sends the tree alone. */
function readAnswers(): AskedAhead {
  const input = readFileSync(0, "utf8");
  const end = input.lastIndexOf("\0") + 1;
  return { settings: input.slice(0, end), tree: input.slice(end).trim() };
}

export async function preCommit([tree, gitPid, option]: string[]): Promise<number> {
  const asked = option?.endsWith("-on-stdin") ? readAnswers() : { tree };
  const judgement = await guardStagedTree(process.cwd(), asked, Number(gitPid));
  const { findings, joins = [] } = judgement;
  for (const { change, paths } of joins) {
    printAside(
      printableLine(
        `git-skill: the open change ${change} covers ${listSome(paths)} too, so its result will include your edit.`,
      ),
    );
  }
  const ownWay = judgement.isMendable
    ? `add them to the result with ${spelled("approve", "--with-edits")}, or sign for them alone`
    : "stage them and sign for them";
  const ownEdit =
    !underAgent() && findings.every(isAboutCode)
      ? ` If they are your own, ${ownWay} with ${spelled("vouch")}.`
      : "";
  return answer(
    { findings, tolerated: joins.length > 0 ? [] : judgement.tolerated },
    "cannot commit",
    `Nothing was committed. Your edits are kept.${ownEdit}`,
  );
}

/** git changes the index and the files before it asks, and does not change them back. */
const WAYS_OUT: Record<Stopped, string> = {
  merge: "The merge is staged. Mend it and commit, or undo it with: git merge --abort",
  "fast-forward": "The incoming files are staged. Undo that with: git reset --merge",
  "cherry-pick":
    "The picked changes are staged. Mend them and commit, or undo them with: git cherry-pick --abort",
  revert: "The revert is staged. Mend it and commit, or undo it with: git reset --merge",
  "revert-sequence":
    "The revert is staged. Mend it and commit, or undo it with: git revert --abort",
  rebase:
    "The rebased commits are on a detached HEAD. Return to the branch as it was with: git rebase --abort",
  am: "The patch is staged. Undo it with: git am --abort",
};

export async function referenceTransaction([gitPid]: string[]): Promise<number> {
  const words = (await readInput()).trim().split(" ");
  const updates = words.flatMap((ref, index) =>
    index % 2 ? [] : [{ ref, tip: words[index + 1] ?? "" }],
  );
  const judgement = await guardBranches(process.cwd(), Number(gitPid), updates);
  const state = judgement.stopped ? WAYS_OUT[judgement.stopped] : "Your edits are kept.";
  const mayVouch = judgement.stopped === "revert" && !underAgent();
  const ownRevert = mayVouch
    ? `To take landed code back, sign for it with ${spelled("vouch")}. `
    : "";
  return answer(
    judgement,
    "cannot move the branch",
    `The branch has not moved. ${ownRevert}${state}`,
  );
}

async function readInput(): Promise<string> {
  return (await import("node:stream/consumers")).text(process.stdin);
}

export async function prePush(): Promise<number> {
  const { guardPushes } = await import("../ops/guard/push.ts");
  const pushes = (await readInput())
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const [tip = "", ref = "", old = ""] = line.split(" ").slice(-3);
      return { ref, old, new: tip };
    });
  return answer(
    await guardPushes(process.cwd(), pushes, "--remotes"),
    "cannot push",
    "Nothing was pushed.",
  );
}
