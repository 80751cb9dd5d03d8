// Whether a guarded branch may be created. That its start lies in the target's history proves little: `git merge -s ours`
// puts any commit there.

import { mergeBasesOf } from "../../git/commits.ts";
import { fileAt } from "../../git/trees.ts";
import { landedAlike, partedFromReplacement } from "../../judge/coverage/former-tip.ts";
import { branchPolicy } from "../../judge/rules/branch-policy.ts";
import {
  acceptedByRoot,
  archiveDeltas,
  archivedBetween,
  archiveFoldersIn,
  readArrivals,
  readStrangers,
  spanDeltas,
} from "../../store/history/archive.ts";
import { endOfPilot, readCoverage } from "../../store/history/span.ts";
import type { Reader, View } from "../../store/read/reader.ts";
import type { GuardedBranch, HeldTarget } from "../../workflow/branches/guarded.ts";
import { type Finding, listSome } from "../../workflow/finding.ts";
import { type Delta, pathsOf } from "../../workflow/manifest.ts";
import { isUnder, POLICY_RECORDS, recordFolder } from "../../workflow/paths.ts";
import { isGuarded, isPolicyPath, type Policy } from "../../workflow/policy.ts";
import type { LocalJudgement } from "../transaction/judge-commits.ts";
import { judgeMove } from "../transaction/judge-landing.ts";
import { audit } from "./audit.ts";
import { refusing } from "./judge-update.ts";

/** What any byte that is not UTF-8 is read as, so that several branches would share one name. */
const UNREADABLE = "\ufffd";

/** All of it must pass the audit, and what the target lacks of it arrives now. */
export async function judgeNewBranch(
  reader: Reader,
  head: string,
  branch: GuardedBranch,
): Promise<LocalJudgement> {
  if (branch.name.includes(UNREADABLE)) return refusing(hasUnreadableName(branch));
  const [fork, another] = await mergeBasesOf(reader.repo, head, branch.target.tip);
  if (another) return refusing(startsTwice(branch));
  const [own, shared] = await Promise.all([reader.view(head), reader.view(fork)]);
  if (!own.trust || !shared.trust || (await lacksBaseline(reader, head, branch.target)))
    return refusing(startsBeforeRoot(branch));

  const arriving = await judgeMove(reader, { base: fork, head, branch });
  const judgement = arriving?.findings.length ? arriving : await audit(reader, head, { branch });
  const tolerated = judgement?.reported ?? [];
  if (judgement?.findings.length) return { findings: judgement.findings, tolerated };

  const differing = await spanDeltas(reader, branch.target.tip, head);
  const written = differing.filter((delta) => delta.new !== null);
  const findings = [
    ...(await faultsOfStart(reader, fork ?? head, shared.trust.current, branch)),
    ...protectedSince(written, own.trust.current, branch),
    ...(await attachmentsWithoutAuthority(reader, own, written, branch)),
  ];
  return { findings, tolerated };
}

async function faultsOfStart(
  reader: Reader,
  fork: string,
  policy: Policy,
  branch: GuardedBranch,
): Promise<Finding[]> {
  const unlanded = await approvalNeverLanded(reader, fork, branch.target);
  if (unlanded) return [startsBesideTarget(branch, `an approval of ${unlanded} that never landed`)];
  const parted = await approvalParted(reader, fork, branch.target);
  if (parted)
    return [startsBesideTarget(branch, `only one of ${parted} and the approval that replaced it`)];
  const paths = await pathsNeverLanded(reader, fork, policy, branch.target);
  return paths.length > 0
    ? [startsBesideTarget(branch, `a version of ${listSome(paths)} that never landed`)]
    : [];
}

/** The target keeps each approval that lands. So a commit with any other was never its tip, and only the audit would weigh that. */
async function approvalNeverLanded(
  reader: Reader,
  fork: string,
  { tip, trust }: HeldTarget,
): Promise<string | undefined> {
  const [then, now] = await Promise.all([reader.view(fork), reader.view(tip)]);
  for (const folder of archiveFoldersIn(await archiveDeltas(reader, tip, fork))) {
    if (!(await reader.folderTree(then, folder))) continue;
    const [record, copy] = await Promise.all(
      [then, now].map((view) => reader.journal(view, folder)),
    );
    if (!landedAlike(copy, record, trust.root)) return (record ?? copy)?.id;
  }
  return undefined;
}

