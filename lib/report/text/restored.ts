import type { Saved } from "../../disk/saved.ts";
import type { Restored } from "../../ops/change/revert.ts";
import { listSome } from "../../workflow/finding.ts";
import { printableLine } from "./printable.ts";

const wayBack = (ref: string) => `To get a file back: git restore --source=${ref} -- <path>`;

export function formatSaved(saved: Saved): string {
  return printableLine(
    "ref" in saved
      ? `git-skill: uncommitted work in ${listSome(saved.paths)} is in the way, and is saved in ${saved.ref}. ${wayBack(saved.ref)}`
      : `git-skill: ${saved.file} is saved as ${saved.copy}.`,
  );
}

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
    ...(saved ? [`Uncommitted work is saved in ${saved}. ${wayBack(saved)}`] : []),
  ].join("\n");
}
