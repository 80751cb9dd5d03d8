// What a person said in turning a gate down, and what the agent replied. Both are journal entries.
import type { Change } from "../change.ts";
import { isApprovedSince } from "../gates.ts";
import type { JournalEntry, State } from "../journal.ts";
import type { Trust } from "../policy-chain.ts";

export type Point = NonNullable<JournalEntry["comments"]>[number];

export interface Comment extends Point {
  /** `c1` is the change's first. */
  id: string;
  gate: string;
  reply?: string;
}

export interface Rejection {
  gate: string;
  /** Its place in the journal. */
  index: number;
  /** Absent where it only adds comments to an earlier one, and from what 0.1.0 recorded. */
  seen: JournalEntry["seen"];
  comments: Comment[];
}

export function rejectionsIn({ journal }: State): Rejection[] {
  const replies = new Map(journal.map(({ comment, reason }) => [comment, reason]));
  const rejections: Rejection[] = [];
  let count = 0;
  for (const [index, { event, gate = "", reason = "", comments, seen }] of journal.entries()) {
    if (event !== "reject") continue;
    // 0.1.0 recorded only a reason.
    const numbered = (comments ?? [{ text: reason }]).map((point) => {
      const id = `c${++count}`;
      return { id, gate, ...point, reply: replies.get(id) };
    });
    rejections.push({ gate, index, seen, comments: numbered });
  }
  return rejections;
}

export const commentsIn = (state: State) => rejectionsIn(state).flatMap(({ comments }) => comments);

/**
 * The person's last look at a gate that they have rejected and not approved since. It holds the comments of every
 * such rejection, but for those whose reply they had by then.
 */
export function standingRejection(
  change: Change,
  gate: string,
  trust: Trust,
): Rejection | undefined {
  const standing = rejectionsIn(change.state).filter(
    (one) => one.gate === gate && !isApprovedSince(change, gate, trust, one.index),
  );
  const lastLook = standing.findLast(({ seen }) => seen) ?? standing.at(-1);
  if (!lastLook) return undefined;
  const repliesSince = change.state.journal.slice(lastLook.index).map(({ comment }) => comment);
  const comments = standing
    .flatMap((one) => one.comments)
    .filter(({ id, reply }) => !reply || repliesSince.includes(id));
  return { ...lastLook, comments };
}
