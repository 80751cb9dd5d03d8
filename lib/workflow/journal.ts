import { digestOf } from "./digest.ts";
import type { JournalEntry, State } from "./generated/state.ts";

export type { JournalEntry, State };

/** The journal is the truth; `stage` repeats it for readers. */
export function recordedStage(state: State): string {
  return state.journal.at(-1)?.stage ?? state.stage;
}

/** A change that 0.1.0 started is held to the rules of that release, so that it resumes and its history verifies. */
export function isTraced(state: State): boolean {
  return state.journal[0]?.traced === true;
}

/** The journal with one more entry, in the oldest format that can hold it. */
export function withEntry(state: State, entry: JournalEntry): State {
  const isNewFormat = entry.event === "reply" || entry.comments || entry.request || entry.cause;
  return {
    ...state,
    schema_version: isNewFormat ? 2 : state.schema_version,
    stage: entry.stage,
    journal: [...state.journal, entry],
  };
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
