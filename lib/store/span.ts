import { type Revision, readHistory, readRevision, shallowClone } from "../git/history.ts";
import { diffTrees } from "../git/trees.ts";
import { type Coverage, type CoverageFacts, findCoverage, type Step } from "../judge/coverage.ts";
import type { Delta } from "../workflow/manifest.ts";
import { ARCHIVE, isUnder, POLICY_RECORDS, recordFolder } from "../workflow/paths.ts";
import type { Policy } from "../workflow/policy.ts";
import type { Trust } from "../workflow/trust.ts";
import { reachableContents, sightingsOf } from "./contents.ts";
import { readPolicyRecord } from "./read-policy.ts";
import { readSigned } from "./read-signed.ts";
import type { Reader } from "./reader.ts";

/** A stretch of history on its way to the target. */
export interface Span {
  /** The commit whose content counts as covered; none when everything is new. */
  start: string | undefined;
  head: string;
  /** The target's tip, when it is not `start`: what it has archived is not new. */
  target?: string;
  root: string;
  /** The target's policy. */
  policy: Policy;
  now?: number;
}

/** From what the root accepted to `head`. A later `base` that the root knows nothing of is taken as it stands. */
export async function spanFromRoot({ repo }: Reader, trust: Trust, head: string, base?: string): Promise<Span> {
  let start: string | undefined;
  for (const commit of trust.rootGrant.baseline ?? []) {
    if (!start && (await repo.isAncestor(commit, head))) start = commit;
  }
  if (base && !(start && (await repo.isAncestor(base, start)))) start = await repo.mergeBase(head, base);
  if (!start && repo.shallowCommits().size > 0) throw shallowClone();
  return { start, head, root: trust.root, policy: Object.values(trust.policies)[0] as Policy };
}

export function spanHistory({ repo }: Reader, { start, head }: Span): Promise<Revision[]> {
  return start === head ? Promise.resolve([]) : readHistory(repo, start ? [head, `^${start}`] : [head]);
}

/** Compares a span with the approvals in it. `tree` is a commit on top of its head that does not exist yet. */
export async function readCoverage(
  reader: Reader,
  span: Span,
  known: { history?: Revision[]; deltas?: Delta[]; tree?: string } & Pick<CoverageFacts, "supersedes"> = {},
): Promise<Coverage> {
  const { repo, objects } = reader;
  const tip = known.tree ?? span.head;
  const whole = known.deltas ?? (await diffTrees(objects, span.start, tip));
  // With no approval in the span, the order of its commits makes no difference.
  const history = whole.some(({ path }) => isUnder(path, ARCHIVE))
    ? [...(known.history ?? (await spanHistory(reader, span)))]
    : [];
  if (known.tree && history.length > 0) history.push(await readRevision(repo, known.tree, [span.head]));
  const steps = (mainLine(history, span.start) ?? [{ commit: tip, deltas: whole }]).map(
    (step): Step => ({ ...step, records: [], policyRecords: [] }),
  );

  const lastStep = lastTouches(steps.map(({ deltas }) => deltas));
  const lastCommit = lastTouches(history.map(({ diffs }) => (diffs.length === 1 ? (diffs[0] ?? []) : [])));
  const [headView, targetView] = await Promise.all([reader.view(tip), reader.view(span.target ?? span.start)]);
  const arrivals = await Promise.all(
    archiveFoldersIn(whole).map(async (folder) => {
      const [tree, landed] = await Promise.all([
        reader.folderTree(headView, folder),
        reader.folderTree(targetView, folder),
      ]);
      if (!tree || landed) return [];
      const isPolicy = isUnder(folder, POLICY_RECORDS);
      const record = await (isPolicy ? readPolicyRecord : readSigned)(reader, folder, tree);
      const signedAt =
        record.approvals
          .map(({ statement }) => statement?.signed_at ?? "")
          .sort()
          .at(-1) ?? "";
      return [{ record, isPolicy, signedAt, order: lastCommit.get(folder) ?? history.length }];
    }),
  );
  const ordered = arrivals.flat().sort((a, b) => a.order - b.order || (a.signedAt < b.signedAt ? -1 : 1));
  for (const { record, isPolicy } of ordered) {
    const step = steps[lastStep.get(record.folder) ?? steps.length - 1];
    (isPolicy ? step?.policyRecords : step?.records)?.push(record);
  }

  const orderOf = new Map(ordered.map(({ record, order }) => [record.id, order]));
  const sightings = (id: string, path: string) => sightingsOf(history, orderOf.get(id) ?? 0, path);
  return findCoverage(
    { root: span.root, policy: span.policy, now: span.now, steps, sightings, supersedes: known.supersedes },
    reachableContents(reader, span.head, history),
  );
}

export function archiveFoldersIn(deltas: readonly Delta[]): string[] {
  return [...new Set(deltas.flatMap(({ path }) => (isUnder(path, ARCHIVE) && recordFolder(path)) || []))];
}

/** The chain of commits from `start` to the last one, by first parents wherever those lead back to `start`. */
function mainLine(
  history: readonly Revision[],
  start: string | undefined,
): { commit: string; deltas: Delta[] }[] | undefined {
  const onward = new Map<string, { revision: Revision; parent: number }>();
  for (const revision of history) {
    const parent = start ? revision.parents.findIndex((id) => id === start || onward.has(id)) : 0;
    if (parent >= 0) onward.set(revision.id, { revision, parent });
  }
  const line = [];
  for (let at = onward.get(history.at(-1)?.id ?? ""); at; at = onward.get(at.revision.parents[at.parent] ?? "")) {
    line.push({ commit: at.revision.id, deltas: at.revision.diffs[at.parent] ?? [] });
  }
  return line.length > 0 ? line.reverse() : undefined;
}

function lastTouches(diffs: readonly (readonly Delta[])[]): Map<string, number> {
  return new Map(diffs.flatMap((deltas, index) => archiveFoldersIn(deltas).map((folder) => [folder, index] as const)));
}
