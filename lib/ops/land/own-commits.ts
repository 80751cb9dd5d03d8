// Which commits `land` may replace. Every other keeps its id.
import { type Commit, readCommit, unpublishedCommits } from "../../git/commits.ts";
import { type Revision, readHistory } from "../../git/history.ts";
import { fileAt } from "../../git/trees.ts";
import { emailIn } from "../../git/write.ts";
import { pushedCommits } from "../../store/clone/pushed.ts";
import { ownFiles } from "../../workflow/external/places.ts";
import { matcher } from "../../workflow/globs.ts";
import { pathsOf } from "../../workflow/manifest.ts";
import { isUnder, KIT, openFolder } from "../../workflow/paths.ts";
import { statedScope } from "../../workflow/scope.ts";
import { identityOf } from "../transaction/session.ts";
import type { Landing } from "./landing.ts";
import { holds } from "./stretch.ts";

export type CommitWithDiffs = Commit & Revision;

export interface Sorted {
  /** Those that the one commit stands for, parents first. */
  folded: CommitWithDiffs[];
  unfolded: number;
  /** The newest of those that stay as they are, which it must follow. */
  kept: string[];
}

/** Sorts the commits up to `end`. A branch is not rewritten, so only on the target does it matter what has been pushed. */
export async function sortCommits(landing: Landing, end: string): Promise<Sorted> {
  const { session, stretch, onto } = landing;
  const { repo } = session;
  const selection = [end, `^${stretch.before}`, ...(onto ? [`^${onto}`] : [])];
  const [revisions, unpublished] = await Promise.all([
    readHistory(repo, selection),
    onto ? undefined : unpublishedCommits(repo, selection, pushedCommits(repo)),
  ]);
  const commits = await Promise.all(
    revisions.map(async (revision) => ({ ...revision, ...(await readCommit(repo, revision.id)) })),
  );

  // Whatever lies under a commit that stays, stays with it.
  const under = new Set<string>();
  const sorted: Sorted = { folded: [], unfolded: 0, kept: [] };
  for (const commit of commits.toReversed()) {
    const isFree = !under.has(commit.id) && (unpublished?.has(commit.id) ?? true);
    const isOfChange = await isOwn(landing, commit, end);
    if (isFree && isOfChange) sorted.folded.unshift(commit);
    else {
      if (isOfChange) sorted.unfolded++;
      if (!under.has(commit.id)) sorted.kept.push(commit.id);
      for (const parent of commit.parents) under.add(parent);
    }
  }
  return sorted;
}

/** The change's records, whoever wrote them, and its code, if its author wrote that or whoever lands it. */
async function isOwn(landing: Landing, commit: CommitWithDiffs, end: string): Promise<boolean> {
  const { session, finished, stretch } = landing;
  const { name, folder } = finished;
  if (!(await holds(session.reader, commit.id, finished))) return false;
  // What a merge brings is sorted commit by commit.
  if (commit.parents.length > 1) return true;
  if (stretch.line.slice(stretch.last + 1).some(({ id }) => id === commit.id)) return false;

  const isItsRecord = (path: string) =>
    isUnder(path, folder) || (name !== undefined && isUnder(path, openFolder(name)));
  const paths = pathsOf(commit.diffs.flat());
  const others = paths.filter((path) => !isItsRecord(path));
  if (others.some((path) => isUnder(path, KIT))) return false;
  if (others.length === 0) return true;
  if (!(await isByOwner(landing, commit))) return false;
  return paths.some(isItsRecord) || isItsCode(landing, others, end);
}

async function isByOwner({ session, stretch }: Landing, { author }: Commit): Promise<boolean> {
  const owners = [stretch.line[0]?.author ?? "", (await identityOf(session.reader)).author];
  return owners.map(emailIn).includes(emailIn(author));
}

/** The same person may also have committed something else meanwhile, which was neither signed nor planned nor undone. */
async function isItsCode(landing: Landing, paths: string[], end: string): Promise<boolean> {
  const { session, finished, change, stretch } = landing;
  const signed = new Set(pathsOf(finished.grant.manifest));
  const planned = matcher(change ? statedScope(change).scope : []);
  const isTest = matcher(session.trust.current.settings.tests);
  const isMeant = (path: string) =>
    signed.has(path) || planned(path) || isTest(path) || (change && ownFiles(change)(path));
  if (paths.some(isMeant)) return true;
  const entriesAt = (commit: string) =>
    Promise.all(paths.map((path) => fileAt(session.repo.objects, commit, path)));
  const [before, after] = await Promise.all([entriesAt(stretch.before), entriesAt(end)]);
  return before.every((entry, at) => entry === after[at]);
}

/** The first of the commits after the change that may not be made again. Only one's own unpushed changes may. */
export async function firstImmovable(landing: Landing): Promise<string | undefined> {
  const { session, stretch, tip } = landing;
  const { repo, reader } = session;
  const later = stretch.line.slice(stretch.end + 1);
  if (later.length === 0) return undefined;
  const selection = [tip, `^${stretch.before}`];
  const unpublished = await unpublishedCommits(repo, selection, pushedCommits(repo));
  for (const commit of later) {
    const { id, parents } = commit;
    const [before, after] = await Promise.all([reader.view(parents[0]), reader.view(id)]);
    const isOfAChange = before.changes.size > 0 || before.kit !== after.kit;
    const isPlain = parents.length === 1 && unpublished.has(id);
    if (!isOfAChange || !isPlain || !(await isByOwner(landing, commit))) return id;
  }
  return undefined;
}
