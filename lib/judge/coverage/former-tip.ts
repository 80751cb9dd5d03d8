// Whether the archive of a commit is one that the target may have had.

import { grantFor } from "../../workflow/approval.ts";
import type { Signed } from "../../workflow/change.ts";
import { codeApprovals, gateOf } from "./signed-manifests.ts";

/** A record lands whole. With part of its approvals, an audit could apply another version than the target did. */
export function landedAlike(
  copy: Signed | undefined,
  record: Signed | undefined,
  root: string,
): boolean {
  const receiptsOf = (one: Signed | undefined) =>
    (one ? codeApprovals(one, root) : [])
      .map(({ receipt }) => receipt)
      .sort()
      .join();
  return receiptsOf(copy) === receiptsOf(record);
}

/**
 * An approval that did not count has landed together with the one that replaced it. Parted from that, it would pass for
 * sound: in the start, or among the edits that lead from there. `later` are the target's records that the start lacks.
 */
export function partedFromReplacement(
  all: readonly Signed[],
  later: readonly Signed[],
  root: string,
): string | undefined {
  const [known, lacking] = [idsOf(all), idsOf(later)];
  const isParted = (record: Signed) => (id: string) =>
    known.has(id) && lacking.has(id) !== lacking.has(record.id);
  return all.flatMap((record) => replacedBy(record, root).filter(isParted(record)))[0];
}

const idsOf = (records: readonly Signed[]) => new Set(records.map(({ id }) => id));

/** A key starts with its record's id. */
function replacedBy(record: Signed, root: string): string[] {
  const grants = codeApprovals(record, root).flatMap((one) => grantFor(one, gateOf(record)) ?? []);
  const keys = grants.flatMap(({ supersedes = {} }) => Object.values(supersedes).flat());
  return keys.map((key) => key.replace(/@.*/, ""));
}
