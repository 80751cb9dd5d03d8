// Says why each uncovered path is so, and names a repair.

import { skill } from "../../workflow/command-line.ts";
import type { Finding, NextStep } from "../../workflow/finding.ts";
import { listSome } from "../../workflow/finding.ts";
import { pathsOf } from "../../workflow/manifest.ts";
import type { Gaps } from "../coverage/facts.ts";
import { staleManifests } from "../coverage/gaps.ts";
import type { SignedManifest } from "../coverage/signed-manifests.ts";
import { VOUCH_COMMAND } from "../repairs.ts";

interface Circumstances {
  /** What is judged has landed, so its changes cannot be opened again. */
  isAudit?: boolean;
  /** How to take in what the branch lacks of the target, if anything. The commands that mend an approval work on the branch as it is. */
  update?: string | undefined;
  /** Says whose signatures the open changes lack. */
  awaited?: readonly string[];
}

export function uncoveredFindings(
  gaps: Gaps,
  openChanges: readonly string[],
  { isAudit, update, awaited = [] }: Circumstances = {},
): Finding[] {
  const updated = (next: NextStep): NextStep =>
    update ? { ...next, repair: `${update}. ${next.repair ?? "Then run"}` } : next;
  const stale = staleManifests(gaps);
  const findings = stale.map(({ signed, paths }): Finding => {
    const why = signed.flaw?.text ?? "the content is not what was approved";
    const message = `The approval of ${signed.name ?? signed.id} does not cover ${listSome(paths)}: ${why}.`;
    return {
      rule: "code-covered",
      path: paths[0],
      paths,
      message,
      next: updated(mend(signed, isAudit)),
    };
  });

  const explained = new Set(stale.flatMap(({ paths }) => paths));
  const paths = pathsOf(gaps.uncovered).filter((path) => !explained.has(path));
  if (paths.length === 0) return findings;
  const next = openChanges.length > 0 ? finishFirst(openChanges) : updated(SIGN_OR_REVERT);
  return [
    ...findings,
    {
      rule: "code-covered",
      path: paths[0],
      paths,
      message: [`No approval covers ${listSome(paths)}.`, ...awaited].join(" "),
      next,
    },
  ];
}

const SIGN_OR_REVERT: NextStep = {
  actor: "human",
  repair: "Revert the code, or read it and sign for it",
  command: VOUCH_COMMAND,
};

function finishFirst(openChanges: readonly string[]): NextStep {
  return {
    actor: "agent",
    repair: `A person vouches for hand edits outside an open change. For the rest, finish ${listSome(openChanges)}`,
    command: skill("next"),
  };
}

/** Whether checking a finished change and approving it again can make it land. Otherwise it takes a vouch. */
export function canBeRenewed({ name, flaw, isCarried }: SignedManifest): boolean {
  if (isCarried) return false;
  return name !== undefined && flaw?.code !== "workflow" && flaw?.code !== "withdrawn";
}

function mend(signed: SignedManifest, isAudit: boolean | undefined): NextStep {
  const { name, flaw } = signed;
  if (name !== undefined && canBeRenewed(signed) && !(isAudit && flaw))
    return {
      actor: "agent",
      repair: "Check it again, then have it approved again",
      command: skill("check", "--change", name),
    };
  const repair = flaw?.code === "awaits-signers" ? "Another signer runs" : undefined;
  return { actor: "human", repair, command: VOUCH_COMMAND };
}
