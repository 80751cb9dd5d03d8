// A person may mend a result that waits for them, though its stage writes no code. Their signature on it settles that.
import type { Verdict } from "../../judge/commit.ts";
import { isAgentAtWork, readHandEdits } from "../../store/clone/hand-edits.ts";
import type { Reader, View } from "../../store/read/reader.ts";
import type { Change } from "../../workflow/change.ts";
import { gateStageIndex, RESULT } from "../../workflow/definition.ts";
import type { Delta } from "../../workflow/manifest.ts";
import { ownership } from "../../workflow/ownership.ts";
import type { Trust } from "../../workflow/policy-chain.ts";
import { standingOf } from "../../workflow/standing.ts";

/** As its records have it, whatever has happened to the code since. */
export function isAtResultGate(change: Change, trust: Trust): boolean {
  const { index } = standingOf({ change, trust, policy: trust.current });
  return index === gateStageIndex(change.workflow, RESULT);
}

/**
 * Whether all the refused code is such an edit, and the change's own. A hook knows whose shell it runs in, and
 * says so with `byHand`. The watcher does not, and goes by what the hook has noted.
 */
export async function areEditsAtGate(
  reader: Reader,
  view: View,
  verdicts: readonly Verdict[],
  byHand: boolean,
): Promise<boolean> {
  const { repo } = reader;
  const { trust } = view;
  const edits = verdicts.flatMap(({ unlawfulCode }) => unlawfulCode);
  if (!trust || edits.length === 0) return false;
  const open = await reader.openChanges(view, trust);
  // With no agent that we recognise, this shell may be an agent's too.
  const waiting = open
    .filter((change) => isAgentAtWork(repo, change.id) && isAtResultGate(change, trust))
    .map((change) => ({ change, ownerOf: ownership(open, trust, change) }));
  const isNoted = ({ id }: Change, edit: Delta) =>
    readHandEdits(repo, id).some((one) => one.path === edit.path && one.new === edit.new);
  return edits.every((edit) =>
    waiting.some(
      ({ change, ownerOf }) => ownerOf(edit) === change && (byHand || isNoted(change, edit)),
    ),
  );
}
