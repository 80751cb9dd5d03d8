// Two more trees tell a test that proves from one that merely passes: the old tests on the new code, and the
// new tests on the old code.
import type { Purpose } from "../../evidence/run-check.ts";
import type { Objects } from "../../git/objects.ts";
import { writeObjects } from "../../git/storing/write-objects.ts";
import { readDiffs } from "../../store/history/diffs.ts";
import type { CheckDetails } from "../../workflow/artifacts.ts";
import type { FileDiff } from "../../workflow/diff/file-diff.ts";
import type { Run, Trial, Trials } from "../../workflow/evidence.ts";
import { type Delta, type Manifest, pathsOf } from "../../workflow/manifest.ts";
import type { Settings } from "../../workflow/policy.ts";
import { addsSkip, redefines } from "../../workflow/proving/skips.ts";
import { checkKey } from "../../workflow/scope.ts";
import { treeWithout } from "./installer.ts";
import { textOf } from "./needs.ts";
import type { Runner } from "./runner.ts";
import { type Sorted, sortEdits } from "./sort-edits.ts";

/** Old code may hang on a new test. It gets this many times as long as the check took, and at least a minute. */
const PATIENCE = 10;
const LEAST_SECONDS = 60;

type Undoing = (edits: Delta[], purpose: Purpose) => Promise<Trial>;

/** `controls` are the passing runs of these checks on the commit itself. */
export async function tryTests(
  runner: Runner,
  manifest: Manifest,
  checks: readonly CheckDetails[],
  controls: readonly Run[],
): Promise<Trials | undefined> {
  const sorted = await sortEdits(runner, manifest, checks);
  const trials = await runTrials(runner, sorted, checks, controls);
  return sorted.untried.length > 0 ? { ...trials, untried: sorted.untried } : trials;
}

async function runTrials(
  runner: Runner,
  sorted: Sorted,
  checks: readonly CheckDetails[],
  controls: readonly Run[],
): Promise<Trials | undefined> {
  const { repo, commit, settings } = runner.job;
  const { tests, code, hasInlineTests } = sorted;
  const proving = [...tests, ...sorted.settings];
  if (proving.length === 0) {
    if (code.length === 0) return undefined;
    return hasInlineTests ? { old_code: { outcome: "unknown" } } : { untested: true };
  }

  const limited = checks.map((check) => withPatience(check, controls, settings));
  const undoing: Undoing = async (edits, purpose) => {
    // `verify --rerun` may have no right to write in the clone.
    const tree = await treeWithout(repo, commit, edits).catch(() => undefined);
    return tree ? runner.trial(tree, limited, purpose) : { outcome: "unknown" };
  };
  if (sorted.settings.length > 0) await writeObjects(repo).catch(() => {});
  const diffs = await readDiffs(repo, proving);
  const skips = await filesWithSkips(repo.objects, diffs);
  const undoable = proving.filter(({ path, old }) => old || !sorted.needed.has(path));
  const isSetting = (edit: Delta) => sorted.settings.includes(edit);
  const takesAway =
    skips.length > 0 ||
    undoable.some(isSetting) ||
    diffs.some(({ removed, partial, from }) => removed > 0 || partial || from);

  const oldCode = await onOldCode(sorted, undoing);
  // An addition that tells nothing of the new code may be there to silence the old tests, even from a new file.
  const tellsNothing = code.length > 0 && oldCode.outcome === "passed";
  const isAllNew = tests.every(({ old }) => !old);
  const onlyAdds = !takesAway && (oldCode.outcome === "failed" || (isAllNew && !tellsNothing));
  const altered = pathsOf(undoable.filter((edit) => edit.old || isSetting(edit)));
  return {
    old_tests: onlyAdds || undoable.length === 0 ? undefined : await undoing(undoable, "old tests"),
    old_code: oldCode,
    altered: altered.length > 0 ? altered : undefined,
    skips: skips.length > 0 ? skips : undefined,
    only_tests: code.length === 0 || undefined,
    untested: (code.length > 0 && tests.length === 0 && !hasInlineTests) || undefined,
  };
}

async function filesWithSkips(objects: Objects, diffs: readonly FileDiff[]): Promise<string[]> {
  const paths: string[] = [];
  for (const { path, patch, old, new: entry, partial } of diffs) {
    const sides = partial || !old ? [] : [textOf(objects, old), textOf(objects, entry)];
    const [before = "", after = ""] = await Promise.all(sides);
    if (addsSkip(patch) || redefines(before, after)) paths.push(path);
  }
  return paths;
}

async function onOldCode(sorted: Sorted, undoing: Undoing): Promise<Trial> {
  // With no code to undo, that tree is the commit itself. But its dependencies may be what changed.
  if (sorted.code.length === 0)
    return { outcome: sorted.changesDependencies ? "unknown" : "passed" };
  const trial = await undoing(sorted.code, "old code");
  // Inline tests went back with the code.
  return sorted.hasInlineTests && trial.outcome === "passed"
    ? { ...trial, outcome: "unknown" }
    : trial;
}

function withPatience(check: CheckDetails, controls: readonly Run[], { limits }: Settings) {
  const control = controls.find((run) => checkKey(run) === checkKey(check));
  const patience = Math.max(LEAST_SECONDS, (PATIENCE * (control?.duration_ms ?? 0)) / 1000);
  return { ...check, timeout: Math.min(patience, check.timeout ?? limits.check_seconds) };
}
