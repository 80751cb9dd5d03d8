import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Revision } from "../../git/history.ts";
import { readHistory, shallowClone } from "../../git/history.ts";
import { commitAtRef } from "../../git/refs.ts";
import type { Repository } from "../../git/repository.ts";
import { type Coverage, staleManifests, withFurtherEdits } from "../../judge/coverage.ts";
import type { Trust } from "../../workflow/policy-chain.ts";
import { notesFolder } from "../clone/notes.ts";
import type { Reader } from "../read/reader.ts";
import { readCoverage, type Span, spanDeltas, spanFromRoot } from "./span.ts";
import { archiveFoldersIn } from "./steps.ts";

const MOST_RECENT = 50;
const MOST_CARRIED = 30;

const landedFile = (repo: Repository) => join(notesFolder(repo), "landed");

/** The refs in which this clone may know the target of a remote. */
export function remoteTargetRefs(repo: Repository, target: string): string[] {
  const remotes = new Set([
    repo.config.get(`branch.${target}.remote`) ?? "origin",
    "origin",
    "upstream",
  ]);
  return [...remotes].map((remote) => `refs/remotes/${remote}/${target}`);
}

/** The commits that stand for the target in this clone, other than the branch at hand. */
export async function targetTips(repo: Repository, target: string): Promise<string[]> {
  const refs = remoteTargetRefs(repo, target);
  if ((await repo.branch()) !== target) refs.push(`refs/heads/${target}`);
  return [
    ...new Set(
      (await Promise.all(refs.map((ref) => commitAtRef(repo, ref)))).filter(
        (tip) => tip !== undefined,
      ),
    ),
  ];
}

/** Someone who works on the target with no remote has no other mark of what has landed. */
export function noteLanded(repo: Repository, commit: string): void {
  try {
    mkdirSync(notesFolder(repo), { recursive: true });
    writeFileSync(landedFile(repo), commit);
  } catch {
    // Without the note, the next command reads from the root.
  }
}

function landedCommit(repo: Repository): string | undefined {
  return existsSync(landedFile(repo))
    ? /^[0-9a-f]{40,64}$/.exec(readFileSync(landedFile(repo), "utf8"))?.[0]
    : undefined;
}

/** The work on this branch that the target does not have. */
export async function unlandedSpan(
  reader: Reader,
  head: string,
  trust: Trust,
  tips?: string[],
): Promise<Span> {
  const { repo } = reader;
  const targets = tips ?? (await targetTips(repo, trust.current.settings.target));
  const start = await lastSharedCommit(repo, head, targets);
  if (!start && targets.length > 0 && repo.shallowCommits().size > 0) throw shallowClone();
  const policy = start && (await reader.view(start)).trust?.current;
  // The target will want each key to be valid when the work arrives.
  const now = targets.length > 0 ? Date.now() / 1000 : undefined;
  return policy
    ? { start, head, root: trust.root, policy, now }
    : spanFromRoot(reader, trust, head, start);
}

/** Of the sound manifests, it lists only the most recent. */
export interface Unlanded extends Omit<Coverage, "policy"> {
  /** The last commit that the target has. */
  start: string | undefined;
}

export async function readUnlanded(reader: Reader, head: string, trust: Trust): Promise<Unlanded> {
  const tips = await targetTips(reader.repo, trust.current.settings.target);
  const marks = tips.length > 0 ? tips.join("-") : landedCommit(reader.repo);
  // A key can expire while nothing else changes.
  const mayExpire = trust.current.signers.some(
    (one) => one.validBefore || one.certAuthority || one.type === "openpgp",
  );
  const minute = mayExpire ? Math.floor(Date.now() / 60_000) : 0;
  const keyOf = (commit: string) => `unlanded-${commit}-${marks}-${trust.root}-${minute}`;
  return reader.memo.get(keyOf(head), async () => {
    const carried = await carriedForward(reader, head, trust, keyOf);
    if (carried) return carried;
    const span = await unlandedSpan(reader, head, trust, tips);
    const { policy: _, ...coverage } = await readCoverage(reader, span);
    const stale = new Set(staleManifests(coverage).map(({ signed }) => signed));
    const recent = coverage.manifests.length - MOST_RECENT;
    const manifests = coverage.manifests.filter(
      (signed, index) => index >= recent || signed.problem || stale.has(signed),
    );
    return { ...coverage, manifests, start: span.start };
  });
}

/** Adds the newest commits to what an earlier run found, if they bring no approval. The work then stays flat however much has not landed. */
async function carriedForward(
  reader: Reader,
  head: string,
  trust: Trust,
  keyOf: (commit: string) => string,
): Promise<Unlanded | undefined> {
  let commit: string | undefined = head;
  let earlier: Unlanded | undefined;
  for (let steps = 0; reader.memo.folder && commit && !earlier && steps < MOST_CARRIED; steps++) {
    const header: string =
      (await reader.objects.read(commit))?.body.toString("latin1", 0, 256) ?? "";
    commit = /^tree \w+\nparent (\w+)\nauthor /.exec(header)?.[1];
    earlier = commit ? reader.memo.saved<Unlanded>(keyOf(commit))?.value : undefined;
  }
  // If that commit was on the target, a later one may be too.
  if (!earlier || earlier.start === commit) return undefined;
  const deltas = await spanDeltas(reader, commit, head);
  return archiveFoldersIn(deltas).length > 0
    ? undefined
    : withFurtherEdits(earlier, deltas, trust.current);
}

async function lastSharedCommit(repo: Repository, head: string, targets: string[]) {
  if (targets.length > 0) return repo.mergeBase(head, ...targets);
  const noted = landedCommit(repo);
  return noted && (await repo.isAncestor(noted, head)) ? noted : undefined;
}

/** What the target will lack once a commit is made. It may not exist yet, and then its id is a tree's. */
export async function unlandedAfter(
  reader: Reader,
  { id, parents, diffs }: Revision,
  trust: Trust,
): Promise<Omit<Coverage, "policy">> {
  const [first = id, ...merged] = parents;
  const deltas = diffs[0] ?? [];
  if (merged.length === 0 && archiveFoldersIn(deltas).length === 0)
    return withFurtherEdits(await readUnlanded(reader, first, trust), deltas, trust.current);

  // A merge may bring more of the target with it.
  let span = await unlandedSpan(reader, first, trust);
  for (const parent of merged) {
    const other = await unlandedSpan(reader, parent, trust);
    if (other.start && (!span.start || (await reader.repo.isAncestor(span.start, other.start))))
      span = other;
  }
  const history = await readHistory(reader.repo, [
    ...parents,
    ...(span.start ? [`^${span.start}`] : []),
  ]);
  return readCoverage(reader, span, { history, tree: id, parents });
}
