import { BRANCHES, readReflog } from "./refs.ts";
import type { Repository } from "./repository.ts";
import { entryAt } from "./trees.ts";
import { linkedGitDirs } from "./worktrees.ts";

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  /** Name, address and time. */
  author: string;
  message: string;
}

export async function readCommit({ objects }: Repository, id: string): Promise<Commit> {
  const [head = "", ...paragraphs] = (await objects.require(id)).body.toString().split("\n\n");
  const values = (name: string) => head.match(new RegExp(`(?<=^${name} ).*`, "gm")) ?? [];
  return {
    id,
    tree: values("tree")[0] ?? "",
    parents: values("parent"),
    author: values("author")[0] ?? "",
    message: paragraphs.join("\n\n").trimEnd(),
  };
}

export interface Touching {
  /** Leaves out this commit and its ancestors. */
  since?: string | undefined;
  /** Stops where neither the path nor this file exists. Commits that change this file are listed too. */
  whileThereIs?: string | undefined;
  most?: number;
  oldestFirst?: boolean;
  /** By default, a merge is followed only to a parent that has the same content at the path. */
  follow?: "first-parent" | "full-history";
}

/** The commits up to `head` that change a path, newest first. */
export async function commitsTouching(
  repo: Repository,
  head: string,
  path: string,
  { since, whileThereIs, most, oldestFirst, follow }: Touching = {},
): Promise<string[]> {
  const paths = whileThereIs ? [path, whileThereIs] : [path];
  const mayBeShort = whileThereIs && !since && !most && !oldestFirst;
  const short = mayBeShort && (await touchingInShortLine(repo, head, paths));
  if (short) return short;
  const flags = [
    since && `^${since}`,
    whileThereIs && "--remove-empty",
    most && `--max-count=${most}`,
    oldestFirst && "--reverse",
    follow && `--${follow}`,
  ].filter((flag) => typeof flag === "string");
  return repo.lines(["rev-list", head, ...flags, "--", ...paths]);
}

/** Reading this many commits takes about as long as starting git. */
const LONGEST_SHORT_LINE = 4;

/** The answer, if a few commits with one parent each lead back to where none of the paths exists. */
async function touchingInShortLine(repo: Repository, head: string, paths: string[]) {
  const entriesAt = (commit: string) =>
    Promise.all(paths.map((path) => entryAt(repo.objects, commit, path)));
  const shallow = repo.shallowCommits();
  const touching: string[] = [];
  let [commit, entries] = [head, await entriesAt(head)];
  for (let steps = 0; steps < LONGEST_SHORT_LINE && entries.some(Boolean); steps++) {
    const parent = shallow.has(commit) ? undefined : await repo.lineage.soleParentOf(commit);
    if (!parent) return undefined;
    const before = await entriesAt(parent);
    if (before.join() !== entries.join()) touching.push(commit);
    [commit, entries] = [parent, before];
  }
  return commit === head || entries.some(Boolean) ? undefined : touching;
}

/** The commits that `git rev-list` selects with these arguments. */
export function listCommits(repo: Repository, selection: string[]): Promise<string[]> {
  return repo.lines(["rev-list", ...selection, "--"]);
}

/** Each commit that `revisions` select and `known` does not, with its parents. Any number will do. */
export async function parentsOfNewCommits(
  repo: Repository,
  revisions: string[],
  known: "--all" | "--remotes",
): Promise<Map<string, string[]>> {
  const input = `${revisions.join("\n")}\n`;
  const listed = await repo.lines(["rev-list", "--parents", "--stdin", "--not", known], { input });
  const rows = listed.map((line) => line.split(" "));
  return new Map(rows.map(([commit = "", ...parents]) => [commit, parents]));
}

/** The commits that `selection` selects and that no remote-tracking ref, no tag and none of `others` holds. */
export async function unpublishedCommits(
  repo: Repository,
  selection: string[],
  others: string[],
): Promise<Set<string>> {
  const holders = ["--remotes", "--tags", ...others];
  return new Set(await listCommits(repo, ["--ignore-missing", ...selection, "--not", ...holders]));
}

