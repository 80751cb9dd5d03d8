// A change may be written on top of one that waits for review, if that one keeps a branch of its own. A screen starts
// from approved code, so the upper change is handed over once the lower is approved.

import { commitsTouching } from "../../git/commits.ts";
import { type Branch, branchesHolding } from "../../git/refs.ts";
import { readUnlanded } from "../../store/history/unlanded.ts";
import type { Change } from "../../workflow/change.ts";
import { git, skill } from "../../workflow/command-line.ts";
import type { Finding, NextStep } from "../../workflow/finding.ts";
import { waitsForReview } from "../../workflow/ownership.ts";
import type { Session } from "../transaction/session.ts";

export interface Place {
  /** How a command names it. */
  name: string;
  commit: string;
}

/** The last commit of a change on the branch at hand, and the other branches that have it. */
async function topOf({ repo, head }: Session, { folder }: Change) {
  const [top = head] = await commitsTouching(repo, head, folder, { most: 1 });
  const own = await repo.branch();
  const isOwn = ({ ref }: Branch) => ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, "") === own;
  return { top, branches: (await branchesHolding(repo, top)).filter((one) => !isOwn(one)) };
}

export async function canBeStackedOn(session: Session, lower: Change): Promise<boolean> {
  return waitsForReview(lower) && (await topOf(session, lower)).branches.length > 0;
}

/** Why a change cannot be handed over yet. `targets` are where the lower one may have landed. */
export async function waitsForLower(
  session: Session,
  name: string,
  lower: Change,
  targets: Place[],
): Promise<Finding[]> {
  const { top, branches } = await topOf(session, lower);
  // In a pilot, its code may have landed as it is.
  if ((await readUnlanded(session.reader, top, session.trust)).uncovered.length === 0) return [];
  const holders = branches.map(({ ref, tip }) => ({ name: ref, commit: tip }));
  const message = `${name} is stacked on ${lower.state.name}, which is not approved on this branch.`;
  const next = await restack(session, lower, top, [...targets, ...holders]);
  return [{ rule: "one-writer", message, next }];
}

async function restack(
  { reader }: Session,
  lower: Change,
  top: string,
  places: Place[],
): Promise<NextStep> {
  for (const { name, commit } of places) {
    if (!(await reader.hasArchived(await reader.view(commit), lower.id))) continue;
    return {
      actor: "agent",
      repair: "It has ended since. Move this change onto that, and check it again",
      command: git("rebase", "--onto", name, top.slice(0, 12)),
    };
  }
  return {
    actor: "human",
    repair: `Review ${lower.state.name} on its own branch first. Once this clone has the decision, this names the rebase`,
    command: skill("advance"),
  };
}
