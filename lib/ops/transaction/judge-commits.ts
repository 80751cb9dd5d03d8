import type { Revision } from "../../git/history.ts";
import { ancestryOf } from "../../git/lineage/ancestry.ts";
import { fileAt } from "../../git/trees.ts";
import { isAboutCode, settleVerdicts, stillStanding, type Verdict } from "../../judge/commit.ts";
import { oneWriter } from "../../judge/rules/one-writer.ts";
import { leftover } from "../../judge/rules/records-kept.ts";
import { viewWithLaterPolicies } from "../../store/history/branches/later-policies.ts";
import { readVerdicts } from "../../store/history/commit-facts.ts";
import { readUnlanded, unlandedAfter } from "../../store/history/unlanded.ts";
import type { Reader, View } from "../../store/read/reader.ts";
import { isChange } from "../../workflow/change.ts";
import { lastValid } from "../../workflow/evidence.ts";
import type { Finding } from "../../workflow/finding.ts";
import { baselineOf } from "../../workflow/journal.ts";
import { type Entry, pathsOf } from "../../workflow/manifest.ts";
import { hasWritten } from "../../workflow/ownership.ts";
import { CHANGES, isUnder, KIT, recordFolder } from "../../workflow/paths.ts";
import type { Trust } from "../../workflow/policy-chain.ts";
import { areEditsAtGate } from "./gate-edits.ts";
import { isManual } from "./session.ts";

/** What agents' shells set. Any command can unset them, so they only ever make a local verdict stricter. */
const AGENT_MARKERS = [
  "CLAUDECODE",
  "CODEX_THREAD_ID",
  "GEMINI_CLI",
  "OPENCODE",
  "AI_AGENT",
  "AGENT",
  "CURSOR_AGENT",
  "COPILOT_CLI",
];

export const underAgent = () => AGENT_MARKERS.some((name) => process.env[name]);

export interface LocalJudgement {
  findings: Finding[];
  /** Code outside any change, which this clone or the policy lets pass until it lands. */
  tolerated: Finding[];
}

/** The commit judge, for commits being made in this clone. They come parents first. */
export async function judgeLocalCommits(
  reader: Reader,
  revisions: Revision[],
  replaying = false,
  byHand = false,
): Promise<LocalJudgement> {
  const verdicts = await readVerdicts(reader, revisions);
  let findings = settleVerdicts(verdicts, { replaying });
  const parent = revisions[0]?.parents[0];
  const view = await (findings.length > 0
    ? viewWithLaterPolicies(reader, parent)
    : reader.view(parent));
  const { trust } = view;
  if (!parent || !trust) return { findings, tolerated: [] };

  const isFree =
    trust.current.settings.outside_changes === "report"
      ? !underAgent() || view.changes.size === 0
      : isManual(reader.repo) && !underAgent();
  const lenient = isFree || (await areEditsAtGate(reader, view, verdicts, byHand));
  if (!lenient && findings.some(isAboutCode)) {
    findings = settleVerdicts(verdicts, {
      replaying,
      baselines: await readBaselines(reader, parent, view, trust, verdicts),
    });
  }
  if (!lenient) findings = await unlessSignedSince(reader, findings, revisions, verdicts, trust);
  findings.push(...(await rivalWriters(reader, revisions)));
  findings.push(...(await leftoversWritten(reader, revisions)));
  return lenient
    ? {
        findings: findings.filter((one) => !isAboutCode(one)),
        tolerated: findings.filter(isAboutCode),
      }
    : { findings, tolerated: [] };
}

/**
 * A squash or a rebase brings code and its approval together, perhaps under a name that the target has since given it.
 * A later commit may edit that file again, so each commit with an approval is asked, and not only the last.
 */
async function unlessSignedSince(
  reader: Reader,
  findings: Finding[],
  revisions: Revision[],
  verdicts: Verdict[],
  trust: Trust,
): Promise<Finding[]> {
  if (!findings.some(isAboutCode)) return findings;
  const signing = new Set(
    verdicts.flatMap((one) => (one.approvals.length > 0 ? [one.commit] : [])),
  );
  if (signing.size === 0) return findings;
  let standing = stillStanding(
    findings,
    await unlandedAfter(reader, revisions.at(-1) as Revision, trust),
  );

  const graph = new Map(revisions.map(({ id, parents }) => [id, parents]));
  for (const revision of revisions.slice(0, -1).filter(({ id }) => signing.has(id))) {
    if (!standing.some(isAboutCode)) break;
    const ancestry = new Set<string | undefined>(ancestryOf(revision.id, graph));
    const earlier = standing.filter((one) => isAboutCode(one) && ancestry.has(one.commit));
    if (earlier.length === 0) continue;
    const uncovered = stillStanding(earlier, await unlandedAfter(reader, revision, trust));
    standing = standing.filter((one) => !earlier.includes(one) || uncovered.includes(one));
  }
  return standing;
}

/** What each refused path may always go back to: its last covered content, a change's baseline, or its last valid version. */
async function readBaselines(
  reader: Reader,
  parent: string,
  view: View,
  trust: Trust,
  verdicts: Verdict[],
): Promise<Map<string, Entry[]>> {
  const [{ uncovered }, records] = await Promise.all([
    readUnlanded(reader, parent, trust),
    reader.openRecords(view, trust),
  ]);
  const refused = new Set(verdicts.flatMap(({ unlawfulCode }) => pathsOf(unlawfulCode)));
  const baselines = new Map(
    uncovered.filter(({ path }) => refused.has(path)).map(({ path, old }) => [path, [old]]),
  );
  for (const change of records.filter(isChange)) {
    const baseline = await reader.objects.commitId(baselineOf(change.state) ?? parent);
    for (const [path, entries] of baseline ? baselines : [])
      entries.push(await fileAt(reader.objects, baseline, path));
    for (const { path, new: entry } of lastValid(change)?.manifest ?? [])
      baselines.set(path, [...(baselines.get(path) ?? []), entry]);
  }
  return baselines;
}

/** The one-writer rule looks at the tip, where it can be mended, and only once code has changed. */
async function rivalWriters(reader: Reader, revisions: Revision[]): Promise<Finding[]> {
  const tip = revisions.at(-1) as Revision;
  const writesCode = revisions.some(({ diffs }) =>
    diffs[0]?.some(({ path }) => !isUnder(path, KIT)),
  );
  const view = writesCode ? await reader.view(tip.id) : undefined;
  if (!view?.trust || view.changes.size < 2) return [];

  const { trust } = view;
  const open = await reader.openChanges(view, trust);
  if (open.filter(hasWritten).length < 2) return [];
  const { uncovered } = await unlandedAfter(reader, tip, trust);
  return oneWriter({ open, trust, edits: uncovered });
}

/** This looks at the tip too. Only a clone refuses a leftover, since a published history may hold one. */
async function leftoversWritten(reader: Reader, revisions: Revision[]): Promise<Finding[]> {
  const deltas = revisions.flatMap(({ diffs }) => diffs[0] ?? []);
  const written = pathsOf(deltas.filter((delta) => delta.new && isUnder(delta.path, CHANGES)));
  if (written.length === 0) return [];
  const view = await reader.view(revisions.at(-1)?.id);
  const findings: Finding[] = [];
  for (const folder of new Set(written.flatMap((path) => recordFolder(path) ?? []))) {
    const record = await reader.journal(view, folder);
    if (record && (await reader.isLeftover(view, record))) findings.push(leftover(record));
  }
  return findings;
}
