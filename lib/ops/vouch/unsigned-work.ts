import { diffTrees } from "../../git/trees.ts";
import { isAboutCode, settleVerdicts } from "../../judge/commit.ts";
import { flawedIn } from "../../judge/coverage/gaps.ts";
import { readHandEdits } from "../../store/clone/hand-edits.ts";
import { readVerdicts } from "../../store/history/commit-facts.ts";
import { readCoverage, spanFromRoot, spanHistory } from "../../store/history/span.ts";
import { unlandedSpan } from "../../store/history/target.ts";
import type { Unlanded } from "../../store/history/unlanded.ts";
import type { Reader, View } from "../../store/read/reader.ts";
import type { SignedCode, VouchGrant } from "../../workflow/approval.ts";
import type { Signed } from "../../workflow/change.ts";
import { type Delta, pathsOf } from "../../workflow/manifest.ts";
import { ownership } from "../../workflow/ownership.ts";
import { ARCHIVE, archiveFolder, isUnder, recordFolder } from "../../workflow/paths.ts";
import { audit } from "../guard/audit.ts";
import type { Session } from "../transaction/session.ts";
import type { ToSign } from "../work/signed-code.ts";
import { signedCode } from "../work/signed-code.ts";

export interface UnsignedWork extends SignedCode, Pick<VouchGrant, "excuses"> {
  policyFaults: boolean;
}

/** What a bot may cover: only what the target lacks. */
export async function freshWork(session: Session, unlanded: Unlanded): Promise<UnsignedWork> {
  const parts = [{ manifest: unlanded.uncovered, gaps: unlanded }];
  return { ...(await signedCode(session, parts, unlanded.start)), policyFaults: false };
}

/** What a vouch would cover: all that the target lacks and no open change owns, and all that it has taken in unsigned. */
export async function unsignedWork(
  session: Session,
  unlanded: Unlanded,
  staged: ReadonlySet<string>,
): Promise<UnsignedWork> {
  const { repo, reader, head, trust } = session;
  const { start } = unlanded;
  const isOurs = await ownedByPerson(session, unlanded, staged);
  const parts: ToSign[] = [{ manifest: unlanded.uncovered.filter(isOurs), gaps: unlanded }];

  const discounted = flawedIn(unlanded);
  const isShallow = repo.shallowCommits().size > 0;
  const whole = isShallow
    ? await unlandedSpan(reader, head, trust)
    : await spanFromRoot(reader, trust, head, session.branch);
  const hasPast = start !== undefined && start !== whole.start;
  const isPastSound = hasPast && !isShallow && (await passesAudit(session, start));
  const history = await spanHistory(reader, isPastSound ? { ...whole, target: start } : whole);
  if (hasPast && !isPastSound) {
    const gaps = await readCoverage(reader, { ...whole, head: start });
    discounted.push(...flawedIn(gaps));
    parts.unshift({ manifest: gaps.uncovered.filter(isOurs), gaps, landed: true });
  }
  const code = await signedCode(session, parts, start);

  const findings = settleVerdicts(await readVerdicts(reader, history), { discounted });
  // What a commit did to code matters no more once the code is covered.
  const excuses = findings
    .filter((finding) => finding.rule !== "policy-approved" && !isAboutCode(finding))
    .flatMap(({ rule, path = "", paths = [path], commit = head }) =>
      paths.map((one) => ({ rule, path: one, commit })),
    );
  const policyFaults = findings.some(({ rule }) => rule === "policy-approved");
  return { ...code, excuses: excuses.length > 0 ? excuses : undefined, policyFaults };
}

/** Then nothing that has landed needs a signature. The audit reads a long history in stretches, and once for both drafts. */
async function passesAudit({ reader, branch }: Session, commit: string): Promise<boolean> {
  if (branch) return false;
  return reader.memo.forGood(`audited-${commit}-${reader.pin}`, async () => {
    const judgement = await audit(reader, commit);
    return judgement !== undefined && judgement.findings.length + judgement.reported.length === 0;
  });
}

/** An open change's code is for its result to sign, unless it is staged now or was last edited by hand. */
async function ownedByPerson(
  session: Session,
  unlanded: Unlanded,
  staged: ReadonlySet<string>,
): Promise<(edit: Delta) => boolean> {
  const { reader, view, trust } = session;
  const ended = (await reopenedByRevert(session, unlanded)).map(({ id }) => id);
  const open = (await reader.openChanges(view, trust)).filter(({ id }) => !ended.includes(id));
  const ownerOf = ownership(open, trust);
  const handEdits = open.flatMap(({ id }) => readHandEdits(reader.repo, id));
  const byHand = new Map(handEdits.map((edit) => [edit.path, edit.new]));
  return (edit) => staged.has(edit.path) || byHand.get(edit.path) === edit.new || !ownerOf(edit);
}

/** The changes that are open here, though they had ended where this branch left the target. */
async function reopenedByRevert({ reader, view }: Session, { start }: Unlanded): Promise<Signed[]> {
  const [open, landed] = await Promise.all([reader.openJournals(view), reader.view(start)]);
  return endedIn(reader, landed, open);
}

async function endedIn(reader: Reader, view: View, open: Signed[]): Promise<Signed[]> {
  const archived = await Promise.all(open.map(({ id }) => reader.hasArchived(view, id)));
  return open.filter((_, at) => archived[at]);
}

/** git revert also stages the removal of a change's archive, which must stay, and may stage its open folder again. */
export async function revertedRecords(
  { reader, view }: Session,
  indexTree: string,
  staged: readonly Delta[],
): Promise<string[]> {
  const removals = staged.filter((delta) => isUnder(delta.path, ARCHIVE) && !delta.new);
  if (removals.length === 0) return [];
  const open = await reader.openJournals(await reader.view(indexTree));
  const reopened = (await endedIn(reader, view, open)).map(({ folder }) => folder);
  const returned = staged.filter(({ path }) => reopened.includes(recordFolder(path) ?? ""));
  return pathsOf([...removals, ...returned]);
}

/** What puts back, as the target has them, the archived folders that a revert removed or a formatter rewrote. */
export async function archiveRepairs(
  session: Session,
  unlanded: Unlanded,
  { excuses = [] }: VouchGrant,
): Promise<Delta[]> {
  const { reader, head } = session;
  const { start } = unlanded;
  const harmed = excuses.filter(({ rule }) => rule === "records-kept").map(({ path }) => path);
  const landed = await reader.view(start);
  const folders: string[] = [];
  for (const folder of new Set(harmed))
    if (isUnder(folder, ARCHIVE) && (await reader.folderTree(landed, folder))) folders.push(folder);
  if (folders.length === 0) return [];
  for (const { id, folder } of await reopenedByRevert(session, unlanded))
    if (folders.includes(archiveFolder(id))) folders.push(folder);
  const deltas = await diffTrees(reader.objects, head, start);
  return deltas.filter(({ path }) => folders.includes(recordFolder(path) ?? ""));
}
