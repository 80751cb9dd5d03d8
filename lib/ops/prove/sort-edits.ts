// Tells a change's tests and check configuration from its code.
import { basename, dirname } from "node:path";
import type { Objects } from "../../git/objects.ts";
import { fileAt } from "../../git/trees.ts";
import type { CheckDetails } from "../../workflow/artifacts.ts";
import { matcher } from "../../workflow/globs.ts";
import { type Delta, type Entry, type Manifest, plainFile } from "../../workflow/manifest.ts";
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
import {
  hasSettingLines,
  type SortedLines,
  sortLines,
} from "../../workflow/proving/setting-lines.ts";
import { textOf } from "./needs.ts";
import type { Runner } from "./runner.ts";

/** Such a file comes and goes with its package's code. */
const DEFINES_PACKAGE = /^(package\.json|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?)$/;

/** Dependencies stay new in both trials, and prose is in none of these. */
export interface Sorted {
  tests: Delta[];
  /** Check configuration. For a mixed file, `old` is the new version with the old configuration. */
  settings: Delta[];
  /** The files whose check configuration may have changed, and cannot be told from their dependencies. */
  untried: string[];
  code: Delta[];
  changesDependencies: boolean;
  hasInlineTests: boolean;
  /** The files that a check could not start without. */
  needed: Set<string>;
}

export async function sortEdits(
  runner: Runner,
  manifest: Manifest,
  checks: readonly CheckDetails[],
): Promise<Sorted> {
  const { objects } = runner.job.repo;
  const named = await namedByChecks(runner, checks);
  const isTest = matcher(runner.job.settings.tests);
  const operands = checks.flatMap(({ run, cwd = "" }) =>
    run.split(/[\s"'=]+/).map((word) => pathFrom(cwd, word)),
  );
  const sorted: Sorted = {
    tests: [],
    settings: [],
    untried: [],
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
    else if (isMixed(path) || hasSettingLines(path)) await sortMixed(objects, delta, named, sorted);
    else if (isManifest(path)) sorted.changesDependencies = true;
    else if (!isProse(path)) sorted.code.push(delta);
  }
  return { ...sorted, hasInlineTests: await hasInlineTests(objects, sorted.code) };
}

async function sortMixed(objects: Objects, delta: Delta, named: Named, sorted: Sorted) {
  const { path } = delta;
  const absent = DEFINES_PACKAGE.test(basename(path)) ? undefined : "";
  const read = (entry: Entry) => (entry ? textOf(objects, entry) : absent);
  const [before, after] = await Promise.all([read(delta.old), read(delta.new)]);
  if (before === undefined || after === undefined) {
    sorted.code.push(delta);
    return;
  }
  const { withOldSettings, changesRest, isUntried } = isMixed(path)
    ? sortSections(path, before, after, named)
    : sortLines(path, before, after);
  if (changesRest) sorted.changesDependencies = true;
  if (isUntried) sorted.untried.push(path);
  if (withOldSettings !== undefined)
    sorted.settings.push({ ...delta, old: plainFile(objects.add("blob", withOldSettings)) });
}

function sortSections(path: string, before: string, after: string, named: Named): SortedLines {
  const [old, now] = [split(path, before), split(path, after)];
  const isSame = old.settings === now.settings;
  return {
    withOldSettings: isSame ? undefined : withSettingsOf(path, after, before, named.scripts),
    changesRest: old.rest.trim() !== now.rest.trim(),
    isUntried: false,
  };
}

async function namedByChecks({ job, manifests }: Runner, checks: readonly CheckDetails[]) {
  const { objects } = job.repo;
  const packages = manifests.filter((path) => basename(path) === "package.json");
  const scripts = new Map(
    await Promise.all(
      packages.map(async (path) => {
        const text = await textOf(objects, await fileAt(objects, job.commit, path));
        return [pathFrom("", dirname(path)), scriptsOf(text)] as const;
      }),
    ),
  );
  return namedBy(checks, (folder) => scripts.get(folder) ?? {}, [...scripts.keys()]);
}

async function hasInlineTests(objects: Objects, code: Delta[]): Promise<boolean> {
  const sources = code.filter(({ path }) => path.endsWith(".rs"));
  const texts = await Promise.all(sources.map((delta) => textOf(objects, delta.new)));
  return texts.some((text) => holdsInlineTests(text ?? ""));
}
