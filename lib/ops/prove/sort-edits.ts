// Tells a change's tests and check configuration from its code.
import type { Objects } from "../../git/objects.ts";
import { fileAt } from "../../git/trees.ts";
import type { CheckDetails } from "../../workflow/artifacts.ts";
import { matcher } from "../../workflow/globs.ts";
import { type Delta, type Manifest, plainFile } from "../../workflow/manifest.ts";
import {
  holdsInlineTests,
  isManifest,
  isProse,
  isRunnerSetting,
  type Named,
  namedBy,
  pathFrom,
} from "../../workflow/proving/file-roles.ts";
import { isMixed, scriptsOf, split, withSettingsOf } from "../../workflow/proving/mixed-files.ts";
import { textOf } from "./needs.ts";

/** Dependencies stay new in both trials, and prose is in none of these. */
export interface Sorted {
  tests: Delta[];
  /** Check configuration. For a mixed file, `old` is the new version with the old configuration. */
  settings: Delta[];
  code: Delta[];
  changesDependencies: boolean;
  hasInlineTests: boolean;
  /** The files that a check could not start without. */
  needed: Set<string>;
}

export async function sortEdits(
  objects: Objects,
  commit: string,
  manifest: Manifest,
  checks: readonly CheckDetails[],
  testPatterns: readonly string[],
): Promise<Sorted> {
  const named = await namedByChecks(objects, commit, checks);
  const isTest = matcher(testPatterns);
  const operands = checks.flatMap(({ run, cwd = "" }) =>
    run.split(/[\s"'=]+/).map((word) => pathFrom(cwd, word)),
  );
  const sorted: Sorted = {
    tests: [],
    settings: [],
    code: [],
    changesDependencies: false,
    hasInlineTests: false,
    needed: new Set([...named.files, ...operands]),
  };
  for (const { path, old, new: entry } of manifest) {
    const delta = { path, old, new: entry };
    if (isRunnerSetting(path)) sorted.settings.push(delta);
    else if (isTest(path)) sorted.tests.push(delta);
    else if (named.files.has(path)) sorted.settings.push(delta);
    else if (isMixed(path)) await sortMixed(objects, delta, named, sorted);
    else if (isManifest(path)) sorted.changesDependencies = true;
    else if (!isProse(path)) sorted.code.push(delta);
  }
  return { ...sorted, hasInlineTests: await hasInlineTests(objects, sorted.code) };
}

async function sortMixed(objects: Objects, delta: Delta, named: Named, sorted: Sorted) {
  const { path } = delta;
  const [before, after] = await Promise.all([
    textOf(objects, delta.old),
    textOf(objects, delta.new),
  ]);
  if (before === undefined || after === undefined) {
    sorted.code.push(delta);
    return;
  }
  const [old, now] = [split(path, before), split(path, after)];
  if (old.rest !== now.rest) sorted.changesDependencies = true;
  if (old.settings === now.settings) return;
  const mixed = withSettingsOf(path, after, before, named.scripts);
  sorted.settings.push({ ...delta, old: plainFile(objects.add("blob", mixed)) });
}

async function namedByChecks(objects: Objects, commit: string, checks: readonly CheckDetails[]) {
  const scripts = new Map<string, Record<string, unknown>>();
  for (const folder of new Set(checks.map(({ cwd = "" }) => pathFrom("", cwd)))) {
    const entry = await fileAt(objects, commit, pathFrom(folder, "package.json"));
    scripts.set(folder, scriptsOf(await textOf(objects, entry)));
  }
  return namedBy(checks, (folder) => scripts.get(folder) ?? {});
}

async function hasInlineTests(objects: Objects, code: Delta[]): Promise<boolean> {
  const sources = code.filter(({ path }) => path.endsWith(".rs"));
  const texts = await Promise.all(sources.map((delta) => textOf(objects, delta.new)));
  return texts.some((text) => holdsInlineTests(text ?? ""));
}
