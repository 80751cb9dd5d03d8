import { inBatches } from "../../git/batches.ts";
import type { Revision } from "../../git/history.ts";
import { diffTrees } from "../../git/trees.ts";
import { judgeCommit, type Verdict } from "../../judge/commit.ts";
import type { CommitFacts, Touched } from "../../judge/facts.ts";
import { isChange } from "../../workflow/change.ts";
import type { Delta } from "../../workflow/manifest.ts";
import { ARCHIVE, archiveFolder, isUnder, KIT, recordFolder } from "../../workflow/paths.ts";
import { isRetired } from "../../workflow/policy.ts";
import type { Trust } from "../../workflow/policy-chain.ts";
import type { Reader, View } from "../read/reader.ts";
import { acceptedByRoot } from "./archive.ts";
import { heldTarget } from "./branches/held.ts";
import { type LaterTrust, withLaterPolicies } from "./branches/later-policies.ts";

/** Commits read at once. Their requests to git travel together. */
const BATCH = 30;

/** Judges each commit on its own. Commits from before the root are nobody's business. */
export async function readVerdicts(
  reader: Reader,
  revisions: readonly Revision[],
  later: LaterTrust = async (own) => (await heldTarget(reader, own))?.trust,
): Promise<Verdict[]> {
  const kits = new Map<string, string | null | undefined>();
  for (const { id, parents, kit, diffs } of revisions) {
    const untouched = !diffs[0]?.some(({ path }) => isUnder(path, KIT));
    kits.set(id, kit === undefined && untouched ? kits.get(parents[0] ?? "") : kit);
  }
  const viewOf = (id: string) => reader.view(id, kits.get(id));

  const judge = async (revision: Revision) => {
    const [view, ...parents] = await Promise.all([revision.id, ...revision.parents].map(viewOf));
    const facts = await readCommitFacts(reader, revision, view as View, parents);
    return facts && judgeCommit(await withLaterPolicies(facts, later), revision.id);
  };
  const verdicts = await inBatches(revisions, BATCH, (batch) => Promise.all(batch.map(judge)));
  return verdicts.filter((verdict) => verdict !== undefined);
}

async function readCommitFacts(
  reader: Reader,
  revision: Revision,
  view: View,
  parents: View[],
): Promise<CommitFacts | undefined> {
  const wasJudged = (parent: View) =>
    isInForce(view) ? isInForce(parent) : parent.trust !== undefined;
  const trust = parents.find(wasJudged)?.trust ?? view.trust;
  if (!trust) return undefined;
  const trustAfter = view.trust ?? trust;
  if (!parents.some(wasJudged)) return factsOfFirstCommit(reader, revision, view, trust);
  let deltas = parents.length > 1 ? await mergeDeltas(reader, revision) : (revision.diffs[0] ?? []);
  // A parent from before the root, or under a retired policy, was never judged, so what a merge takes from its .skill/ is the merge's own.
  const judged = parents.flatMap((parent, index) =>
    wasJudged(parent) ? [{ parent, diff: revision.diffs[index] ?? [] }] : [],
  );
  const unjudged = judged.length < parents.length;
  const [sides, diffs] = unjudged
    ? [judged.map(({ parent }) => parent), judged.map(({ diff }) => diff)]
    : [parents, revision.diffs];
  if (unjudged)
    deltas = [
      ...deltas.filter(({ path }) => !isUnder(path, KIT)),
      ...inEveryDiff(diffs).filter(({ path }) => isUnder(path, KIT)),
    ];
  const writesCode = deltas.some(({ path }) => !isUnder(path, KIT));
  const [open, touched] = await Promise.all([
    writesCode ? Promise.all(parents.map((parent) => reader.openRecords(parent, trust))) : [],
    readTouched(reader, diffs, deltas, view, sides, trustAfter),
  ]);
  return {
    deltas,
    trust: parents.length > 1 ? mergedTrust(trust, trustAfter) : trust,
    trustAfter,
    open: open.flat().filter(isChange),
    touched,
  };
}

const isInForce = ({ trust }: View) => trust !== undefined && !isRetired(trust.current);

