import type { Change, Signed } from "../workflow/change.ts";
import type { Finding } from "../workflow/finding.ts";
import type { JournalEntry } from "../workflow/journal.ts";
import type { Delta } from "../workflow/manifest.ts";
import type { Trust } from "../workflow/policy-chain.ts";

/** One change that a commit edits, matched by id wherever its folder moved. */
export interface Touched {
  /** As it stood in each parent that had it. */
  before: Signed[];
  after?: Signed;
}

export interface CommitFacts {
  /** What the commit itself changes: for a merge, what it adds to its parents. */
  deltas: readonly Delta[];
  /** In the parent. */
  trust: Trust;
  /** In the commit; the parent's when the commit has lost it. */
  trustAfter: Trust;
  /** The parents' open changes. Read only when the commit changes code. */
  open: readonly Change[];
  touched: readonly Touched[];
}

export type Rule = (facts: CommitFacts) => Finding[];

/** How many entries of a parent's journal this one repeats. */
export function sharedEntries(before: Signed, after: Signed): number {
  const differing = before.journalDigests.findIndex(
    (digest, index) => digest !== after.journalDigests[index],
  );
  return (differing < 0 ? before.journalDigests.length : differing) - 1;
}

export function extendsJournal(before: Signed, after: Signed): boolean {
  return sharedEntries(before, after) === (before.state?.journal.length ?? -1);
}

/** The journal entries that no parent had, with their indexes. */
export function addedEntries({ before, after }: Touched): [number, JournalEntry][] {
  if (!after?.state) return [];
  const known = Math.max(0, ...before.map((earlier) => sharedEntries(earlier, after)));
  return [...after.state.journal.entries()].slice(known);
}

/** Whether the commit gives a file content that no parent had. */
export function isNewFile({ before, after }: Touched, file: string): boolean {
  return !before.some(({ files }) => files[file] === after?.files[file]);
}
