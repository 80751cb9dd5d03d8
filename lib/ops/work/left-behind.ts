// Abandoning a change ends what held its code to account. If the code lives on, a person must hear of it.

import { readHistory } from "../../git/history.ts";
import { archiveFoldersIn, spanDeltas } from "../../store/history/archive.ts";
import { readSigned } from "../../store/read/record.ts";
import { type ChangeGrant, grantFor, isResult, scopeIn } from "../../workflow/approval.ts";
import { type CheckDetails, checkDetails, describeCheck } from "../../workflow/artifacts.ts";
import { type Change, isChange } from "../../workflow/change.ts";
import { ABANDONED, RESULT } from "../../workflow/definition.ts";
import { tasksOf } from "../../workflow/evidence.ts";
import { lastApproval, rejection } from "../../workflow/gates.ts";
import { matcher } from "../../workflow/globs.ts";
import { baselineOf, recordedStage, type State } from "../../workflow/journal.ts";
import { type Delta, type Manifest, pathsOf } from "../../workflow/manifest.ts";
import { openFolder } from "../../workflow/paths.ts";
import { checkKey, scopeOf } from "../../workflow/scope.ts";
import type { Session } from "../transaction/session.ts";
import { unresolvedBlockers } from "./earlier-versions.ts";

/** What a change must satisfy besides the policy, and another change with its code need not. */
export interface Obligations {
  /** The scope that a person approved. */
  scope: string[];
  /** The checks that a person approved, and any others that failed when they last ran. */
  checks: (CheckDetails & { failed: boolean })[];
  blockers: string[];
  /** Why a person turned its result down. */
  rejection?: string;
}

export interface LeftBehind extends Obligations {
  change: Change;
  /** Whether another change has been finished since. */
  followedByResult: boolean;
}

export async function obligationsOf(
  session: Session,
  change: Change,
  since: string | undefined,
): Promise<Obligations> {
  const grants = planGrants(change);
  const approved = grants.flatMap(({ checks = [] }) => checks.map(checkDetails));
  const runs = change.evidence.flatMap((evidence) => evidence.runs);
  // An abandoned change has no present code for `weighEvidence` to prefer.
  const lastRuns = new Map(runs.map((run) => [checkKey(run), run]));
  const checks = new Map(approved.map((check) => [checkKey(check), { ...check, failed: false }]));
  for (const [key, { run, cwd, exit_code }] of lastRuns) {
    if (exit_code !== 0) checks.set(key, { run, cwd, failed: true });
  }
  // The policy's checks hold every change.
  for (const check of session.trust.current.settings.checks)
    checks.delete(checkKey(checkDetails(check)));
  return {
    scope: grants.flatMap((grant) => scopeIn(grant) ?? []),
    checks: [...checks.values()],
    blockers: await unresolvedBlockers(session, change, since),
    rejection: rejection(change, RESULT, session.trust),
  };
}

/** What a person last signed at each gate but the result. An agent can void an approval, so a void one counts too. */
function planGrants(change: Change): ChangeGrant[] {
  return Object.keys(change.gates).flatMap((gate) => {
    const approval = lastApproval(change, gate);
    const grant = approval && grantFor(approval, gate);
    return grant && !isResult(grant) ? [grant] : [];
  });
}

/** A line for each obligation but the scope, less the checks that are run anyway. */
export function describeObligations(
  { checks, blockers, rejection }: Obligations,
  stillRun: CheckDetails[] = [],
): string[] {
  const kept = new Set(stillRun.map(checkKey));
  const dropped = checks.filter((check) => !kept.has(checkKey(check)));
  return [
    ...dropped.map(
      (check) => `${check.failed ? "failed" : "approved"} check "${describeCheck(check)}"`,
    ),
    ...blockers.map((title) => `blocking finding "${title}"`),
    ...(rejection === undefined ? [] : [`rejection "${rejection}"`]),
  ];
}

/** The changes that were archived after `since`, in the order that they ended. */
async function endedChanges({ reader, view, head }: Session, since: string | undefined) {
  const ended: { folder: string; state: State }[] = [];
  for (const folder of archiveFoldersIn(await spanDeltas(reader, since, head))) {
    const tree = await reader.folderTree(view, folder);
    const state = tree && (await readSigned(reader, folder, tree)).state;
    if (state) ended.push({ folder, state });
  }
  return ended.sort((a, b) => endOf(a.state) - endOf(b.state));
}

const endOf = ({ journal }: State) => Date.parse(journal.at(-1)?.at ?? "");

/** The changes that were abandoned after `since`, once they could write, with obligations unmet. */
export async function leftBehind(
  session: Session,
  since: string | undefined,
): Promise<LeftBehind[]> {
  const { reader, view, trust } = session;
  const found: LeftBehind[] = [];
  let followedByResult = false;
  for (const { folder, state } of (await endedChanges(session, since)).reverse()) {
    if (recordedStage(state) !== ABANDONED) {
      followedByResult = true;
      continue;
    }
    const change = baselineOf(state) && (await reader.record(view, folder, trust));
    if (!change || !isChange(change)) continue;
    const obligations = await obligationsOf(session, change, since);
    if (describeObligations(obligations).length === 0) continue;
    found.push({ ...obligations, change, followedByResult });
  }
  return found;
}

/** The paths of a manifest that an abandoned change wrote, or planned to, or whose content it wrote elsewhere. */
export async function pathsTakenOver(
  session: Session,
  abandoned: Change,
  manifest: Manifest,
  since: string | undefined,
): Promise<string[]> {
  // A squash leaves only the evidence and the plan to tell.
  const written = [
    ...(await editsWhileOpen(session, abandoned, since)),
    ...abandoned.evidence.flatMap((evidence) => evidence.manifest),
  ];
  const paths = new Set(pathsOf(written));
  const contents = new Set(written.flatMap((delta) => delta.new ?? []));
  const wasPlanned = matcher(tasksOf(abandoned).flatMap(({ files = [] }) => files));
  const isTakenOver = (delta: Delta) =>
    paths.has(delta.path) || wasPlanned(delta.path) || contents.has(delta.new ?? "");
  return pathsOf(manifest.filter(isTakenOver));
}

async function editsWhileOpen(
  { repo, reader, trust, head }: Session,
  change: Change,
  since: string | undefined,
): Promise<Delta[]> {
  const folder = openFolder(change.state.name);
  const inScope = scopeOf(change, planGrants(change).map(scopeIn));
  const edits: Delta[] = [];
  for (const { parents, diffs } of await readHistory(repo, since ? [head, `^${since}`] : [head])) {
    const [parent, merged] = parents;
    if (!parent || merged) continue;
    const before = await reader.record(await reader.view(parent), folder, trust);
    if (before?.id === change.id) edits.push(...diffs.flat());
  }
  return edits.filter(({ path }) => inScope(path));
}
