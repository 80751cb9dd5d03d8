// Reads how far each task has come in the clone's other worktrees.

import { type WorktreeAt, worktreesByAge } from "../../../git/worktrees.ts";
import { viewWithLaterPolicies } from "../../../store/history/branches/later-policies.ts";
import { readUnlanded } from "../../../store/history/unlanded.ts";
import { type Change, isChange } from "../../../workflow/change.ts";
import { tasksOf } from "../../../workflow/evidence.ts";
import { type EvidenceStatus, taskProgress } from "../../../workflow/evidence-status.ts";
import { baselineOf } from "../../../workflow/journal.ts";
import type { Session } from "../../transaction/session.ts";
import { readCode } from "../read-code.ts";
import { evidenceByTask, type Holder } from "./division.ts";

/** Oldest first. This worktree's evidence is left for the caller, whose command may yet add to it. */
export async function readHolders(session: Session, change: Change): Promise<Holder[]> {
  const places = await worktreesByAge(session.repo);
  const holders = places.map(async (place): Promise<Holder[]> => {
    const isHere = place.worktree === session.repo.top;
    if (isHere) return [{ ...place, isHere, evidence: new Map() }];
    // A worktree that cannot be read must not stop work in this one. The inbox reports it.
    const held = await heldIn(session, place, change).catch(() => {});
    return held ? [{ ...place, isHere, ...held }] : [];
  });
  return (await Promise.all(holders)).flat();
}

async function heldIn(
  session: Session,
  { head }: WorktreeAt,
  ours: Change,
): Promise<Pick<Holder, "evidence" | "isMerged"> | undefined> {
  const { reader } = session;
  const view = await viewWithLaterPolicies(reader, head);
  const { trust } = view;
  if (!trust) return undefined;
  const change = await reader.record(view, ours.folder, trust);
  if (change?.id !== ours.id) {
    const hasEnded = await reader.hasArchived(view, ours.id);
    const nothingLeft = tasksOf(ours).map(({ id }): [string, EvidenceStatus] => [id, "passed"]);
    return hasEnded ? { evidence: new Map(nothingLeft) } : undefined;
  }
  if (!isChange(change) || !baselineOf(change.state)) return undefined;
  const unlanded = await readUnlanded(reader, head, trust);
  const { manifest } = await readCode({ ...session, head, view, trust }, change, unlanded);
  const known = new Set(ours.evidence.map(({ file }) => file));
  return {
    evidence: evidenceByTask(taskProgress(change, manifest)),
    isMerged: change.evidence.every(({ file }) => known.has(file)),
  };
}
