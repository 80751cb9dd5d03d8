// What a stretch of history adds to the archive.

import { inBatches } from "../../git/batches.ts";
import type { Repository } from "../../git/repository.ts";
import { diffTrees, folderAt } from "../../git/trees.ts";
import { holdsOnlyRecords, strangersIn } from "../../judge/rules/record-files.ts";
import { manifestOf } from "../../workflow/approval.ts";
import type { Signed } from "../../workflow/change.ts";
import type { Delta } from "../../workflow/manifest.ts";
import { ARCHIVE, isUnder, POLICY_RECORDS, recordFolder } from "../../workflow/paths.ts";
import type { PolicyRecord, Trust } from "../../workflow/policy-chain.ts";
import { readPolicyRecord, readPolicyRecords } from "../read/policy.ts";
import type { Reader, View } from "../read/reader.ts";
import { readSigned } from "../read/record.ts";
import { readPinnedWorkflow } from "../read/workflow.ts";

const RECORDS_AT_ONCE = 100;

/** The difference between two trees, with each archived folder as one entry: nothing in there is code. */
export function spanDeltas(
  { objects }: Reader,
  from: string | undefined,
  to: string,
): Promise<Delta[]> {
  const isArchived = (folder: string) =>
    folder.startsWith(`${ARCHIVE}/`) && recordFolder(folder) !== undefined;
  return diffTrees(objects, from, to, isArchived);
}

export function archiveFoldersIn(deltas: readonly Delta[]): string[] {
  return [
    ...new Set(deltas.flatMap(({ path }) => (isUnder(path, ARCHIVE) && recordFolder(path)) || [])),
  ];
}

/** The archived folders among these deltas that `to` has and `from` has not. */
export function readArrivals(
  reader: Reader,
  deltas: readonly Delta[],
  from: string | undefined,
  to: string,
): Promise<(Signed | PolicyRecord)[]> {
  return readUnless(reader, archiveFoldersIn(deltas), to, async (folder) => {
    return (await reader.folderTree(await reader.view(from), folder)) !== undefined;
  });
}

async function readUnless(
  reader: Reader,
  folders: readonly string[],
  commit: string,
  isKnown: (folder: string) => Promise<boolean>,
): Promise<(Signed | PolicyRecord)[]> {
  const readIfNew = async (folder: string) => {
    const [tree, known] = await Promise.all([
      reader.view(commit).then((view) => reader.folderTree(view, folder)),
      isKnown(folder),
    ]);
    if (!tree || known) return undefined;
    return (isUnder(folder, POLICY_RECORDS) ? readPolicyRecord : readSigned)(reader, folder, tree);
  };
  const records = await inBatches(folders, RECORDS_AT_ONCE, (batch) =>
    Promise.all(batch.map(readIfNew)),
  );
  return records.filter((record) => record !== undefined);
}

/** The archived folders that differ between two commits, each as one entry. */
export async function archiveDeltas(
  reader: Reader,
  from: string | undefined,
  to: string,
): Promise<Delta[]> {
  const [before, after] = await Promise.all(
    [from, to].map((commit) => folderAt(reader.objects, commit, ARCHIVE)),
  );
  const changed = await diffTrees(
    reader.objects,
    before,
    after,
    (folder) => recordFolder(`${ARCHIVE}/${folder}`) !== undefined,
  );
  return changed.map((delta) => ({ ...delta, path: `${ARCHIVE}/${delta.path}` }));
}

export async function isOpenAt(reader: Reader, commit: string, id: string): Promise<boolean> {
  const journals = await reader.openJournals(await reader.view(commit));
  return journals.some((open) => open.id === id);
}

/** Whether a commit has this change, open or archived. One that has not is none of its work. */
export async function holdsChange(reader: Reader, commit: string, id: string): Promise<boolean> {
  if (await isOpenAt(reader, commit, id)) return true;
  return reader.hasArchived(await reader.view(commit), id);
}

/** What a record's statements list, whoever signed them. */
export function claimedEdits({ approvals }: Signed): Delta[] {
  const grants = approvals.flatMap(({ statement }) => statement?.gates ?? []);
  return grants.flatMap((grant) => manifestOf(grant) ?? []);
}

/** The finished changes and vouches that one commit has archived and another has not. */
export async function archivedBetween(
  reader: Reader,
  from: string | undefined,
  to: string,
): Promise<Signed[]> {
  const deltas = await archiveDeltas(reader, from, to);
  const folders = archiveFoldersIn(deltas).filter((folder) => !isUnder(folder, POLICY_RECORDS));
  // An agent may choose `from`, and keep a folder's place there. It cannot put in a signature that is yet to be made.
  return readUnless(reader, folders, to, async (folder) => {
    const approvalsAt = async (commit: string | undefined) =>
      reader.folderTree(await reader.view(commit), `${folder}/approvals`);
    if (!(await reader.folderTree(await reader.view(from), folder))) return false;
    return (await approvalsAt(from)) === (await approvalsAt(to));
  });
}

export async function keptApprovals(
  reader: Reader,
  commit: string | undefined,
): Promise<Set<string>> {
  const view = await reader.view(commit);
  const { policies = {}, forks = [] } = view.trust ?? {};
  const records = await readPolicyRecords(reader, await reader.folderTree(view, POLICY_RECORDS));
  const inForce = records.filter(({ id }) => Object.hasOwn(policies, id) && !forks.includes(id));
  return new Set(inForce.flatMap(({ grant }) => grant?.keeps ?? []));
}

/** The files in a change's folder that may not land. Few folders have any, so few are read whole. */
export async function readStrangers(
  reader: Reader,
  view: View,
  record: Signed,
  trust: Trust,
  past: boolean,
): Promise<Delta[]> {
  const pinned = record.state && (await readPinnedWorkflow(reader, record.state.workflow_blob));
  if (holdsOnlyRecords(record, pinned?.value, trust)) return [];
  const whole = (await reader.record(view, record.folder, trust)) ?? record;
  // A removed or expired key can sign any gate on an old fork.
  return strangersIn(whole, trust, arrivalTime({ past }));
}

/** In seconds since 1970. A repository does not record when its past landings happened. */
export const arrivalTime = ({ past }: { past: boolean }) => (past ? undefined : Date.now() / 1000);

/** The commit, among a commit's ancestors, whose content the root takes as it stands. */
export async function acceptedByRoot(
  repo: Repository,
  trust: Trust,
  head: string,
): Promise<string | undefined> {
  for (const commit of trust.rootGrant.baseline ?? [])
    if (await repo.isAncestor(commit, head)) return commit;
  return undefined;
}
