// A person who mends a typo at the result gate need not wait for the agent: their own runs become the evidence.
import { isAgentAtWork, readHandEdits } from "../../store/clone/hand-edits.ts";
import { codeOf, currentEvidence, passed, tasksOf } from "../../workflow/evidence.ts";
import type { Manifest } from "../../workflow/manifest.ts";
import type { Proven } from "../../workflow/proving/observations.ts";
import { addEvidence, commandsOf, taskRecords } from "../prove/evidence.ts";
import { type Offered, offeredBy } from "../prove/offered.ts";
import type { Work } from "../work/work.ts";

/** Whether all that keeps the change from its gate is a small edit since it last passed, and not the agent's. */
export function hasOwnEdit({ change, code, session, standing }: Work): boolean {
  const { rerun, limits } = session.trust.current.settings;
  if (!code || !standing.stage.writes || rerun === "ci") return false;
  const [last] = currentEvidence(change);
  const onlyEvidenceLacks = standing.blockers.every(({ rule }) => rule === "evidence-passing");
  if (!last?.complete || !passed(last) || !onlyEvidenceLacks) return false;

  const edited = pathsThatDiffer(last.manifest, codeOf(change, code.manifest));
  if (edited.length === 0 || edited.length > limits.quick_files) return false;
  // Where we cannot tell the agent's commits from a person's, the signer's reading and runs answer for both.
  if (!isAgentAtWork(session.repo, change.id)) return true;
  const byHand = new Map(readHandEdits(session.repo, change.id).map((one) => [one.path, one.new]));
  const present = new Map(code.manifest.map((one) => [one.path, one.new]));
  return edited.every(
    (path) => byHand.has(path) && (!present.has(path) || present.get(path) === byHand.get(path)),
  );
}

function pathsThatDiffer(one: Manifest, other: Manifest): string[] {
  const contents = (manifest: Manifest) =>
    new Map(manifest.map((delta) => [delta.path, delta.new]));
  const [before, after] = [contents(one), contents(other)];
  const paths = new Set([...before.keys(), ...after.keys()]);
  return [...paths].filter((path) => before.get(path) !== after.get(path));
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
  const { commit, manifest, commands } = offeredWithTasks(work);
  const supposed = commands.map(({ run, cwd }) => ({ run, cwd, exit_code: 0, duration_ms: 0 }));
  await addEvidence(work, {
    schema_version: 2,
    change: change.id,
    at,
    commit,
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
