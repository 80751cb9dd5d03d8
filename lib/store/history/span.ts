import type { Revision } from "../../git/history.ts";
import { readHistory, readRevision, shallowClone } from "../../git/history.ts";
import { fetchBothSides } from "../../git/remote/partial-clone.ts";
import { findCoverage } from "../../judge/coverage/coverage.ts";
import type { Coverage, CoverageFacts } from "../../judge/coverage/facts.ts";
import { unkeptApprovals } from "../../judge/coverage/policy-edits.ts";
import type { OldCoverage } from "../../judge/old-reading/coverage.ts";
import { liesInNoFolder } from "../../judge/rules/record-files.ts";
import type { GuardedBranch } from "../../workflow/branches/guarded.ts";
import type { Signed } from "../../workflow/change.ts";
import type { Delta } from "../../workflow/manifest.ts";
import { isUnder, POLICY_RECORDS } from "../../workflow/paths.ts";
import type { Policy } from "../../workflow/policy.ts";
import type { Trust } from "../../workflow/policy-chain.ts";
import { bySigningTime } from "../../workflow/policy-chain.ts";
import type { Reader, View } from "../read/reader.ts";
import {
  acceptedByRoot,
  arrivalTime,
  claimedEdits,
  readArrivals,
  readStrangers,
  spanDeltas,
} from "./archive.ts";
import { lookupsFor } from "./lookups.ts";

/** A stretch of history on its way to the target. */
export interface Span {
  /** The guarded branch that it is on its way to instead. That then stands for the target below. */
  branch?: GuardedBranch | undefined;
  /** The commit whose content counts as covered; none when everything is new. */
  start: string | undefined;
  head: string;
  /** The target's tip, when it is not `start`: what it has archived is not new. */
  target?: string | undefined;
  root: string;
  /** The policy at `start`. */
  policy: Policy;
  /** The target's, where it has moved on to a policy that `head` lacks. */
  newerPolicy?: Policy | undefined;
  /** It is audited as many landings, long ago. Otherwise it is one, and happens now. */
  past: boolean;
  isTrail?: CoverageFacts["isTrail"];
}

/** From what the root accepted, or else the end of a pilot, to `head`. */
export async function spanFromRoot(
  reader: Reader,
  trust: Trust,
  head: string,
  branch?: GuardedBranch,
): Promise<Span> {
  const { repo } = reader;
  const pilot = await endOfPilot(reader, trust, head);
  const start = pilot?.commit ?? (await acceptedByRoot(repo, trust, head));
  if (!start && repo.shallowCommits().size > 0) throw shallowClone();
  return {
    branch,
    start,
    head,
    root: trust.root,
    policy: pilot?.policy ?? (Object.values(trust.policies)[0] as Policy),
    past: true,
  };
}

/** The commit that a signed edit accepts unread. It counts only in `head`'s history, and only if a pilot was on there. */
export async function endOfPilot(
  reader: Reader,
  { enforcedFrom: commit, policies, forks }: Trust,
  head: string,
): Promise<{ commit: string; policy: Policy } | undefined> {
  if (!commit || !(await reader.repo.isAncestor(commit, head))) return undefined;
  const id = (await reader.view(commit)).trust?.current.id ?? "";
  const policy = forks.includes(id) ? undefined : policies[id];
  return policy?.settings.outside_changes === "report" ? { commit, policy } : undefined;
}

export async function spanHistory(
  { repo }: Reader,
  { start, head, target }: Span,
): Promise<Revision[]> {
  const known = [start, target].flatMap((commit) => (commit ? [`^${commit}`] : []));
  return start === head ? [] : readHistory(repo, [head, ...known]);
}

/** What a caller has read already, and a commit that does not exist yet. */
export interface Known {
  history?: Revision[];
  deltas?: Delta[];
  /** That commit's tree, and its parents if they are not just the span's head. */
  tree?: string | undefined;
  parents?: string[];
}

export interface SpanCoverage extends Coverage {
  /** Where today's rules took over: the span's start, or the end of what format 1 accounts for. */
  since: string | undefined;
}

