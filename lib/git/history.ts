import { Undecided } from "../errors.ts";
import type { Delta } from "../workflow/manifest.ts";
import { isUnder, KIT } from "../workflow/paths.ts";
import { inBatches } from "./batches.ts";
import { isObjectId } from "./lineage/lines.ts";
import { fetchBothSides, fetchTrees } from "./remote/partial-clone.ts";
import type { Repository } from "./repository.ts";
import { decodePath } from "./tree-format.ts";
import { diffTrees } from "./trees.ts";

const MOST_PER_PROCESS = 2500;

export interface Revision {
  /** A commit's id, or a tree's for a commit that does not exist yet. */
  id: string;
  parents: string[];
  /** The difference from each parent, or from nothing for a root commit. */
  diffs: Delta[][];
  /** The id of its `.skill` tree (`null` for none), where reading the history gave it away. */
  kit?: string | null;
}

export async function readRevision(
  repo: Repository,
  id: string,
  parents: string[],
): Promise<Revision> {
  const bases = parents.length > 0 ? parents : [undefined];
  return {
    id,
    parents,
    diffs: await Promise.all(bases.map((parent) => diffTrees(repo.objects, parent, id))),
  };
}

/** The commits that `git rev-list` selects with these arguments, parents first. `--stdin` among them stands for `many`. */
export async function readHistory(
  repo: Repository,
  selection: string[],
  many?: readonly string[],
): Promise<Revision[]> {
  const revisions =
    (await listShortLine(repo, selection)) ?? (await listByGit(repo, selection, many));
  const shallow = repo.shallowCommits();
  if (revisions.some(({ id }) => shallow.has(id))) throw shallowClone();
  return repo.isPartial ? fetchAndCompare(repo, revisions) : compare(repo, revisions);
}

async function listByGit(repo: Repository, selection: string[], many?: readonly string[]) {
  const order = ["--topo-order", "--reverse", "--parents"];
  const input = many && `${many.join("\n")}\n`;
  const listed = await repo.lines(["rev-list", ...order, ...selection, "--"], { input });
  return listed.map((line): Revision => {
    const [id = "", ...parents] = line.split(" ");
    return { id, parents, diffs: [] };
  });
}

/** The usual selection is one commit less the history of others, and the usual answer a few commits in a row. */
async function listShortLine(repo: Repository, [head = "", ...rest]: string[]) {
  const others = rest.map((word) => (word.startsWith("^") ? word.slice(1) : ""));
  const isUsual = others.length > 0 && [head, ...others].every(isObjectId);
  const stretch = isUsual && (await repo.lineage.stretch(head, others));
  if (!stretch) return undefined;
  const { start, commits } = stretch;
  return commits
    .map((id, at): Revision => ({ id, parents: [commits[at + 1] ?? start], diffs: [] }))
    .reverse();
}

/** Whoever reads a history goes on to read its records, but seldom its code. */
async function fetchAndCompare(repo: Repository, revisions: Revision[]): Promise<Revision[]> {
  await fetchTrees(repo, [...new Set(revisions.flatMap(({ id, parents }) => [id, ...parents]))]);
  const compared = await compare(repo, revisions);
  const deltas = compared.flatMap(({ diffs }) => diffs.flat());
  const records = deltas.filter(({ path }) => isUnder(path, KIT));
  await fetchBothSides(repo, records);
  return compared;
}

function compare(repo: Repository, revisions: Revision[]): Promise<Revision[]> {
  if (revisions.length <= 3)
    return Promise.all(revisions.map(({ id, parents }) => readRevision(repo, id, parents)));

  const latest = new Map<string, Delta>();
  const size = Math.min(MOST_PER_PROCESS, Math.max(250, Math.ceil(revisions.length / 2)));
  return inBatches(revisions, size, (batch) => withDiffs(repo, batch, latest));
}

/** The newest commit, from `tip` back, that changed this path. */
export async function lastCommitTo(repo: Repository, tip: string, path: string) {
  return (await repo.output(["rev-list", "-1", tip, "--", path])) || undefined;
}

export function shallowClone(): Undecided {
  return new Undecided(
    "This shallow clone lacks history that is needed to decide. Fetch it: git fetch --unshallow",
  );
}

/** `latest` holds each path's last edit, whose strings the next one shares. */
async function withDiffs(
  repo: Repository,
  revisions: Revision[],
  latest: Map<string, Delta>,
): Promise<Revision[]> {
  const flags = [
    "-r",
    "-t",
    "-z",
    "--root",
    "--always",
    "--no-renames",
    "--no-abbrev",
    "--ignore-submodules=none",
  ];
  // diff-tree prints nothing for a merge, so those are compared with each parent in process.
  const merges = revisions.filter(({ parents }) => parents.length > 1);
  const plain = revisions.filter(({ parents }) => parents.length <= 1);
  const [{ stdout }] = await Promise.all([
    repo.run(["diff-tree", "--stdin", ...flags], {
      input: plain.map(({ id }) => `${id}\n`).join(""),
      // diff-tree would load the whole index for nothing.
      env: { GIT_INDEX_FILE: `${repo.gitDir}/no-index`, GIT_FLUSH: "0" },
    }),
    ...merges.map(async (merge) =>
      Object.assign(merge, await readRevision(repo, merge.id, merge.parents)),
    ),
  ]);

  // Slices of one long string would keep all of it alive, so what is kept is copied from the bytes.
  const text = stdout.toString("latin1");
  const copy = (from: number, to: number) => stdout.toString("latin1", from, to);
  const width = repo.objects.noObject.length;
  const isFile = (mode: number) => text[mode] === "1";
  // Writing the mode over the end of the field before the id makes "mode oid" one run of bytes.
  const entry = (mode: number, oid: number) => {
    if (!isFile(mode)) return null;
    stdout.write(text.slice(mode, mode + 7), oid - 7, "latin1");
    return copy(oid - 7, oid + width);
  };
  const addingKit: Revision[] = [];
  let at = 0;
  for (const revision of plain) {
    if (!text.startsWith(revision.id, at))
      throw new Undecided(`git diff-tree gave no answer for ${revision.id}.`);
    const deltas: Delta[] = [];
    // Each record is ":mode mode oid oid status\0path\0".
    for (at += width + 1; text[at] === ":"; ) {
      const [oldMode, newMode, oldOid, newOid] = [at + 1, at + 8, at + 15, at + 16 + width];
      const start = text.indexOf("\0", newOid) + 1;
      const end = text.indexOf("\0", start);
      if (end - start === KIT.length && text.startsWith(KIT, start)) {
        revision.kit = text.startsWith("04", newMode)
          ? copy(newOid, newOid + width)
          : (revision.kit ?? null);
        if (!text.startsWith("04", oldMode)) addingKit.push(revision);
      }
      if (isFile(oldMode) || isFile(newMode)) {
        const bytes = copy(start, end);
        const last = latest.get(bytes);
        const old = entry(oldMode, oldOid);
        const delta = {
          path: last?.path ?? decodePath(bytes),
          old: old === last?.new ? last.new : old,
          new: entry(newMode, newOid),
        };
        latest.set(bytes, delta);
        deltas.push(delta);
      }
      at = end + 1;
    }
    // A copy has no spare room, which adds up over a long history.
    revision.diffs = [deltas.slice()];
  }
  // A tree that lists .skill twice also reads as adding it. Our own reader refuses such a tree.
  await Promise.all(addingKit.map(({ id }) => repo.objects.tree(id)));
  return revisions;
}
