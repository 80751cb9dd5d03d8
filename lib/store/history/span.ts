import { inBatches } from "../../git/batches.ts";
import { type Revision, readHistory, readRevision, shallowClone } from "../../git/history.ts";
import { diffTrees } from "../../git/trees.ts";
import { type Coverage, type CoverageFacts, findCoverage } from "../../judge/coverage.ts";
import type { Signed } from "../../workflow/change.ts";
import type { Delta } from "../../workflow/manifest.ts";
import {
  ARCHIVE,
  archiveFolder,
  isUnder,
  POLICY_RECORDS,
  recordFolder,
} from "../../workflow/paths.ts";
import type { Policy } from "../../workflow/policy.ts";
import type { Trust } from "../../workflow/policy-chain.ts";
import { readPolicyRecord } from "../read/policy.ts";
import type { Reader } from "../read/reader.ts";
import { readSigned } from "../read/record.ts";
import { reachableContents, sightingsOf } from "./contents.ts";
import { archiveFoldersIn, arrivalOrder, stepsOf } from "./steps.ts";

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
export async function spanFromRoot(
  { repo }: Reader,
  trust: Trust,
  head: string,
  base?: string,
): Promise<Span> {
  let start: string | undefined;
  for (const commit of trust.rootGrant.baseline ?? []) {
    if (!start && (await repo.isAncestor(commit, head))) start = commit;
  }
  if (base && !(start && (await repo.isAncestor(base, start))))
    start = await repo.mergeBase(head, base);
  if (!start && repo.shallowCommits().size > 0) throw shallowClone();
  return { start, head, root: trust.root, policy: Object.values(trust.policies)[0] as Policy };
}

export async function spanHistory(
  { repo }: Reader,
  { start, head, target }: Span,
): Promise<Revision[]> {
  const known = [start, target].flatMap((commit) => (commit ? [`^${commit}`] : []));
  return start === head ? [] : readHistory(repo, [head, ...known]);
}

/** The difference between two trees, with each archived folder as one entry: nothing in there is code. */
export function spanDeltas(
  { objects }: Reader,
  from: string | undefined,
  to: string,
): Promise<Delta[]> {
  return diffTrees(
    objects,
    from,
    to,
    (folder) => folder.startsWith(`${ARCHIVE}/`) && recordFolder(folder) !== undefined,
  );
}

/** Compares a span with the approvals in it. `tree` is a commit that does not exist yet, on its head or on `parents`. */
export async function readCoverage(
  reader: Reader,
  span: Span,
  known: { history?: Revision[]; deltas?: Delta[]; tree?: string; parents?: string[] } & Pick<
    CoverageFacts,
    "supersedes"
  > = {},
): Promise<Coverage> {
  const tip = known.tree ?? span.head;
  const whole = known.deltas ?? (await spanDeltas(reader, span.start, tip));
  const folders = archiveFoldersIn(whole);
  // With no approval in the span, the order of its commits makes no difference.
  const history =
    folders.length > 0 ? [...(known.history ?? (await spanHistory(reader, span)))] : [];
  if (known.tree && history.length > 0)
    history.push(await readRevision(reader.repo, known.tree, known.parents ?? [span.head]));
  const { steps, arrivals, last } = stepsOf(history, span.start, [tip, whole]);

  const [headView, targetView] = await Promise.all([
    reader.view(tip),
    reader.view(span.target ?? span.start),
  ]);
  const readIfNew = async (folder: string) => {
    const [tree, landed] = await Promise.all(
      [headView, targetView].map((view) => reader.folderTree(view, folder)),
    );
    return !tree || landed
      ? undefined
      : (isUnder(folder, POLICY_RECORDS) ? readPolicyRecord : readSigned)(reader, folder, tree);
  };
  const records = (
    await inBatches(folders, 100, (batch) => Promise.all(batch.map(readIfNew)))
  ).filter((record) => record !== undefined);
  const order = arrivalOrder(history);
  const orderOf = (folder: string) => order.get(folder) ?? history.length;
  records.sort(
    (a, b) => orderOf(a.folder) - orderOf(b.folder) || (lastSigned(a) < lastSigned(b) ? -1 : 1),
  );
  for (const record of records) {
    const step = arrivals.get(record.folder) ?? last;
    (isUnder(record.folder, POLICY_RECORDS) ? step.policyRecords : step.records).push(record);
  }

  const sightings = (id: string, path: string) =>
    sightingsOf(history, orderOf(archiveFolder(id)), path);
  return findCoverage(
    {
      root: span.root,
      trustAfter: headView.trust,
      policy: span.policy,
      now: span.now,
      steps,
      sightings,
      supersedes: known.supersedes,
    },
    reachableContents(reader, span, history),
  );
}

function lastSigned({ approvals }: Signed): string {
  return approvals.reduce(
    (latest, { statement }) =>
      statement && statement.signed_at > latest ? statement.signed_at : latest,
    "",
  );
}
