import type { Repository } from "../../git/repository.ts";
import type { CheckDetails } from "../../workflow/artifacts.ts";
import { codeOf } from "../../workflow/evidence.ts";
import type { Manifest } from "../../workflow/manifest.ts";
import type { Settings } from "../../workflow/policy.ts";
import { approvedChecks } from "../../workflow/scope.ts";
import type { Work } from "../work/work.ts";

/** A result that waits for its signature, as far as running it goes. */
export interface Offered {
  repo: Repository;
  commit: string;
  settings: Settings;
  manifest: Manifest;
  unread: Manifest;
  approved: CheckDetails[];
  /** All that is to run: those, and the tasks' commands where the signer's runs are to be the evidence. */
  commands: CheckDetails[];
}

export function offeredBy({ session, change, code, unlanded }: Work): Offered {
  const { current } = session.trust;
  const approved = approvedChecks(change, current, code?.manifest ?? []);
  return {
    repo: session.repo,
    commit: session.head,
    settings: current.settings,
    manifest: codeOf(change, code?.manifest ?? []),
    unread: unlanded?.uncovered ?? [],
    approved,
    commands: approved,
  };
}
