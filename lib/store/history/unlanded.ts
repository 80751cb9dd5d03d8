// What the target lacks, kept cheap for hooks and everyday commands.

import type { Revision } from "../../git/history.ts";
import { readHistory } from "../../git/history.ts";
import type { Gaps } from "../../judge/coverage/facts.ts";
import { staleManifests, withFurtherEdits } from "../../judge/coverage/gaps.ts";
import { oidOf } from "../../workflow/manifest.ts";
import type { Trust } from "../../workflow/policy-chain.ts";
import { settledCommits } from "../clone/settled.ts";
import type { Reader } from "../read/reader.ts";
import { archiveFoldersIn, spanDeltas } from "./archive.ts";
import type { Known, Span } from "./span.ts";
import { readCoverage } from "./span.ts";
import { readLandingTips, type TargetTips, unlandedSpan } from "./target.ts";

const MOST_RECENT = 50;
const MOST_CARRIED = 30;

/** Of the sound manifests, it lists only the most recent. */
export interface Unlanded extends Gaps, Pick<Span, "start" | "newerPolicy"> {
  /** In base64: covered contents that were put together from signed hunks, and that git may not hold. */
  rebuilt: string[];
}

export async function readUnlanded(reader: Reader, head: string, trust: Trust): Promise<Unlanded> {
  const { repo, memo } = reader;
  const tips = await readLandingTips(reader, head, trust);
  const marks = tips.remote.length > 0 ? tips.remote : [tips.local, settledCommits(repo)[0]];
  const place = tips.branch ? `-${tips.branch.name}-${tips.branch.target.tip}` : "";
  // A key can expire while nothing else changes.
  const mayExpire = trust.current.signers.some(
    (one) => one.validBefore || one.certAuthority || one.type === "openpgp",
  );
  const minute = mayExpire ? Math.floor(Date.now() / 60_000) : 0;
  const keyOf = (commit: string) =>
    `unlanded-${commit}-${marks.join("-")}${place}-${trust.root}-${minute}`;

  const unlanded = await memo.get(
    keyOf(head),
    async () =>
      (await carriedForward(reader, head, trust, tips, keyOf)) ??
      unlandedIn(reader, await unlandedSpan(reader, head, trust, tips)),
  );
  for (const bytes of unlanded.rebuilt) repo.objects.add("blob", Buffer.from(bytes, "base64"));
  return unlanded;
}

export async function unlandedIn(reader: Reader, span: Span, known?: Known): Promise<Unlanded> {
  const { policy: _, chain: __, since: ___, ...gaps } = await readCoverage(reader, span, known);
  const stale = new Set(staleManifests(gaps).map(({ signed }) => signed));
  const recent = gaps.manifests.length - MOST_RECENT;
  const manifests = gaps.manifests.filter(
    (signed, index) => index >= recent || signed.flaw || stale.has(signed),
  );
  const rebuilt = gaps.uncovered.flatMap(
    ({ old }) => reader.objects.unwritten.get(oidOf(old ?? ""))?.body.toString("base64") ?? [],
  );
  return { ...gaps, manifests, rebuilt, start: span.start, newerPolicy: span.newerPolicy };
}

/** What the target will lack once a commit is made. It may not exist yet, and then its id is a tree's. */
export async function unlandedAfter(
  reader: Reader,
  { id, parents, diffs }: Revision,
  trust: Trust,
): Promise<Unlanded> {
  const [first = id, ...merged] = parents;
  const deltas = diffs[0] ?? [];
  if (merged.length === 0 && archiveFoldersIn(deltas).length === 0)
    return withFurtherEdits(await readUnlanded(reader, first, trust), deltas, trust.current);

  // A merge may bring more of the target with it.
  const tips = await readLandingTips(reader, first, trust);
  let span = await unlandedSpan(reader, first, trust, tips);
  for (const parent of merged) {
    const other = await unlandedSpan(reader, parent, trust, tips);
    if (other.start && (!span.start || (await reader.repo.isAncestor(span.start, other.start))))
      span = other;
  }
  const history = await readHistory(reader.repo, [
    ...parents,
    ...(span.start ? [`^${span.start}`] : []),
  ]);
  return unlandedIn(reader, span, { history, tree: id, parents });
}

/** Adds the newest commits to what an earlier run found, if they bring no approval. The work then stays flat however much has not landed. */
async function carriedForward(
  reader: Reader,
  head: string,
  trust: Trust,
  { remote, local }: TargetTips,
  keyOf: (commit: string) => string,
): Promise<Unlanded | undefined> {
  const landed = new Set([...remote, local, ...settledCommits(reader.repo)]);
  let commit: string | undefined = head;
  let earlier: Unlanded | undefined;
  for (let steps = 0; reader.memo.folder && commit && !earlier && steps < MOST_CARRIED; steps++) {
    // From here, finding it all afresh is quicker than going further back.
    if (landed.has(commit)) return undefined;
    commit = await reader.repo.lineage.soleParentOf(commit);
    earlier = commit ? reader.memo.saved<Unlanded>(keyOf(commit))?.value : undefined;
  }
  // If that commit was on the target, a later one may be too.
  if (!earlier || earlier.start === commit) return undefined;
  const deltas = await spanDeltas(reader, commit, head);
  return archiveFoldersIn(deltas).length > 0
    ? undefined
    : withFurtherEdits(earlier, deltas, trust.current);
}
