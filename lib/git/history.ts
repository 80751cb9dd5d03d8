import { Undecided } from "../errors.ts";
import type { Delta } from "../workflow/manifest.ts";
import { KIT } from "../workflow/paths.ts";
import type { Repository } from "./repository.ts";
import { decodePath } from "./tree-format.ts";
import { diffTrees } from "./trees.ts";

export interface Revision {
  /** A commit's id, or a tree's for a commit that does not exist yet. */
  id: string;
  parents: string[];
  /** The difference from each parent, or from nothing for a root commit. */
  diffs: Delta[][];
  /** The id of its `.skill` tree (`null` for none), where reading the history gave it away. */
  kit?: string | null;
}

export async function readRevision(repo: Repository, id: string, parents: string[]): Promise<Revision> {
  const bases = parents.length > 0 ? parents : [undefined];
  return { id, parents, diffs: await Promise.all(bases.map((parent) => diffTrees(repo.objects, parent, id))) };
}

/** The commits that `git rev-list` selects with these arguments, parents first. */
export async function readHistory(repo: Repository, selection: string[]): Promise<Revision[]> {
  const listed = await repo.lines(["rev-list", "--topo-order", "--reverse", "--parents", ...selection, "--"]);
  const revisions = listed.map((line): Revision => {
    const [id = "", ...parents] = line.split(" ");
    return { id, parents, diffs: [] };
  });
  const shallow = repo.shallowCommits();
  if (revisions.some(({ id }) => shallow.has(id))) throw shallowClone();
  if (revisions.length <= 3) return Promise.all(revisions.map(({ id, parents }) => readRevision(repo, id, parents)));

  const half = revisions.length > 500 ? revisions.length >> 1 : 0;
  const parts = [revisions.slice(0, half), revisions.slice(half)].filter((part) => part.length > 0);
  await Promise.all(parts.map((part) => fillDiffs(repo, part)));
  return revisions;
}

export function shallowClone(): Undecided {
  return new Undecided("This shallow clone lacks history that is needed to decide. Fetch it: git fetch --unshallow");
}

async function fillDiffs(repo: Repository, revisions: Revision[]): Promise<void> {
  const flags = ["-r", "-t", "-z", "--root", "--always", "--no-renames", "--no-abbrev", "--ignore-submodules=none"];
  // diff-tree prints nothing for a merge, so those are compared with each parent in process.
  const merges = revisions.filter(({ parents }) => parents.length > 1);
  const plain = revisions.filter(({ parents }) => parents.length <= 1);
  const [{ stdout }] = await Promise.all([
    repo.run(["diff-tree", "--stdin", ...flags], {
      input: plain.map(({ id }) => `${id}\n`).join(""),
      // diff-tree would load the whole index for nothing.
      env: { GIT_INDEX_FILE: `${repo.gitDir}/no-index`, GIT_FLUSH: "0" },
    }),
    ...merges.map(async (merge) => Object.assign(merge, await readRevision(repo, merge.id, merge.parents))),
  ]);

  const text = stdout.toString("latin1");
  const width = repo.objects.format === "sha1" ? 40 : 64;
  const entry = (mode: string, oid: string) => (mode === "000000" || mode === "040000" ? null : `${mode} ${oid}`);
  let at = 0;
  for (const revision of plain) {
    if (!text.startsWith(revision.id, at)) throw new Undecided(`git diff-tree gave no answer for ${revision.id}.`);
    const deltas: Delta[] = [];
    // Each record is ":mode mode oid oid status\0path\0".
    for (at += width + 1; text[at] === ":"; ) {
      const start = text.indexOf("\0", at) + 1;
      const end = text.indexOf("\0", start);
      const path = decodePath(text.slice(start, end));
      const [oldMode, newMode] = [text.slice(at + 1, at + 7), text.slice(at + 8, at + 14)];
      const newOid = text.slice(at + 16 + width, at + 16 + 2 * width);
      const delta = { path, old: entry(oldMode, text.slice(at + 15, at + 15 + width)), new: entry(newMode, newOid) };
      if (delta.old !== delta.new) deltas.push(delta);
      if (path === KIT) revision.kit = newMode === "040000" ? newOid : (revision.kit ?? null);
      at = end + 1;
    }
    revision.diffs = [deltas];
  }
}
