// Whether a person has mended a result by hand, so that it waits for them and not for the agent.
import { isAgentAtWork, readHandEdits } from "../../store/clone/hand-edits.ts";
import { codeOf, currentEvidence, passed } from "../../workflow/evidence.ts";
import type { Manifest } from "../../workflow/manifest.ts";
import { isAtResultGate } from "../transaction/gate-edits.ts";
import type { Work } from "./work.ts";

/** Whether all that keeps the change from its gate is a small edit since it last passed, and not the agent's. */
export function hasOwnEdit({ change, code, session, standing }: Work): boolean {
  const { rerun, limits } = session.trust.current.settings;
  if (!code || !standing.stage.writes || rerun === "ci") return false;
  const [last] = currentEvidence(change);
  // The tasks' own checks may have been enough to leave the stage.
  const isFinished = last?.complete || change.state.journal.some(({ evidence }) => evidence);
  const onlyEvidenceLacks = standing.blockers.every(({ rule }) => rule === "evidence-passing");
  if (!last || !passed(last) || !isFinished || !onlyEvidenceLacks) return false;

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

/** Such a result still waits for the person, so it stays in the inbox and wakes no agent. */
export function isMendedAtGate(work: Work): boolean {
  const { repo, trust } = work.session;
  const { committed } = work;
  return isAgentAtWork(repo, committed.id) && isAtResultGate(committed, trust) && hasOwnEdit(work);
}

function pathsThatDiffer(one: Manifest, other: Manifest): string[] {
  const contents = (manifest: Manifest) =>
    new Map(manifest.map((delta) => [delta.path, delta.new]));
  const [before, after] = [contents(one), contents(other)];
  const paths = new Set([...before.keys(), ...after.keys()]);
  return [...paths].filter((path) => before.get(path) !== after.get(path));
}