/** Compares a span with the approvals in it. */
export async function readCoverage(
  reader: Reader,
  span: Span,
  known: Known = {},
): Promise<SpanCoverage> {
  const tip = known.tree ?? span.head;
  const [deltas, view] = await Promise.all([
    known.deltas ?? spanDeltas(reader, span.start, tip),
    reader.view(tip),
  ]);
  const arrived = await readArrivals(reader, deltas, span.target ?? span.start, tip);
  if (reader.repo.isPartial) await fetchBothSides(reader.repo, needingHunks(deltas, arrived));

  const branch =
    span.branch &&
    (await (await import("./branches/facts.ts")).readBranchFacts(reader, span.branch));

  let revisions: Promise<Revision[]> | undefined;
  const history = () => (revisions ??= historyWithTree(reader, span, known));
  const judge = async (
    start: string | undefined,
    more: Pick<CoverageFacts, "deltas" | "policy" | "owed">,
    records: Signed[],
  ) => {
    const facts = await recordFacts(reader, view, span, records);
    const now = arrivalTime(span);
    const { head, root, past, isTrail, newerPolicy } = span;
    const strangers = [...facts.strangers, ...more.deltas.filter(liesInNoFolder)];
    const all = {
      ...facts,
      ...more,
      branch,
      strangers,
      start,
      head,
      root,
      past,
      isTrail,
      now,
      newerPolicy,
      trustAfter: view.trust,
    };
    return { ...(await findCoverage(all, lookupsFor(reader, tip, history))), since: start };
  };

  // A branch may start from before the upgrade, which only the target then holds.
  const trust = span.branch?.target.trust ?? view.trust;
  const oldReading = span.past && arrived.length > 0 ? trust?.oldReading : undefined;
  const commits = async () => (await history()).filter(({ id }) => id !== known.tree);
  const old =
    oldReading &&
    (await (
      await import("./old-reading/read.ts")
    ).readOldHistory(reader, span, await commits(), arrived, oldReading.until));
  if (!old) return judge(span.start, { deltas, policy: span.policy }, arrived);

  const sinceBoundary = await spanDeltas(reader, old.boundary, tip);
  const judgeRest = async (before: OldCoverage) => {
    const later = arrived.filter(({ id }) => !before.accounted.has(id));
    const rest = { deltas: sinceBoundary, policy: before.policy, owed: before.uncovered };
    return afterOldReading(before, await judge(old.boundary, rest, later));
  };
  const coverage = await judgeRest(await old.coverage());
  // A key that has since been removed can still sign in format 1, on an old fork.
  const unkept = unkeptApprovals(old.records, span.root, coverage.chain);
  if (unkept.length === 0) return coverage;
  return judgeRest(await old.coverage(new Set(unkept.map(({ record }) => record.id))));
}

/** The signed files that arrive as no approval has them. The judge will read those, to place the hunks. */
function needingHunks(deltas: readonly Delta[], arrived: Signed[]): Delta[] {
  const edits = arrived.flatMap(claimedEdits);
  const paths = new Set(edits.map(({ path }) => path));
  const contents = new Set(edits.map((edit) => edit.new));
  return deltas.filter((delta) => paths.has(delta.path) && !contents.has(delta.new));
}

async function historyWithTree(
  reader: Reader,
  span: Span,
  { history, tree, parents }: Known,
): Promise<Revision[]> {
  const commits = history ?? (await spanHistory(reader, span));
  return tree
    ? [...commits, await readRevision(reader.repo, tree, parents ?? [span.head])]
    : commits;
}

async function recordFacts(reader: Reader, view: View, span: Span, arrived: Signed[]) {
  const { trust } = view;
  const isPolicyRecord = ({ folder }: Signed) => isUnder(folder, POLICY_RECORDS);
  const records = arrived.filter((record) => !isPolicyRecord(record));
  const policyRecords = arrived.filter(isPolicyRecord).sort(bySigningTime);
  if (!trust || arrived.length === 0) return { records, policyRecords, open: [], strangers: [] };

  const strangersOf = async (record: Signed) => {
    const target = span.branch?.target;
    if (!target) return readStrangers(reader, view, record, trust, span.past);
    // The target has held its own copy to the policy of its day.
    const [own, landed] = await Promise.all(
      [view, await reader.view(target.tip)].map((side) => reader.folderTree(side, record.folder)),
    );
    return readStrangers(reader, view, record, target.trust, span.past || own === landed);
  };
  const sides = [view, await reader.view(span.target ?? span.start)];
  const [open, strangers] = await Promise.all([
    Promise.all(sides.map((side) => reader.openJournals(side))),
    Promise.all(arrived.map((record) => strangersOf(record))),
  ]);
  return { records, policyRecords, open: open.flat(), strangers: strangers.flat() };
}

/** What the old reading left uncovered is still its approvals' to answer for. */
function afterOldReading(old: OldCoverage, coverage: SpanCoverage): SpanCoverage {
  return {
    ...coverage,
    manifests: [...old.manifests, ...coverage.manifests],
    mismatches: { ...old.blamed, ...coverage.mismatches },
  };
}
