import type { Revision } from "../../git/history.ts";
import { fileAt } from "../../git/trees.ts";
import { isAboutCode, settleVerdicts, type Verdict } from "../../judge/commit.ts";
import { permissionToWrite } from "../../judge/rules/code-in-stage.ts";
import { oneWriter } from "../../judge/rules/one-writer.ts";
import { readVerdicts } from "../../store/history/commit-facts.ts";
import { readUnlanded } from "../../store/history/unlanded.ts";
import type { Reader, View } from "../../store/read/reader.ts";
import { isChange } from "../../workflow/change.ts";
import { lastValid } from "../../workflow/evidence.ts";
import type { Finding } from "../../workflow/finding.ts";
import { baselineOf } from "../../workflow/journal.ts";
import { type Entry, pathsOf } from "../../workflow/manifest.ts";
import { isGuarded } from "../../workflow/policy.ts";
import type { Trust } from "../../workflow/policy-chain.ts";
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
): Promise<LocalJudgement> {
  const verdicts = await readVerdicts(reader, revisions);
  let findings = settleVerdicts(verdicts, { replaying });
  const parent = revisions[0]?.parents[0];
  const view = await reader.view(parent);
  const { trust } = view;
  if (!parent || !trust) return { findings, tolerated: [] };

  const lenient =
    trust.current.settings.outside_changes === "report"
      ? !underAgent() || view.changes.size === 0
      : isManual(reader.repo) && !underAgent();
  if (!lenient && findings.some(isAboutCode)) {
    findings = settleVerdicts(verdicts, {
      replaying,
      baselines: await readBaselines(reader, parent, view, trust, verdicts),
    });
  }
  if (view.changes.size > 1 && revisions.length === 1)
    findings.push(...(await rivalWriters(reader, parent, view, trust, verdicts)));
  return lenient
    ? {
        findings: findings.filter((one) => !isAboutCode(one)),
        tolerated: findings.filter(isAboutCode),
      }
    : { findings, tolerated: [] };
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

async function rivalWriters(
  reader: Reader,
  parent: string,
  view: View,
  trust: Trust,
  verdicts: Verdict[],
): Promise<Finding[]> {
  const deltas = verdicts
    .flatMap((verdict) => verdict.deltas)
    .filter(({ path }) => isGuarded(trust.current.settings, path));
  if (deltas.length === 0 || verdicts.some(({ approvals }) => approvals.length > 0)) return [];
  const permission = permissionToWrite({
    open: (await reader.openRecords(view, trust)).filter(isChange),
    touched: [],
    trust,
  });
  if (permission.writers.length < 2) return [];
  const unapproved = new Map(
    (await readUnlanded(reader, parent, trust)).uncovered.map(({ path, old }) => [path, old]),
  );
  for (const { path, old, new: entry } of deltas) {
    if (unapproved.get(path) === entry) unapproved.delete(path);
    else unapproved.set(path, old);
  }
  return oneWriter(permission, [...unapproved.keys()]);
}
