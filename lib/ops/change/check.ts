import { UsageError } from "../../errors.ts";
import type { CheckListener } from "../../evidence/run-check.ts";
import { entryAt } from "../../git/trees.ts";
import { formatJson } from "../../store/parse/json.ts";
import { checkDetails, type Task } from "../../workflow/artifacts.ts";
import { skill } from "../../workflow/command-line.ts";
import { firstWritingIndex } from "../../workflow/definition.ts";
import { digestOf, shortDigest } from "../../workflow/digest.ts";
import { codeOf, type EvidenceFile, passed, type Run, tasksOf } from "../../workflow/evidence.ts";
import {
  type Finding,
  impossible,
  isRefusal,
  listSome,
  type Refusal,
} from "../../workflow/finding.ts";
import { matcher } from "../../workflow/globs.ts";
import { type Manifest, sameManifest } from "../../workflow/manifest.ts";
import { hasWritten } from "../../workflow/ownership.ts";
import { noChecks } from "../../workflow/proofs/evidence-passing.ts";
import { isMultiAgent } from "../../workflow/proofs/plan-valid.ts";
import { approvedChecks, checkKey } from "../../workflow/scope.ts";
import { failedRuns, runOnCommittedCode } from "../transaction/run-checks.ts";
import { openSession, type Session, transact, withReader } from "../transaction/session.ts";
import { tickBoxes } from "../work/move-forward.ts";
import { type Next, nextFor } from "../work/next.ts";
import { Work } from "../work/work.ts";

export interface Checked {
  change: string;
  passed: boolean;
  /** The committed evidence file. */
  evidence: string;
  runs: Run[];
  findings: Finding[];
  next: Next;
}

const refused = "cannot check";

export function check(
  cwd: string,
  request: { change?: string; task?: string },
  listener?: CheckListener,
): Promise<Checked | Refusal> {
  return withReader(cwd, "cached", async (reader) => {
    const ready = await transact(reader, (session) =>
      prepare(session, request.change, request.task),
    );
    if (isRefusal(ready)) return ready;
    const { work, tasks, checks, manifest } = ready;
    const tested = await openSession(reader);
    const { runs, findings } = await runOnCommittedCode(
      reader.repo,
      checks,
      tested.trust.current.settings,
      listener,
    );
    if (findings.length > 0) return { refused, findings, note: "No evidence was recorded." };

    const evidence: EvidenceFile = {
      schema_version: 1,
      change: work.change.id,
      at: new Date().toISOString(),
      commit: tested.head,
      basis: work.change.basis,
      complete: request.task === undefined,
      tasks: await Promise.all(
        tasks.map(async (task) => ({
          id: task.id,
          missing: await unproduced(tested, task, manifest),
        })),
      ),
      runs,
      manifest: [...manifest],
    };
    return transact(reader, (session) => record(session, evidence, request.task));
  });
}

async function prepare(session: Session, name: string | undefined, taskId: string | undefined) {
  const work = await Work.choose(session, {
    name,
    refused,
    fits: hasWritten,
  });
  if (isRefusal(work)) return work;
  const { change, code, situation, standing } = work;
  const faults = await work.land(
    work.fellFrom ? `fall back to ${standing.stage.id}` : "update artifacts",
  );
  if (faults.length > 0) return { refused, findings: faults };
  if (!code || standing.index < firstWritingIndex(change.workflow)) {
    const early = impossible(
      refused,
      `${work.name} is in ${standing.stage.id}, before any code.`,
      work.aimed({ actor: "agent", command: skill("next") }),
    );
    return { refused, findings: [...early.findings, ...standing.blockers] };
  }

  const tasks = tasksOf(change).filter(({ id }) => taskId === undefined || id === taskId);
  if (taskId !== undefined && tasks.length === 0) {
    throw new UsageError(
      `The plan has no task "${taskId}". It has: ${
        listSome(
          tasksOf(change).map(({ id }) => id),
          20,
        ) || "none"
      }.`,
    );
  }
  const approved =
    taskId === undefined ? approvedChecks(change, situation.policy, code.manifest) : [];
  if (taskId === undefined && approved.length === 0)
    return { refused, findings: [noChecks(situation)] };
  const all = [...tasks.flatMap((task) => task.verification ?? []).map(checkDetails), ...approved];
  return {
    work,
    tasks,
    checks: [...new Map(all.map((one) => [checkKey(one), one])).values()],
    manifest: codeOf(change, code.manifest),
  };
}

async function unproduced(
  { reader, head }: Session,
  { produces = [] }: Task,
  manifest: Manifest,
): Promise<string[] | undefined> {
  const written = (pattern: string) =>
    manifest.some((delta) => delta.new && matcher([pattern])(delta.path));
  const present = await Promise.all(
    produces.map(async (path) => written(path) || (await entryAt(reader.objects, head, path))),
  );
  const missing = produces.filter((_, index) => !present[index]);
  return missing.length > 0 ? missing : undefined;
}

async function record(
  session: Session,
  evidence: EvidenceFile,
  taskId: string | undefined,
): Promise<Checked | Refusal> {
  const work = await Work.choose(session, { name: evidence.change, refused });
  if (isRefusal(work)) return work;
  const again = work.aimed({
    actor: "agent",
    command: taskId ? skill("check", taskId) : skill("check"),
  });
  if (
    work.change.basis !== evidence.basis ||
    !sameManifest(codeOf(work.change, work.code?.manifest ?? []), evidence.manifest)
  ) {
    return impossible(refused, "The code or its approvals changed while the checks ran.", again);
  }

  const path = `${work.change.folder}/evidence/${shortDigest(digestOf(evidence), 16)}.json`;
  await work.draft.write({ [path]: formatJson(evidence) });
  await work.reload();
  await work.fallBack();
  // Parallel worktrees would tick neighbouring lines, which git cannot merge.
  if (evidence.complete || !isMultiAgent(work.change, session.trust)) await tickBoxes(work);
  const faults = await work.land(`record ${passed(evidence) ? "passing" : "failing"} evidence`);
  if (faults.length > 0) return { refused, findings: faults };

  const mend = { ...again, repair: "Fix the code and commit it, then run" };
  const unproven = evidence.tasks.flatMap(({ id, missing }): Finding[] =>
    missing
      ? [
          {
            rule: "evidence-passing",
            message: `Task ${id} has not produced ${listSome(missing)}.`,
            next: mend,
          },
        ]
      : [],
  );
  const findings = [...failedRuns(evidence.runs, mend), ...unproven];
  return {
    change: work.name,
    passed: passed(evidence),
    evidence: path,
    runs: evidence.runs,
    findings,
    next: nextFor(work),
  };
}