/** Every best common ancestor. There are several where each side has merged the other's work. */
export function mergeBasesOf(repo: Repository, one: string, other: string): Promise<string[]> {
  return repo.lines(["merge-base", "--all", one, other], { accept: [1] });
}

/** Those among these commits that no other of them holds. */
export async function independentCommits(repo: Repository, commits: string[]): Promise<string[]> {
  return commits.length < 2 ? commits : repo.lines(["merge-base", "--independent", ...commits]);
}

export function recentSubjects(repo: Repository, head: string, most: number): Promise<string[]> {
  const output = ["--no-commit-header", "--format=%s", "--encoding=UTF-8"];
  return listCommits(repo, [...output, "--no-merges", `--max-count=${most}`, head]);
}

const MOST_STASHES = 1000;

/** Whether anything but this worktree's branch holds HEAD: a ref, another worktree, a stash, or one of `others`. */
export async function isHeldElsewhere(repo: Repository, others: string[]): Promise<boolean> {
  const [branch, holders] = await Promise.all([repo.branch(), holdersWithoutRef(repo)]);
  const own = ["HEAD", ...(branch ? [BRANCHES + branch] : [])].map((ref) => `--exclude=${ref}`);
  const list = (selection: string[], sign: "^" | "") => {
    const input = [...holders, ...others].map((holder) => `${sign}${holder}\n`).join("");
    const args = ["rev-list", "--ignore-missing", "--stdin", ...selection, ...own, "--all", "--"];
    return repo.lines(args, { input });
  };
  // The first walk gives up a few commits past HEAD's date, and so can miss one made by a slower clock.
  // The second takes a week's commits in any order. To take them all would mean reading the whole history,
  // and so would leaving out HEAD's ancestors, wherever there is an old tag.
  const [unheld, recent, head] = await Promise.all([
    list(["-1", "HEAD", "--not"], "^"),
    list(["--since=1.week.ago"], ""),
    repo.objects.commitId("HEAD"),
  ]);
  return unheld.length === 0 || recent.some((commit) => commit === head);
}

/** All stashes but the newest are only in a log. A merge that has stopped in a worktree names its other side. */
async function holdersWithoutRef(repo: Repository): Promise<string[]> {
  const hasStash = await repo.objects.commitId("refs/stash");
  const stashes = hasStash ? await readReflog(repo, "refs/stash", MOST_STASHES) : [];
  const merges = ["main-worktree", ...linkedGitDirs(repo)].map(
    (worktree) => `${worktree}/MERGE_HEAD`,
  );
  return [...stashes.map(({ commit }) => commit), ...merges];
}

/** Whether a path had this blob in any commit up to these. */
export async function pathEverHad(
  repo: Repository,
  tips: string[],
  path: string,
  blob: string,
): Promise<boolean> {
  const output = ["-1", "--format=%H", "--no-patch", "--no-show-signature"];
  const search = [
    "--no-follow",
    "--full-history",
    "--diff-merges=separate",
    `--find-object=${blob}`,
  ];
  return (await repo.output(["log", ...output, ...search, ...tips, "--", path])) !== "";
}

/** The messages of the latest commits that edit something outside `folder`, oldest first. A lost commit in `since` is passed over. */
export async function messagesOutside(
  repo: Repository,
  head: string,
  since: string[],
  folder: string,
  most: number,
): Promise<string[]> {
  const output = ["--no-commit-header", "--format=%B%x00", "--encoding=UTF-8", "--reverse"];
  const selection = ["--ignore-missing", "--no-merges", `--max-count=${most}`, head];
  const excluded = since.map((commit) => `^${commit}`);
  const args = ["rev-list", ...output, ...selection, ...excluded, "--", `:(top,exclude)${folder}`];
  const text = await repo.output(["--no-literal-pathspecs", ...args]);
  return text
    .split("\0")
    .map((message) => message.trim())
    .filter(Boolean);
}
