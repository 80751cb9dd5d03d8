// Which finished change `land` is about, and which branch holds it.
import { UsageError } from "../../errors.ts";
import { commitsTouching } from "../../git/commits.ts";
import { branchName, listBranches } from "../../git/refs.ts";
import {
  codeApprovals,
  oldestFirst,
  type SignedManifest,
  signedManifest,
} from "../../judge/coverage/signed-manifests.ts";
import { archivedBetween, archiveFoldersIn, spanDeltas } from "../../store/history/archive.ts";
import type { Signed } from "../../workflow/change.ts";
import { git, skill } from "../../workflow/command-line.ts";
import { impossible, type Refusal } from "../../workflow/finding.ts";
import { ARCHIVE, isUnder, POLICY_RECORDS } from "../../workflow/paths.ts";
import type { Session } from "../transaction/session.ts";
import { archivedFolders, isNamed } from "../work/choose-change.ts";
import type { Target } from "./target.ts";

/** How far back the target is searched, past policy edits and abandoned changes. */
const MOST_ARCHIVING_COMMITS = 20;

/** A finished change or a vouch. */
export interface Finished extends SignedManifest {
  record: Signed;
}

export interface Found {
  finished: Finished;
  /** The commit that holds it: the tip of its branch. */
  tip: string;
  /** Undefined on a detached HEAD. */
  branch: string | undefined;
}

export const nameOf = ({ name, id }: Finished) => name ?? id;

/** The finished changes and vouches that `to` has and `from` has not, oldest first. */
export async function finishedBetween(session: Session, from: string, to: string) {
  return finishedAmong(session, await archivedBetween(session.reader, from, to));
}

function finishedAmong({ trust }: Session, records: readonly Signed[]): Finished[] {
  const manifests = records.map((record) => {
    const signed = signedManifest(record, codeApprovals(record, trust.root), () => trust.current);
    return signed && { ...signed, record };
  });
  return oldestFirst(manifests) as Finished[];
}

async function finishedIn(session: Session, folders: string[]): Promise<Finished[]> {
  const { reader, view } = session;
  const records = await Promise.all(folders.map((folder) => reader.journal(view, folder)));
  return finishedAmong(
    session,
    records.filter((record) => record !== undefined),
  );
}

/** By default, this branch's newest. One that is named may be on any local branch. */
export async function findFinished(
  session: Session,
  target: Target,
  name: string | undefined,
): Promise<Found | undefined> {
  const { repo, head } = session;
  const branch = await repo.branch();
  const fits = ({ record }: Finished) => name === undefined || isNamed(record, name);
  const here = (finished: Finished | undefined) => finished && { finished, tip: head, branch };
  const elsewhere = async () =>
    name === undefined
      ? undefined
      : (await finishedOnBranches(session, target)).findLast(({ finished }) => fits(finished));

  if (branch !== target.name) {
    const fitting = (await finishedBetween(session, target.onto, head)).filter(fits);
    return here(fitting.findLast((one) => one.name) ?? fitting.at(-1)) ?? elsewhere();
  }
  if (name === undefined) return here(await lastFinished(session, target));
  // An earlier change on the target may have had the same name.
  const namesakes = await finishedIn(session, await archivedFolders(session, name));
  return (await elsewhere()) ?? here(namesakes.at(-1));
}

/** The newest on the target itself that has not been pushed. */
async function lastFinished(session: Session, { remote }: Target): Promise<Finished | undefined> {
  const { repo, reader, head } = session;
  const stretch = { since: remote, most: MOST_ARCHIVING_COMMITS };
  for (const commit of await commitsTouching(repo, head, ARCHIVE, stretch)) {
    const [parent, merged] = await Promise.all(
      [`${commit}^1`, `${commit}^2`].map((one) => reader.objects.commitId(one)),
    );
    if (merged) continue;
    const folders = archiveFoldersIn(await spanDeltas(reader, parent, commit));
    const finished = (await finishedIn(session, folders)).at(-1);
    if (finished) return finished;
  }
  return undefined;
}

/** What the local branches have finished and the target lacks. The last is the newest, on the branch with least else. */
async function finishedOnBranches(session: Session, { onto }: Target): Promise<Found[]> {
  const branches: Found[][] = [];
  for (const { ref, tip } of await listBranches(session.repo)) {
    const all = await finishedBetween(session, onto, tip);
    branches.push(all.map((finished) => ({ finished, tip, branch: branchName(ref) })));
  }
  return branches
    .sort((a, b) => b.length - a.length)
    .flat()
    .sort((a, b) => a.finished.signedAt.localeCompare(b.finished.signedAt));
}

const refused = "nothing to land";

async function ifPolicyWaits(session: Session, target: Target) {
  // A guarded branch's policy only follows the target's.
  if (session.branch) return undefined;
  const { repo, reader, head, trust } = session;
  const branch = await repo.branch();
  const landed = (await reader.view(target.onto)).trust;
  if (branch === target.name || landed?.policies[trust.current.id]) return undefined;
  const message = `${target.name} lacks this branch's policy edit, which lands as it is.`;
  return impossible(refused, message, {
    actor: "human",
    repair: `Open a pull request or, on ${target.name}, run`,
    command: git("merge", branch ?? head),
  });
}

/** Says what there is instead. */
export async function nothingToLand(
  session: Session,
  target: Target,
  name: string | undefined,
): Promise<Refusal> {
  const { reader, view, trust } = session;
  const open = (await reader.openChanges(view, trust)).find(
    (change) => name === undefined || isNamed(change, name),
  );
  if (open) {
    const command = skill("next", "--change", open.state.name);
    return impossible(refused, `${open.state.name} is not finished.`, { actor: "agent", command });
  }

  const status = { actor: "human", command: skill("status") } as const;
  if (name !== undefined) {
    const folders = await archivedFolders(session, name);
    if (folders.length === 0) throw new UsageError(`No change is named "${name}".`);
    if (folders.some((folder) => isUnder(folder, POLICY_RECORDS)))
      return (
        (await ifPolicyWaits(session, target)) ??
        impossible(refused, `${name} is a policy edit, which needs no landing here.`, status)
      );
    const hasLanded = (await finishedIn(session, folders)).length > 0;
    const fate = hasLanded ? `is on ${target.name} already` : "was abandoned";
    return impossible(refused, `${name} ${fate}.`, status);
  }

  const forPolicy = await ifPolicyWaits(session, target);
  if (forPolicy) return forPolicy;
  const message = `${target.name} has all that is finished here.`;
  const other = (await finishedOnBranches(session, target)).at(-1);
  if (!other) return impossible(refused, message, status);
  return impossible(refused, message, {
    actor: "human",
    repair: `To land ${nameOf(other.finished)}, which waits on ${other.branch}`,
    command: skill("land", "--change", nameOf(other.finished)),
  });
}
