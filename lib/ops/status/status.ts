import { UsageError } from "../../errors.ts";
import { describeStray, repairOfStrays } from "../../judge/coverage/stray-policies.ts";
import { uncoveredFindings } from "../../judge/rules/code-covered.ts";
import { spelled } from "../../runnable.ts";
import { spanFromRoot } from "../../store/history/span.ts";
import { targetTips } from "../../store/history/target.ts";
import { readUnlanded, unlandedIn } from "../../store/history/unlanded.ts";
import { countTicks, type Ticks } from "../../workflow/artifacts.ts";
import { artifactOfKind, artifactValue, type Change, isChange } from "../../workflow/change.ts";
import type { CommandLine } from "../../workflow/command-line.ts";
import { currentEvidence, lastValid } from "../../workflow/evidence.ts";
import {
  type EvidenceStatus,
  type TaskProgress,
  taskProgress,
} from "../../workflow/evidence-status.ts";
import { ownFiles } from "../../workflow/external/places.ts";
import { type Finding, listSome, type NextStep } from "../../workflow/finding.ts";
import { gateState, lastApproval, rejection, whyStale } from "../../workflow/gates.ts";
import { baselineOf, recordedStage } from "../../workflow/journal.ts";
import { pathsOf } from "../../workflow/manifest.ts";
import { lowerInStack } from "../../workflow/ownership.ts";
import { outdatedSources } from "../../workflow/proofs/plan-valid.ts";
import { trustNotices } from "../transaction/notices.ts";
import { oldVerifierFindings } from "../transaction/old-verifier.ts";
import { glancing, isManual, type Session } from "../transaction/session.ts";
import { activeRecords, isNamed, unreadable } from "../work/choose-change.ts";
import { editedTasks } from "../work/external/task-notes.ts";
import { nextFromOutside } from "../work/next.ts";
import { blockersHere, type TaskElsewhere } from "../work/parallel/division.ts";
import { Work } from "../work/work.ts";
import { overlapNotices } from "./overlaps.ts";

export interface GateStatus {
  gate: string;
  status: "approved" | "pending" | "stale" | "rejected";
  people: string[];
  choice?: string;
  /** Why it is stale or was rejected. */
  reason?: string;
}

export interface ChangeStatus {
  name: string;
  id: string;
  workflow: string;
  /** The effective stage. */
  stage: string;
  /** What the committed journal says, until a command records a fall-back. */
  recorded_stage: string;
  actor: NextStep["actor"];
  command: CommandLine | null;
  /** As `next` gives it. */
  summary: string;
  blockers: Finding[];
  gates: GateStatus[];
  stale: { what: string; why: string }[];
  tasks: { id: string; status: TaskProgress["status"]; evidence: EvidenceStatus }[];
  /** The boxes of its task list, where no plan gives tasks. */
  boxes?: Ticks;
  /** The tasks that are not built here, and that other worktrees have. */
  elsewhere?: TaskElsewhere[];
  /** In a task's worktree, that task, once it is known. */
  own_tasks?: string[];
  /** The paths in its manifest. */
  files: string[];
  baseline: string | null;
  last_valid: string | null;
}

export interface Status {
  branch: string | null;
  root: string;
  manual: boolean;
  changes: ChangeStatus[];
  /** Changes whose state cannot be read. */
  problems: Finding[];
  /** Code that neither an approval nor an open change accounts for. */
  uncovered: string[];
  notices: string[];
}

export function status(cwd: string, name?: string): Promise<Status> {
  return glancing(cwd, async (session) => {
    const { repo, reader, trust } = session;
    // git lists the branches while the changes are read. A failure shows with the notices.
    const overlaps = overlapNotices(session);
    overlaps.catch(() => {});
    const [records, branch] = await Promise.all([activeRecords(session), repo.branch()]);
    if (name !== undefined && !records.some((record) => isNamed(record, name)))
      throw new UsageError(`No open change is named "${name}".`);
    const all = await Promise.all(
      records.filter(isChange).map((change) => changeStatus(session, change)),
    );
    const below = name === undefined ? lowerInStack(records.filter(isChange)) : [];
    const shown = all.filter(({ id }) => !below.some((lower) => lower.id === id));
    const { target } = trust.current.settings;
    const owned = new Set(all.flatMap(({ files }) => files));
    const artifacts = records.filter(isChange).map(ownFiles);
    const isOwned = (path: string) => owned.has(path) || artifacts.some((isOwn) => isOwn(path));
    const coverage = await uncoveredCode(session);
    const loose = {
      ...coverage,
      uncovered: coverage.uncovered.filter(({ path }) => !isOwned(path)),
    };
    return {
      branch: branch ?? null,
      root: trust.root,
      manual: isManual(repo),
      changes: shown.filter(
        (change) => name === undefined || [change.name, change.id].includes(name.normalize()),
      ),
      problems: records.flatMap((record) => (isChange(record) ? [] : unreadable(record))),
      uncovered: pathsOf(loose.uncovered),
      notices: [
        ...(reader.pin
          ? []
          : [`This clone has no hooks and no pinned root yet. Run ${spelled("init")}.`]),
        ...(branch === target || (await targetTips(repo, target)).length > 0
          ? []
          : [
              `The target, ${target}, exists neither here nor on a remote, so no push is held to it. If it was renamed, correct .skill/policy.yaml and run ${spelled("policy", "approve")}.`,
            ]),
        ...below.map(({ state }) => `This is stacked on ${state.name}, which waits for review.`),
        ...trustNotices(trust),
        ...(await oldVerifierFindings(reader, session.head)).map(
          ({ message }) => `${message} It waits for ${spelled("upgrade")} to land.`,
        ),
        ...uncoveredFindings(loose, []).map(
          ({ message }) => `${message} It lands only with ${spelled("vouch")}.`,
        ),
        ...coverage.strayPolicies.map((stray) => {
          const { repair } = repairOfStrays(coverage.strayPolicies);
          return `${describeStray(stray)} ${repair}: ${spelled("policy", "approve")}`;
        }),
        ...(await overlaps),
      ],
    };
  });
}

