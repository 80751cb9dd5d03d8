// A person who mends a typo at the result gate need not wait for the agent: their own runs become the evidence.
import { treeFromDisk } from "../../git/snapshots.ts";
import { diffTrees } from "../../git/trees.ts";
import { differingOnDisk, dirtyPaths } from "../../git/work-tree.ts";
import { spelled } from "../../runnable.ts";
import { noteHandEdits } from "../../store/clone/hand-edits.ts";
import { skill } from "../../workflow/command-line.ts";
import { firstWritingIndex, RESULT } from "../../workflow/definition.ts";
import { currentEvidence, passed, tasksOf } from "../../workflow/evidence.ts";
import { impossible, isRefusal, type Refusal } from "../../workflow/finding.ts";
import { isUnder, KIT } from "../../workflow/paths.ts";
import type { Proven } from "../../workflow/proving/observations.ts";
import { addEvidence, commandsOf, taskRecords } from "../prove/evidence.ts";
import { type Offered, offeredBy } from "../prove/offered.ts";
import { underAgent } from "../transaction/judge-commits.ts";
import { writing } from "../transaction/session.ts";
import { hasGateWaiting } from "../work/pending-gates.ts";
import { goingBackTo } from "../work/subjects.ts";
import { Work } from "../work/work.ts";
import { listed, type Section } from "./person.ts";

/** Takes the change back to where code is written, and commits what `git commit -a` would. */
export function commitOwnEdits(cwd: string, name?: string): Promise<Refusal | undefined> {
  const refused = "cannot add your edits";
  return writing(cwd, async (session) => {
    const { repo, head, trust } = session;
    const work = await Work.choose(session, { name, fits: hasGateWaiting(trust), refused });
    if (isRefusal(work)) return work;
    const { change, draft, standing } = work;
    const writingIndex = firstWritingIndex(change.workflow);
    const writingStage = change.workflow.stages[writingIndex];
    if (!writingStage || standing.index < writingIndex || !currentEvidence(change).some(passed)) {
      const next = work.aimed({ actor: "agent", command: skill("next") });
      return impossible(refused, `${work.name} has no result yet.`, next);
    }
    const paths = (await dirtyPaths(repo, "no")).filter((path) => !isUnder(path, KIT));
    const edits = await diffTrees(repo.objects, head, await treeFromDisk(repo, head, paths));
    if (edits.length === 0) return undefined;

    if (!standing.stage.writes)
      await work.record({ event: "reopen", stage: writingStage.id, voids: [RESULT] });
    await work.commit(goingBackTo(writingStage));
    await draft.putFromDisk(edits.map(({ path, new: entry }) => [path, entry]));
    const findings = await work.publishCode("mend the result by hand");
    if (findings.length > 0) return { refused, findings };
    if (!underAgent()) noteHandEdits(repo, change.id, edits);
    return undefined;
  });
}

/** Someone who has edited a file of the result, and not committed it, may think that they sign the edit too. */
export async function describeLeftOut({ session, code }: Work): Promise<Section[]> {
  const paths = await differingOnDisk(session.repo, code?.manifest ?? []);
  const title = `Edited on disk, and signed without those edits. To add them: ${spelled("approve", "--with-edits")}`;
  return listed(title, paths);
}

/** Evidence speaks for the tasks too, so their commands run as well. */
export function offeredWithTasks(work: Work): Offered {
  const offered = offeredBy(work);
  return { ...offered, commands: commandsOf(tasksOf(work.change), offered.approved) };
}

/**
 * Adds the signer's runs to the draft as evidence. Without any, it supposes that they will pass, to find
 * the gates that would then be due. Such a draft is only ever shown.
 */
export async function addOwnEvidence(work: Work, at: string, proven?: Proven): Promise<void> {
  const { change, session } = work;
  const { manifest, commands } = offeredWithTasks(work);
  const supposed = commands.map(({ run, cwd }) => ({ run, cwd, exit_code: 0, duration_ms: 0 }));
  await addEvidence(work, {
    schema_version: 2,
    change: change.id,
    at,
    commit: await work.lastingCommit(),
    basis: change.basis,
    complete: true,
    tasks: await taskRecords(session, tasksOf(change), manifest),
    runs: proven?.runs ?? supposed,
    dependencies: proven?.dependencies,
    trials: proven?.trials,
    reason: currentEvidence(change)[0]?.reason,
    manifest: [...manifest],
  });
}
