// Builds the one commit that stands for a change. Nothing here moves a ref.
import { type Commit, independentCommits, listCommits } from "../../git/commits.ts";
import { trialMerge } from "../../git/merging.ts";
import { writeObjects } from "../../git/storing/write-objects.ts";
import { formatCommit, withParent } from "../../git/write.ts";
import { git } from "../../workflow/command-line.ts";
import { type Finding, listSome } from "../../workflow/finding.ts";
import { signedIfAsked } from "../transaction/conventions.ts";
import { identityOf } from "../transaction/session.ts";
import type { Landing } from "./landing.ts";
import { authorOf, messageFor } from "./message.ts";
import { sortCommits } from "./own-commits.ts";
import { landedBelow } from "./stack.ts";

export interface Fold {
  commit: string;
  /** The commits that it stands for. */
  folded: Commit[];
  /** How many of the change's own commits stay as they are, because they are published or lie under one that stays. */
  unfolded: number;
  /** What stands in the way. Then the commit is of no use. */
  conflicts: Finding[];
}

/** The commit, stored, for all up to this index of the stretch. */
export async function fold(landing: Landing, upTo: number): Promise<Fold> {
  const { session, stretch } = landing;
  const { repo, reader } = session;
  const end = stretch.line[upTo] as Commit;
  const [{ folded, unfolded, kept }, landed, identity] = await Promise.all([
    sortCommits(landing, end.id),
    landedBelow(landing),
    identityOf(reader),
  ]);
  const { tree, conflicts } = await treeOf(landing, end, landed);
  const [parent, ...merged] = await parentsOf(landing, kept, landed);
  const author = authorOf(folded, identity);
  const message = await messageFor(landing, folded, author);
  const text = formatCommit(tree, parent, { ...identity, author }, message, merged);
  const commit = repo.objects.add("commit", text);
  await writeObjects(repo);
  return {
    commit,
    folded,
    unfolded,
    conflicts: conflicts.length > 0 ? [conflict(landing, conflicts, landed)] : [],
  };
}

async function treeOf({ session, onto }: Landing, end: Commit, landed: string | undefined) {
  const { repo, reader } = session;
  if (!onto || (await repo.isAncestor(onto, end.id))) return { tree: end.tree, conflicts: [] };
  if (!landed) return trialMerge(repo, onto, end.id);

  // Told that the target has merged the change below, git does not bring its edits a second time.
  const { oid } = await repo.objects.require(`${onto}^{tree}`, 0);
  const text = formatCommit(oid, onto, await identityOf(reader), "Landed", [landed]);
  const asIfMerged = repo.objects.add("commit", text);
  await writeObjects(repo);
  return trialMerge(repo, asIfMerged, end.id);
}

/** Usually one. Commits that stay as they are, and that the target has moved on from, make it a merge. */
async function parentsOf(
  { session: { repo }, stretch: { before }, onto }: Landing,
  kept: string[],
  landed: string | undefined,
): Promise<string[]> {
  const known = [onto, landed].flatMap((commit) => (commit ? `^${commit}` : []));
  const bringsNothing =
    onto && (await listCommits(repo, ["--no-merges", "-1", before, ...known])).length === 0;
  const base = onto ?? before;
  const parents = await independentCommits(repo, [
    base,
    ...(bringsNothing ? [] : [before]),
    ...kept,
  ]);
  for (const parent of parents)
    if (await repo.isAncestor(base, parent))
      return [parent, ...parents.filter((other) => other !== parent)];
  return parents;
}

/** Makes the commits after the change again, with the same trees, on top of another. Returns the last. */
export async function replayLater({ session, stretch }: Landing, onto: string) {
  const { repo, reader } = session;
  let tip = onto;
  for (const { id } of stretch.line.slice(stretch.end + 1)) {
    const { body } = await repo.objects.require(id);
    tip = await signedIfAsked(reader, repo.objects.add("commit", withParent(body, tip)));
  }
  await writeObjects(repo);
  return tip;
}

function conflict({ target, branch }: Landing, paths: string[], landed?: string): Finding {
  const name = target.onto === target.local ? target.name : target.onto.slice(0, 12);
  return {
    rule: "action-possible",
    paths,
    message: `It conflicts with ${target.name} in ${listSome(paths)}.`,
    next: {
      actor: "agent",
      repair: `On ${branch ?? "this commit"}, run this and resolve the conflict. Then have it checked and approved again`,
      command: landed ? git("rebase", "--onto", name, landed.slice(0, 12)) : git("merge", name),
    },
  };
}