/** A policy that only reports lets uncovered code land, so the search must start at the root. */
function uncoveredCode({ reader, head, trust, branch }: Session) {
  if (trust.current.settings.outside_changes !== "report" || reader.repo.shallowCommits().size > 0)
    return readUnlanded(reader, head, trust);
  return reader.memo.get(
    `uncovered-${head}-${trust.root}${branch ? `-${branch.name}-${branch.target.tip}` : ""}`,
    async () => unlandedIn(reader, await spanFromRoot(reader, trust, head, branch)),
  );
}

async function changeStatus(session: Session, committed: Change): Promise<ChangeStatus> {
  const work = await Work.open(session, committed, { readOnly: true });
  const { change, code, division } = work;
  const { actor, command, summary } = await nextFromOutside(work);
  const { stage, blockers } = work.standing;
  const gates = Object.keys(change.gates).map((gate) => gateStatus(work, gate));
  const edited = editedTasks(work);
  const outdated = outdatedSources(change);
  const tasks = taskProgress(change, code?.manifest ?? []);
  return {
    name: work.name,
    id: change.id,
    workflow: change.state.workflow,
    stage: stage.id,
    recorded_stage: recordedStage(committed.state),
    actor,
    command,
    summary,
    blockers: edited ? [edited] : blockersHere(division, blockers),
    gates,
    stale: [
      ...gates.flatMap(({ gate, status, reason }) =>
        status === "stale" ? [{ what: `approval of ${gate}`, why: reason ?? "" }] : [],
      ),
      ...(outdated.length > 0
        ? [
            {
              what: artifactOfKind(change, "plan")?.path ?? "plan",
              why: `made for an older ${outdated.join(" and ")}`,
            },
          ]
        : []),
      ...staleEvidence(work, tasks),
    ],
    tasks: tasks.map(({ task, status, evidence }) => ({ id: task.id, status, evidence })),
    boxes: boxesOf(change),
    elsewhere: division.elsewhere.length > 0 ? division.elsewhere : undefined,
    own_tasks: division.own,
    files: pathsOf(code?.manifest ?? []),
    baseline: baselineOf(change.state) ?? null,
    last_valid: lastValid(change)?.commit ?? null,
  };
}

function boxesOf(change: Change): Ticks | undefined {
  const items = artifactValue(change, "todo")?.items ?? [];
  return items.length === 0 || artifactOfKind(change, "plan") ? undefined : countTicks(items);
}

function staleEvidence({ change, code }: Work, tasks: TaskProgress[]): ChangeStatus["stale"] {
  if (change.evidence.length === 0) return [];
  if (currentEvidence(change).length === 0)
    return [{ what: "evidence", why: "what was approved changed since" }];
  const why = "the code changed since";
  if (currentEvidence(change, code?.manifest).length === 0) return [{ what: "evidence", why }];
  const ids = tasks.filter(({ evidence }) => evidence === "stale").map(({ task }) => task.id);
  return ids.length > 0 ? [{ what: `evidence for task ${listSome(ids)}`, why }] : [];
}

export function gateStatus(
  { change, code, session }: Pick<Work, "change" | "code" | "session">,
  gate: string,
): GateStatus {
  const { open, signed } = gateState(change, gate, session.trust, code?.manifest);
  if (signed)
    return {
      gate,
      status: open ? "approved" : "pending",
      people: signed.people,
      choice: signed.grant.choice,
    };
  const reason = rejection(change, gate, session.trust);
  if (reason !== undefined) return { gate, status: "rejected", people: [], reason };
  const earlier = lastApproval(change, gate);
  return earlier
    ? { gate, status: "stale", people: [], reason: whyStale(change, gate, earlier) }
    : { gate, status: "pending", people: [] };
}
