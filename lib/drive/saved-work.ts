// An agent's unfinished work is a commit under refs/skill/drive/, until its task is done.
import { Undecided } from "../errors.ts";
import { listRefs, moveRefs, type RefMove } from "../git/refs.ts";
import type { Repository } from "../git/repository.ts";
import { writeObjects } from "../git/storing/write-objects.ts";
import { diffTrees } from "../git/trees.ts";
import { formatCommit, readIdentity } from "../git/write.ts";
import { hashHex } from "../workflow/digest.ts";
import type { Manifest } from "../workflow/manifest.ts";

/** For the name of a file or a ref. An id may hold anything, so any but a plain one gets a digest. */
export function safeName(id: string): string {
  const plain = id.replace(/[^a-z0-9_-]+/gi, "-").slice(0, 60);
  return /^[a-z0-9_-]{1,60}$/.test(id) ? id : `${plain}.${hashHex("sha256", id).slice(0, 6)}`;
}

const savedFolder = (change: string) => `refs/skill/drive/${safeName(change)}`;

export const savedRef = (change: string, task: string) =>
  `${savedFolder(change)}/${safeName(task)}`;

async function move(repo: Repository, moves: RefMove[]): Promise<void> {
  const complaint = await moveRefs(repo, moves, { reason: "drive" });
  if (complaint !== undefined) throw new Undecided(`git update-ref failed: ${complaint}`);
}

/** The last words of an agent that has finished. With them, its work can be checked again without another agent. */
export interface HandIn {
  /** A digest of what it was asked. */
  asked: string;
  answer: string;
}

export interface SavedWork {
  edits: Manifest;
  handIn?: HandIn;
}

export async function saveWork(
  repo: Repository,
  change: string,
  task: string,
  { tree, base, handIn }: { tree: string; base: string; handIn?: HandIn },
): Promise<void> {
  const body = handIn ? `\n\n${handIn.asked}\n${handIn.answer.replaceAll("\0", "")}` : "";
  const text = formatCommit(tree, base, await readIdentity(repo), `Unfinished: ${task}${body}`);
  const commit = repo.objects.add("commit", text);
  await writeObjects(repo);
  await move(repo, [{ ref: savedRef(change, task), to: commit }]);
}

export async function savedWork(
  { objects }: Repository,
  change: string,
  task: string,
): Promise<SavedWork | undefined> {
  const commit = await objects.read(savedRef(change, task));
  if (!commit) return undefined;
  const edits = await diffTrees(objects, await objects.commitId(`${commit.oid}^`), commit.oid);
  const [, asked, answer = ""] = /\n\n.+\n\n(.+)\n([\s\S]*)/.exec(commit.body.toString()) ?? [];
  return { edits, handIn: asked ? { asked, answer } : undefined };
}

export async function dropSavedWork(repo: Repository, change: string, task: string): Promise<void> {
  const ref = savedRef(change, task);
  if (await repo.objects.commitId(ref)) await move(repo, [{ ref, to: null }]);
}

export async function dropAllSavedWork(repo: Repository, change: string): Promise<void> {
  const refs = await listRefs(repo, savedFolder(change));
  const deletions = refs.map((ref) => ({ ref, to: null }));
  if (deletions.length > 0) await move(repo, deletions);
}
