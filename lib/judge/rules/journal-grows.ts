import type { Signed } from "../../workflow/change.ts";
import { RESULT } from "../../workflow/definition.ts";
import type { Finding } from "../../workflow/finding.ts";
import { ARCHIVE, isUnder } from "../../workflow/paths.ts";
import { extendsJournal, type Rule, sharedEntries } from "../facts.ts";
import { restore } from "../repairs.ts";

export const journalGrows: Rule = ({ touched }) =>
  touched.flatMap(({ before, after }): Finding[] => {
    const earlier = before.filter(({ state }) => state);
    if (!after?.state || earlier.length === 0) return [];
    const path = `${after.folder}/state.json`;
    const fault = !earlier.some((parent) => mayFollow(parent, after))
      ? "shortens or rewrites the journal, which may only grow"
      : earlier.some((parent) => dropsVoiding(parent, after)) &&
        "drops a merged journal entry that voids an approval";
    return fault
      ? [{ rule: "journal-grows", path, message: `${path} ${fault}.`, next: restore(path) }]
      : [];
  });

/**
 * A journal follows the one that it extends. Two copies can also part ways, and then one that closes the change may
 * replace the other: a squash of their merge looks just so.
 */
export function mayFollow(before: Signed, after: Signed): boolean {
  if (extendsJournal(before, after)) return true;
  const haveParted = sharedEntries(before, after) > 0 && !extendsJournal(after, before);
  return haveParted && isArchived(after) && !isArchived(before);
}

/** Whether one journal voids an approval, after the two part ways, that the other lets stand. */
export function dropsVoiding(parent: Signed, after: Signed): boolean {
  const fork = sharedEntries(parent, after);
  const voided = ({ state }: Signed) =>
    state?.journal
      .slice(fork)
      .flatMap(({ event, voids = [] }) => (event === "abandon" ? [event] : voids)) ?? [];
  const kept = voided(after);
  // The archive keeps that id for good, so nothing can come back under it.
  if (isAbandoned(after)) return false;
  return voided(parent).some((gate) => !kept.includes(gate));
}

/**
 * The same, and more: a result that one journal signed and voided after the parting would leave no trace in the other,
 * however many results that voids itself.
 */
export function forgetsVoiding(before: Signed, after: Signed): boolean {
  if (isAbandoned(after)) return false;
  const afterFirstOwnEntry = before.state?.journal.slice(sharedEntries(before, after) + 1) ?? [];
  return (
    dropsVoiding(before, after) || afterFirstOwnEntry.some(({ voids }) => voids?.includes(RESULT))
  );
}

const isArchived = ({ folder }: Signed) => isUnder(folder, ARCHIVE);

export const isAbandoned = (record: Signed) =>
  isArchived(record) && record.state?.journal.at(-1)?.event === "abandon";
