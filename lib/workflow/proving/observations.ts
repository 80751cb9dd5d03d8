// Passing is not proving. What the trials and the record of runs say about a change's tests, in words.
import type { ResultGrant } from "../approval.ts";
import { describeCheck } from "../artifacts.ts";
import type { Change } from "../change.ts";
import { skill, WHY } from "../command-line.ts";
import { currentEvidence, type EvidenceFile, type Run, type Trials } from "../evidence.ts";
import { type Finding, listSome } from "../finding.ts";
import type { Manifest } from "../manifest.ts";
import type { Settings } from "../policy.ts";
import { checkKey } from "../scope.ts";

/** What a screen says of the checks, and so what a statement holds. */
export type Proven = NonNullable<ResultGrant["proof"]>;

const KINDS = {
  weakened: "warning",
  skipped: "warning",
  flaky: "warning",
  "changes-behaviour": "note",
  "tells-nothing": "note",
  "tells-apart": "note",
  untested: "note",
  untried: "note",
  "not-known": "note",
} as const;

export interface Observation {
  id: keyof typeof KINDS;
  kind: "warning" | "note";
  text: string;
}

const observed = (id: Observation["id"], text: string): Observation => ({
  id,
  kind: KINDS[id],
  text,
});

export const isWarning = ({ kind }: Observation) => kind === "warning";

/** Warnings first. */
export function observe({ trials = {}, flaky = [] }: Omit<Proven, "by">): Observation[] {
  return [
    ...flaky.map((check) =>
      observed("flaky", `The check "${check}" is flaky: it both failed and passed on this code.`),
    ),
    ...observeTrials(trials),
    ...observeUntried(trials),
  ];
}

function observeUntried({ untried = [] }: Trials): Observation[] {
  if (untried.length === 0) return [];
  const text = `What defines a check may have changed, and that was not tried. Read ${listSome(untried)}.`;
  return [observed("untried", text)];
}

function observeTrials(trials: Trials): Observation[] {
  const { old_tests, old_code, altered = [], skips = [], only_tests, untested } = trials;
  const breaksOldTests = old_tests?.outcome === "failed";
  const passesOnOldCode = old_code?.outcome === "passed";
  const where = altered.length > 0 ? ` See ${listSome(altered)}.` : "";

  if (breaksOldTests && skips.length > 0) {
    const text = `The old tests fail on the new code, and a test is newly skipped in ${listSome(skips)}.`;
    return [observed("skipped", text)];
  }
  if (breaksOldTests && passesOnOldCode) {
    const text = `The old tests fail on the new code, and the new ones pass on the old code too: they may have been weakened to let this pass.${where}`;
    return [observed("weakened", text)];
  }

  const notes: Observation[] = [];
  if (breaksOldTests) {
    const text = `This changes tested behaviour: the old tests fail on the new code.${where}`;
    notes.push(observed("changes-behaviour", text));
  }
  if (passesOnOldCode && !only_tests)
    notes.push(
      observed(
        "tells-nothing",
        "The tests do not tell old from new: they pass on the old code too.",
      ),
    );
  if (old_code?.outcome === "failed")
    notes.push(
      observed(
        "tells-apart",
        "At least one of the new tests fails on the old code, and all pass on the new.",
      ),
    );
  if (old_tests?.outcome === "unknown" || old_code?.outcome === "unknown")
    notes.push(observed("not-known", "Whether the tests tell old from new is not known."));
  if (untested) notes.push(observed("untested", "The code changes with no test beside it."));
  return notes;
}

/** The shell could not find the program, which says nothing of the code. */
export const NOT_FOUND = 127;

export type Recorded = Pick<EvidenceFile, "tree" | "surroundings" | "runs">;

/** The records of runs on the same tree, with the same surroundings. Format 1 names neither. */
export function alike<T extends Recorded>(
  records: readonly T[],
  { tree, surroundings }: Omit<Recorded, "runs">,
): T[] {
  return records.filter((one) => tree && one.tree === tree && one.surroundings === surroundings);
}

/** The checks that passed in `latest`, and failed in a record like it though they had all the same to build on. */
export function flakyChecks(records: readonly Recorded[], latest: Recorded): string[] {
  const earlier = alike(records, latest);
  const passes = latest.runs.filter((run) => run.exit_code === 0);
  return passes
    .filter((run, index) =>
      earlier.some(({ runs }) => failedAfter(runs, run, passes.slice(0, index))),
    )
    .map(describeCheck);
}

/** Whether this check failed among these runs, once each of `needed` had passed. */
function failedAfter(runs: readonly Run[], check: Run, needed: readonly Run[]): boolean {
  const at = runs.findIndex(
    (run) => checkKey(run) === checkKey(check) && ![0, NOT_FOUND].includes(run.exit_code),
  );
  if (at < 0) return false;
  const before = runs.slice(0, at).filter((run) => run.exit_code === 0);
  const passed = new Set(before.map(checkKey));
  return needed.every((run) => passed.has(checkKey(run)));
}

/** What the agent's evidence says of this code. */
export function reportedProof(change: Change, manifest: Manifest): Proven {
  const newestFirst = currentEvidence(change, manifest);
  const flaky = new Set(newestFirst.flatMap((one) => flakyChecks(change.evidence, one)));
  return {
    by: "agent",
    dependencies: newestFirst[0]?.dependencies,
    trials: newestFirst.find(({ trials }) => trials)?.trials,
    flaky: flaky.size > 0 ? [...flaky] : undefined,
    reason: newestFirst.find(({ reason }) => reason)?.reason,
  };
}

export const EXPLAIN = {
  actor: "agent",
  repair: "Restore the tests and fix the code or, if this is meant, say why",
  command: skill("check", "--reason", WHY),
} as const;

/** Under `proof: strict`, a warning with no reason stops the change. */
export function vetoes(proven: Omit<Proven, "by">, { proof }: Settings): Finding[] {
  if (proof !== "strict" || proven.reason) return [];
  return observe(proven)
    .filter(isWarning)
    .map(({ text }) => ({
      rule: "tests-prove",
      message: text,
      next: EXPLAIN,
    }));
}