/** Nothing before this commit was judged. So it answers for all of `.skill/` that the root did not accept, whichever commit added it. */
async function factsOfFirstCommit(
  reader: Reader,
  revision: Revision,
  view: View,
  trust: Trust,
): Promise<CommitFacts> {
  const { parents, diffs } = revision;
  const accepted = parents[0] && (await acceptedByRoot(reader.repo, trust, parents[0]));
  const before = await reader.view(accepted);
  const inKit = (await diffTrees(reader.objects, before.kit, view.kit)).map((delta) => ({
    ...delta,
    path: `${KIT}/${delta.path}`,
  }));
  const own = parents.length > 1 ? await mergeDeltas(reader, revision) : (diffs[0] ?? []);
  const deltas = [...own.filter(({ path }) => !isUnder(path, KIT)), ...inKit];
  const touched = await readTouched(reader, [inKit], deltas, view, [before], trust);
  return { deltas, trust, trustAfter: trust, open: [], touched };
}

/** A merge works under the newer of its parents' policies, which its own tree holds. */
function mergedTrust(first: Trust, merged: Trust): Trust {
  return merged.policies[first.current.id] ? merged : first;
}

function inEveryDiff([first = [], ...others]: Delta[][]): Delta[] {
  const otherPaths = others.map((deltas) => new Set(deltas.map(({ path }) => path)));
  return first.filter(({ path }) => otherPaths.every((paths) => paths.has(path)));
}

/** What a merge adds to its parents: neither one side's content, nor a clean merge, nor a resolved conflict. */
async function mergeDeltas({ repo }: Reader, { id, parents, diffs }: Revision): Promise<Delta[]> {
  const novel = inEveryDiff(diffs);
  if (novel.every(({ path }) => recordFolder(path))) return novel;
  const edited = await (await import("../../git/merging.ts")).pathsEditedInMerge(repo, id, parents);
  return novel.filter(({ path }) => edited.has(path) || recordFolder(path));
}

async function readTouched(
  reader: Reader,
  diffs: Delta[][],
  own: Delta[],
  view: View,
  parents: View[],
  trust: Trust,
): Promise<Touched[]> {
  // A merge can also drop a parent's journal entries or archive. What it takes whole from a parent was judged there.
  const atRisk =
    parents.length > 1
      ? diffs.flat().filter(({ path, old }) => old !== null || !isUnder(path, ARCHIVE))
      : [];
  const folders = new Set([...own, ...atRisk].flatMap(({ path }) => recordFolder(path) ?? []));
  if (folders.size === 0) return [];
  if (parents.length > 1) {
    // A change that one parent has open may be archived in the other, and so in the merge.
    const names = [...folders].map((folder) => `/${folder.slice(folder.lastIndexOf("/") + 1)}-`);
    for (const { path } of diffs.flat()) {
      const folder = recordFolder(path);
      if (folder && names.some((name) => folder.slice(0, -8).endsWith(name))) folders.add(folder);
    }
  }

  const touched = await matchRecords(reader, [...folders], view, parents, trust);
  // An open folder may be a leftover of a change in the archive, which must then hold all that it held.
  const removed = touched.flatMap(({ before, after }) => (after ? [] : before));
  if (removed.length === 0) return touched;
  for (const { id } of removed) folders.add(archiveFolder(id));
  return matchRecords(reader, [...folders], view, parents, trust);
}

/** The records in these folders, before and after the commit. */
async function matchRecords(
  reader: Reader,
  folders: string[],
  view: View,
  parents: View[],
  trust: Trust,
): Promise<Touched[]> {
  const [after = [], ...before] = await Promise.all(
    [view, ...parents].map(async (side) =>
      (await Promise.all(folders.map((folder) => reader.record(side, folder, trust)))).filter(
        (record) => record !== undefined,
      ),
    ),
  );
  const earlier = before.flat();
  const kept = new Set(after.map(({ id }) => id));
  const byId = new Map<string, Touched["before"]>();
  for (const record of earlier) byId.set(record.id, [...(byId.get(record.id) ?? []), record]);
  return [
    ...after.map((record) => ({ before: byId.get(record.id) ?? [], after: record })),
    ...[...byId].filter(([id]) => !kept.has(id)).map(([, records]) => ({ before: records })),
  ];
}
