import { digestOf } from "./digest.ts";

export interface JournalEntry {
  event: "start" | "advance" | "fall_back" | "reject" | "reopen" | "abandon";
  /** Where the change stands after this entry. */
  stage: string;
  at: string;
  /** advance: the policy approval in force. */
  policy?: string;
  /** advance: the digest that each gate of the stage left was approved for. */
  gates?: Record<string, string>;
  /** advance: the evidence files that let it leave a writing stage. */
  evidence?: string[];
  /** On entering a writing stage: the commit before the change wrote. */
  baseline?: string;
  /** The gates whose earlier approvals stop counting. */
  voids?: string[];
  /** reject: the gate that a person turned down. */
  gate?: string;
  reason?: string;
}

export interface State {
  schema_version: 1;
  id: string;
  name: string;
  workflow: string;
  /** The workflow file's blob when the change started. */
  workflow_blob: string;
  stage: string;
  journal: JournalEntry[];
}

/** The journal is the truth; `stage` repeats it for readers. */
export function recordedStage(state: State): string {
  return state.journal.at(-1)?.stage ?? state.stage;
}

export function baselineOf(state: State): string | undefined {
  return state.journal.find((entry) => entry.baseline)?.baseline;
}

/** A hash chain: index n is the digest of the change's identity and its first n entries. */
export function journalDigests({ id, name, workflow, workflow_blob, journal }: State): string[] {
  const digests = [digestOf([id, name, workflow, workflow_blob])];
  for (const entry of journal) digests.push(digestOf([digests.at(-1), entry]));
  return digests;
}