async function approvalParted(reader: Reader, fork: string, { tip, trust }: HeldTarget) {
  const later = await readArrivals(reader, await archiveDeltas(reader, fork, tip), fork, tip);
  if (later.length === 0) return undefined;
  return partedFromReplacement(await archivedBetween(reader, undefined, tip), later, trust.root);
}

/**
 * Signed edits lead from each former tip to the present one. These are the paths where none do, so the target never had
 * what this commit has there. A pilot that ended since has left no such trail.
 */
async function pathsNeverLanded(
  reader: Reader,
  fork: string,
  policy: Policy,
  { tip, trust }: HeldTarget,
): Promise<string[]> {
  const pilot = await endOfPilot(reader, trust, tip);
  if (pilot && !(await reader.repo.isAncestor(pilot.commit, fork))) return [];
  const span = { start: fork, head: tip, root: trust.root, policy, past: true, isTrail: true };
  const coverage = await readCoverage(reader, span);
  return coverage.policy.settings.outside_changes === "report" ? [] : pathsOf(coverage.uncovered);
}

/** The audit weighs a preview's signer by the policy that they named. */
async function attachmentsWithoutAuthority(
  reader: Reader,
  view: View,
  written: Delta[],
  { name, target }: GuardedBranch,
): Promise<Finding[]> {
  const folders = new Set(written.flatMap(({ path }) => recordFolder(path) ?? []));
  const paths: string[] = [];
  for (const folder of folders) {
    const record = !isUnder(folder, POLICY_RECORDS) && (await reader.journal(view, folder));
    const strangers = record ? await readStrangers(reader, view, record, target.trust, false) : [];
    for (const { path, new: entry } of strangers)
      if (entry !== (await fileAt(reader.objects, target.tip, path))) paths.push(path);
  }
  if (paths.length === 0) return [];
  return [
    {
      rule: "code-covered",
      message: `${name} is guarded, and nobody who has authority now signed ${listSome(paths)}.`,
      paths,
      next: { actor: "agent", repair: `Start ${name} from a newer commit` },
    },
  ];
}

/** The audit of such a branch would start from nothing, and miss the loss of every file that the root accepted. */
async function lacksBaseline({ repo }: Reader, head: string, { tip, trust }: HeldTarget) {
  if (await acceptedByRoot(repo, trust, head)) return false;
  return (await acceptedByRoot(repo, trust, tip)) !== undefined;
}

/** The audit passes over what any policy left open, even if the target has since protected that. */
function protectedSince(written: Delta[], own: Policy, branch: GuardedBranch): Finding[] {
  const { current, policies } = branch.target.trust;
  if (own.id === current.id) return [];
  const wasOpen = (path: string) =>
    Object.values(policies).some(
      ({ settings }) => !isGuarded(settings, path) && !isPolicyPath(settings, path),
    );
  const deltas = written.filter(({ path }) => wasOpen(path));
  const repair = `Start ${branch.name} from a newer commit, or commit that file there as ${current.settings.target} has it`;
  return branchPolicy({ branch, own, foreignRecords: [], deltas }).map((finding) => ({
    ...finding,
    next: { actor: "agent", repair },
  }));
}

export const leaveOut = (name: string) => `add "!${name}" to branches in the policy`;

function hasUnreadableName({ name }: GuardedBranch): Finding {
  return {
    rule: "ref-unambiguous",
    message: `${name} would be guarded, and its name could be taken for another that is not UTF-8.`,
    next: { actor: "agent", repair: "Give it another name" },
  };
}

function startsBeforeRoot({ name, target }: GuardedBranch): Finding {
  return {
    rule: "root-pinned",
    message: `${name} is guarded, and does not start from a commit of ${target.trust.current.settings.target} that holds the root and what came before it.`,
    next: { actor: "human", repair: `Start it from such a commit, or ${leaveOut(name)}` },
  };
}

/** The checks of a start would see one of them, and the audit both. */
function startsTwice({ name, target }: GuardedBranch): Finding {
  const { target: home } = target.trust.current.settings;
  return {
    rule: "records-kept",
    message: `${name} is guarded, and starts from more than one commit of ${home}.`,
    next: { actor: "agent", repair: `Start it from one, and push the merge afterwards` },
  };
}

function startsBesideTarget({ name, target }: GuardedBranch, what: string): Finding {
  const { target: home } = target.trust.current.settings;
  return {
    rule: "records-kept",
    message: `${name} is guarded, and starts from a commit with ${what} on ${home}.`,
    next: { actor: "agent", repair: `Start it from a newer commit of ${home}` },
  };
}
