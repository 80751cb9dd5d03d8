import { gatesFrom, type Stage, stageIndex } from "./definition.ts";
import type { Finding } from "./finding.ts";
import { gateState } from "./gates.ts";
import { recordedStage } from "./journal.ts";
import { artifactComplete } from "./proofs/artifact-complete.ts";
import { codeWithinBounds, sizeLimit } from "./proofs/code-bounds.ts";
import { commentAnswered } from "./proofs/comment-answered.ts";
import { evidencePassing } from "./proofs/evidence-passing.ts";
import { findingsResolved } from "./proofs/findings-resolved.ts";
import { gateApproved } from "./proofs/gate-approved.ts";
import { planValid } from "./proofs/plan-valid.ts";
import type { Proof, Situation } from "./proofs/proof.ts";
import { questionAnswered } from "./proofs/question-answered.ts";
import { requirementMet, requirementTraced } from "./proofs/requirement-traced.ts";

const proofs: Proof[] = [
  questionAnswered,
  artifactComplete,
  requirementTraced,
  planValid,
  sizeLimit,
  codeWithinBounds,
  commentAnswered,
  evidencePassing,
  requirementMet,
  findingsResolved,
  gateApproved,
];

/** Everything that stops a change from leaving a stage. */
export function blockersAt(stage: Stage, situation: Situation): Finding[] {
  return proofs.flatMap((proof) => proof(stage, situation));
}

export interface Standing {
  /** The effective stage: the earliest whose proof fails, or else the journal's. */
  stage: Stage;
  index: number;
  fellBack: boolean;
  blockers: Finding[];
}

export function standingOf(situation: Situation): Standing {
  const { workflow, state } = situation.change;
  // A stage that the workflow lacks counts as its first.
  const recorded = Math.max(0, stageIndex(workflow, recordedStage(state)));
  for (let index = 0; ; index++) {
    const stage = workflow.stages[index] as Stage;
    const blockers = blockersAt(stage, situation);
    if (blockers.length > 0 || index === recorded)
      return { stage, index, fellBack: index < recorded, blockers };
  }
}

/** The gates with a live approval of content that has since changed. */
export function staleGates({ change, trust, code }: Situation): string[] {
  return gatesFrom(change.workflow)
    .map(({ id }) => id)
    .filter((id) => gateState(change, id, trust, code?.manifest).stale);
}
