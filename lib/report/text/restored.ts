import type { Restored } from "../../ops/change/revert.ts";
import { listSome } from "../../workflow/finding.ts";
import { printableLine } from "./printable.ts";

export function formatRestored({ paths, saved, kept, to }: Restored): string {
  const verb = {
    baseline: "Restored to the baseline",
    last_valid: "Restored to the last valid version",
    revert: "Staged the revert of",
  }[to];
  return [
    paths.length > 0
      ? `${verb}: ${printableLine(listSome(paths, 20))}.`
      : "No code needed restoring.",
    ...(kept ? [`A person's own edits are kept in: ${printableLine(listSome(kept, 20))}.`] : []),
    ...(saved
      ? [
          `Uncommitted work is saved in ${saved}. To get a file back: git restore --source=${saved} -- <path>`,
        ]
      : []),
  ].join("\n");
}
