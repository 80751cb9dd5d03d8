import type { Worktree } from "../../git/worktrees.ts";
import type { Inbox, InboxItem } from "../../ops/status/inbox.ts";
import type { CommandLine } from "../../workflow/command-line.ts";
import { skill } from "../../workflow/command-line.ts";

const placeOf = ({ branch, worktree }: Worktree) => branch ?? worktree;

/** One line, which holds an agent's words. */
export function describeItem(item: InboxItem): string {
  if (item.kind === "policy") return `A policy edit on ${placeOf(item)} needs more signers`;
  const what = item.kind === "gates" ? item.gates.join(", ") : `asks: ${item.question}`;
  return `${item.change} on ${placeOf(item)}: ${what}`;
}

/** The gates to name to `approve`. None means all that are due, which leaves out those that only others may sign. */
export const namedGates = (item: InboxItem) =>
  item.kind === "gates" && !item.blocking ? item.gates : [];

/** The command that opens an item in its own worktree. */
export function openingCommand(item: InboxItem): CommandLine {
  if (item.kind === "question") return skill("answer", "--change", item.change);
  if (item.kind === "policy") return skill("policy", "approve");
  return skill("approve", ...namedGates(item), "--change", item.change);
}

export function inboxProblems(problems: Inbox["problems"]): string[] {
  return problems.map((problem) => `Cannot read ${problem.worktree}: ${problem.error}`);
}
