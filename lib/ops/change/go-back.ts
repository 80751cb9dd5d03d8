import { UsageError } from "../../errors.ts";
import { skill } from "../../workflow/command-line.ts";
import { gatesFrom, type Stage, stageIndex } from "../../workflow/definition.ts";
import { impossible, isRefusal, type Refusal } from "../../workflow/finding.ts";
import { baselineOf, type JournalEntry } from "../../workflow/journal.ts";
import { writing } from "../transaction/session.ts";
import { nextFor } from "../work/next.ts";
import { goingBackTo } from "../work/subjects.ts";
import { Work } from "../work/work.ts";
import type { Moved } from "./advance.ts";

export function reopen(
  cwd: string,
  request: { change?: string; stage: string; reason?: string },
): Promise<Moved | Refusal> {
  const refused = `cannot reopen ${request.stage}`;
  return writing(cwd, async (session) => {
    const work = await Work.choose(session, { name: request.change, refused, evenFinished: true });
    if (isRefusal(work)) return work;
    const { workflow } = work.change;
    const index = stageIndex(workflow, request.stage);
    if (index < 0)
      throw new UsageError(
        `${workflow.name} has no stage "${request.stage}". It has: ${workflow.stages.map(({ id }) => id).join(", ")}.`,
      );
    if (index > work.standing.index) {
      return impossible(
        refused,
        `${work.name} is in ${work.standing.stage.id}, which comes before it.`,
        work.aimed({ actor: "agent", command: skill("next") }),
      );
    }
    const voids = gatesFrom(workflow, index).map(({ id }) => id);
    const lacksBaseline = workflow.stages[index]?.writes && !baselineOf(work.change.state);
    const baseline = lacksBaseline ? await work.lastingCommit() : undefined;
    return goBack(
      work,
      refused,
      [{ event: "reopen", stage: request.stage, voids, baseline, reason: request.reason }],
      goingBackTo(workflow.stages[index] as Stage),
    );
  });
}

/** Journals the entries in one commit. The last says where the change then is. */
export async function goBack(
  work: Work,
  refused: string,
  entries: Omit<JournalEntry, "at">[],
  what: string,
): Promise<Moved | Refusal> {
  const from = work.fellFrom ?? work.standing.stage.id;
  for (const entry of entries) await work.record(entry);
  const findings = await work.publish(what);
  return findings.length > 0
    ? { refused, findings }
    : { change: work.name, from, stage: entries.at(-1)?.stage ?? from, next: nextFor(work) };
}
