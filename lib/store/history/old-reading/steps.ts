// Turns a history into the steps that the old reading follows.

import type { Revision } from "../../../git/history.ts";
import type { Step } from "../../../judge/old-reading/coverage.ts";
import type { Delta } from "../../../workflow/manifest.ts";
import { isRecordPath, isUnder, POLICY_RECORDS } from "../../../workflow/paths.ts";
import { archiveFoldersIn } from "../archive.ts";

/** The commits from the last one back to `start`, by first parents wherever those lead there. Empty if none do. */
function mainLine(
  history: readonly Revision[],
  start: string | undefined,
): [commit: string, deltas: Delta[]][] {
  const onward = new Map<string, Revision>();
  const leadsBack = (id: string) => !start || id === start || onward.has(id);
  for (const revision of history)
    if (!start || revision.parents.some(leadsBack)) onward.set(revision.id, revision);

  const line: [string, Delta[]][] = [];
  for (let at = onward.get(history.at(-1)?.id ?? ""); at; ) {
    const parent = Math.max(0, at.parents.findIndex(leadsBack));
    line.push([at.id, at.diffs[parent] ?? []]);
    at = onward.get(at.parents[parent] ?? "");
  }
  return line;
}

/** Whether the line's edits, one after another, make exactly the whole difference. A malformed tree can make git report others. */
function addsUp(line: [string, Delta[]][], whole: readonly Delta[]): boolean {
  const sum = new Map<string, Delta>();
  for (const [, deltas] of line) {
    for (const delta of deltas) {
      if (isRecordPath(delta.path)) continue;
      const earlier = sum.get(delta.path);
      if (earlier && earlier.new !== delta.old) return false;
      sum.set(delta.path, earlier ? { ...delta, old: earlier.old } : delta);
    }
  }
  const expected = whole.filter(({ path }) => !isRecordPath(path));
  const matches = (delta: Delta) =>
    sum.get(delta.path)?.old === delta.old && sum.get(delta.path)?.new === delta.new;
  return (
    expected.every(matches) &&
    [...sum.values()].filter((delta) => delta.old !== delta.new).length === expected.length
  );
}

/**
 * The steps along the main line, and the one where each archived folder takes its final form. Commits that
 * bring no approval join the next step. With no such line, or one that tells another story, the `whole` difference is one step.
 */
export function stepsOf(
  history: readonly Revision[],
  start: string | undefined,
  whole: [commit: string, deltas: Delta[]],
) {
  const line = mainLine(history, start).reverse();
  const steps: Step[] = [];
  const arrivals = new Map<string, Step>();
  let joining: Delta[] = [];
  const close = (commit: string) => {
    const step = { commit, deltas: joining.slice(), records: [], policyRecords: [] };
    steps.push(step);
    joining = [];
    return step;
  };
  for (const [commit, deltas] of line.length > 0 && addsUp(line, whole[1]) ? line : [whole]) {
    const folders = archiveFoldersIn(deltas);
    // A policy edit must not change the rules for the commits before it.
    if (folders.some((folder) => isUnder(folder, POLICY_RECORDS))) close(commit);
    for (const delta of deltas) if (!isRecordPath(delta.path)) joining.push(delta);
    const step = folders.length > 0 && close(commit);
    if (step) for (const folder of folders) arrivals.set(folder, step);
  }
  return { last: close(whole[0]), steps, arrivals };
}

/** For each archived folder, the index of the last commit that is no merge and touches it. */
export function arrivalOrder(history: readonly Revision[]): Map<string, number> {
  const order = new Map<string, number>();
  for (const [index, { diffs }] of history.entries()) {
    if (diffs.length === 1)
      for (const folder of archiveFoldersIn(diffs[0] ?? [])) order.set(folder, index);
  }
  return order;
}
