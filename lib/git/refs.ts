import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { nativePath } from "../system/paths.ts";
import { isObjectId } from "./lineage/lines.ts";
import type { Repository } from "./repository.ts";

export const BRANCHES = "refs/heads/";
export const branchName = (ref: string) => ref.slice(BRANCHES.length);

/** Where git looks next when no ref has the very name that it was given. */
const FALLBACK_PLACES = ["refs/", "refs/tags/", BRANCHES, "refs/remotes/"];

const lookedUp = new WeakMap<Repository, Map<string, Promise<string | undefined>>>();

/** For work that neither moves a ref nor waits for one to move: `commitAtRef` asks git about each only once. */
export async function withRefsAsTheyAre<T>(repo: Repository, work: () => Promise<T>): Promise<T> {
  lookedUp.set(repo, new Map());
  try {
    return await work();
  } finally {
    lookedUp.delete(repo);
  }
}

/** The commit at exactly this ref. Asked by name, git would take a tag called refs/heads/main too. */
export function commitAtRef(repo: Repository, ref: string): Promise<string | undefined> {
  const known = lookedUp.get(repo);
  const commit = known?.get(ref) ?? lookUp(repo, ref);
  known?.set(ref, commit);
  return commit;
}

async function lookUp(repo: Repository, ref: string): Promise<string | undefined> {
  const commit = await repo.objects.commitId(ref);
  if (!commit) return undefined;
  const lookAlikes = [...FALLBACK_PLACES.map((place) => place + ref), `refs/remotes/${ref}/HEAD`];
  const others = await Promise.all(lookAlikes.map((name) => repo.objects.commitId(name)));
  if (!others.includes(commit)) return commit;
  const { status } = await repo.run(["show-ref", "--verify", "-q", ref], { accept: [1] });
  return status === 0 ? commit : undefined;
}

export interface Branch {
  ref: string;
  tip: string;
  /** Empty unless it is checked out. */
  worktree: string;
}

/** The branches that a pattern names, less those that only point at another. */
export function listBranches(repo: Repository, pattern = BRANCHES): Promise<Branch[]> {
  return readBranches(repo, [pattern]);
}

export function recentBranches(repo: Repository, most: number): Promise<Branch[]> {
  return readBranches(repo, ["--sort=-committerdate", `--count=${most}`, BRANCHES]);
}

/** The local and the fetched branches that hold a commit. */
export function branchesHolding(repo: Repository, commit: string): Promise<Branch[]> {
  return readBranches(repo, [`--contains=${commit}`, BRANCHES, "refs/remotes/"]);
}

async function readBranches(repo: Repository, selection: string[]): Promise<Branch[]> {
  const format = "--format=%(refname)%00%(objectname)%00%(symref)%00%(worktreepath)";
  return (await repo.lines(["for-each-ref", format, ...selection])).flatMap((line) => {
    const [ref = "", tip = "", alias, worktree = ""] = line.split("\0");
    return alias ? [] : [{ ref, tip, worktree: worktree && nativePath(repo.top, worktree) }];
  });
}

export const listRefs = (repo: Repository, ...folders: string[]) =>
  repo.lines(["for-each-ref", "--format=%(refname)", ...folders]);

/** Each symbolic ref with the ref that it names. One whose branch does not exist yet is left out. */
export async function listSymbolicRefs(repo: Repository): Promise<Map<string, string>> {
  const format = "--format=%(if)%(symref)%(then)%(refname) %(symref)%(end)";
  const listed = await repo.lines(["for-each-ref", format]);
  return new Map(listed.map((line) => line.split(" ") as [string, string]));
}

/** git never packs a symbolic ref, so outside a reftable it is a link, or a file that holds no id. */
export function mayBeSymbolic({ commonDir }: Repository, branchRef: string): boolean {
  if (existsSync(join(commonDir, "reftable"))) return true;
  try {
    const file = join(commonDir, branchRef);
    const kind = lstatSync(file, { throwIfNoEntry: false });
    return (
      kind !== undefined && !(kind.isFile() && isObjectId(readFileSync(file, "latin1").trim()))
    );
  } catch {
    return true;
  }
}

/** The ref that a symbolic ref names. */
export async function referentOf(repo: Repository, ref: string): Promise<string | undefined> {
  return (await repo.output(["symbolic-ref", "-q", ref], { accept: [1, 128] })) || undefined;
}

export async function isValidRef(repo: Repository, ref: string): Promise<boolean> {
  return (await repo.run(["check-ref-format", ref], { accept: [1] })).status === 0;
}

export interface RefMove {
  ref: string;
  /** Null deletes it. */
  to: string | null;
  /** Where it must be now; null for nowhere. Without it, the ref may be anywhere. */
  from?: string | null;
}

/** Tells the reference-transaction shim that this commit has just been judged. */
const JUDGED_VARIABLE = "GIT_SKILL_JUDGED";

/** Moves all the refs or none. Returns git's complaint if it moved none. */
export async function moveRefs(
  repo: Repository,
  moves: readonly RefMove[],
  { reason, judged, skipsHooks }: { reason: string; judged?: string; skipsHooks?: boolean },
): Promise<string | undefined> {
  const idOf = (commit: string | null) => commit ?? repo.objects.noObject;
  const input = moves
    .map(({ ref, to, from }) => [ref, idOf(to), ...(from === undefined ? [] : [idOf(from)])])
    .map((fields) => `update ${fields.join(" ")}\n`)
    .join("");
  const { status, stderr } = await repo.run(
    ["update-ref", "-m", `git-skill: ${reason}`, "--stdin"],
    { input, accept: [1, 128], skipsHooks, env: { [JUDGED_VARIABLE]: judged } },
  );
  return status === 0 ? undefined : stderr.trim();
}

/** A ref's latest moves, newest first. None where it keeps no log. */
export async function readReflog(
  repo: Repository,
  ref: string,
  most: number,
): Promise<{ commit: string; message: string }[]> {
  const flags = ["--walk-reflogs", "--no-show-signature", "--format=%H %gs", `-${most}`];
  const lines = await repo.lines(["log", ...flags, ref, "--"], { accept: [128] });
  const width = repo.objects.noObject.length;
  return lines.map((line) => ({ commit: line.slice(0, width), message: line.slice(width + 1) }));
}

/** The refs that git could take a name for, where they are at different commits. git would pick one and only warn. */
export async function rivalRefs(repo: Repository, name: string): Promise<string[]> {
  if (name === "HEAD") return [];
  const meant = name.startsWith("refs/") ? [name] : [];
  const refs = [
    ...meant,
    ...FALLBACK_PLACES.map((place) => place + name),
    `refs/remotes/${name}/HEAD`,
  ];
  const commits = await Promise.all(refs.map((ref) => commitAtRef(repo, ref)));
  // A full name that exists is what git takes. One that does not must not fall to a look-alike.
  if (meant.length > 0)
    return commits[0] ? [] : refs.filter((_, at) => commits[at]).flatMap((ref) => [name, ref]);
  return new Set(commits.filter(Boolean)).size > 1 ? refs.filter((_, at) => commits[at]) : [];
}
