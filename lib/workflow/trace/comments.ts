// What a person said in turning a gate down, and what the agent replied. Both are journal entries.
import type { Change } from "../change.ts";
import { rejectionIndex } from "../gates.ts";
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

/** A gate's latest rejection, until the gate is approved. */
export function standingRejection(
  change: Change,
  gate: string,
  trust: Trust,
): Rejection | undefined {
  const at = rejectionIndex(change, gate, trust);
  return at === undefined ? at : rejectionsIn(change.state).find(({ index }) => index === at);
}
