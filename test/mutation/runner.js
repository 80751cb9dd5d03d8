// A Stryker plugin that runs the direct tests in its own process. Stryker's vitest runner starts a
// thread and imports every file again for each mutant, which takes tens of times as long.
// Of vitest, the tests get its `expect`, and `test` with `test.each`.
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { compileFunction } from "node:vm";
import { buildSync } from "esbuild";
import { expect } from "vitest";

const require = createRequire(import.meta.url);

/** A mutant should be killed by an example that a reader can follow, so properties are left out. */
const isExample = (name) => name.endsWith(".test.ts") && name !== "properties.test.ts";

function testFiles() {
  return ["test/judge", "test/core"].flatMap((folder) =>
    readdirSync(folder, { recursive: true })
      .filter(isExample)
      .map((name) => `./${folder}/${name}`),
  );
}

/** Each call of the result evaluates the modules afresh, so no cache outlives a mutant. */
function bundle(files) {
  const loaders = files.map((file) => `"${file}": () => require("${file}")`);
  const { outputFiles } = buildSync({
    stdin: { contents: `module.exports = { ${loaders} };`, resolveDir: process.cwd() },
    bundle: true,
    packages: "external",
    platform: "node",
    supported: { "dynamic-import": false },
    write: false,
  });
  return compileFunction(`"use strict";${outputFiles[0].text}`, ["module", "require"]);
}

/** The tests that have these ids, or all. A file is loaded only once those before it have passed. */
function* testsIn(evaluate, ids) {
  const declared = [];
  const test = (name, body) => declared.push({ name, body });
  test.each = (rows) => (name, body) => {
    for (const row of rows) test(name, () => body(...[row].flat()));
  };
  const module = {};
  evaluate(module, (name) => (name === "vitest" ? { test, expect } : require(name)));

  for (const [file, load] of Object.entries(module.exports)) {
    if (ids && !ids.some((id) => id.startsWith(file))) continue;
    load();
    const tests = declared.splice(0).map((one, index) => ({ ...one, id: `${file}#${index}` }));
    yield* tests.filter(({ id }) => ids?.includes(id) ?? true);
  }
}

/** Shared with the instrumented code, which reads the active mutant here and records what it ran. */
const stryker = {};
globalThis.__stryker__ = stryker;
const PASSED = 0;

class Runner {
  capabilities() {
    return { reloadEnvironment: true };
  }

  async init() {
    this.evaluate = bundle(testFiles());
  }

  async dryRun() {
    const tests = [];
    for (const { id, name, body } of testsIn(this.evaluate)) {
      const start = performance.now();
      stryker.currentTestId = id;
      try {
        await body();
      } catch (error) {
        return { status: "error", errorMessage: `${id}, ${name}: ${error.message}` };
      }
      stryker.currentTestId = undefined;
      tests.push({ id, name, status: PASSED, timeSpentMs: performance.now() - start });
    }
    return { status: "complete", tests, mutantCoverage: stryker.mutantCoverage };
  }

  async mutantRun({ activeMutant, testFilter, hitLimit }) {
    Object.assign(stryker, { activeMutant: activeMutant.id, hitLimit, hitCount: 0 });
    const ran = [];
    try {
      for (const { id, body } of testsIn(this.evaluate, testFilter)) {
        ran.push(id);
        await body();
      }
      return { status: "survived", nrOfTests: ran.length };
    } catch (error) {
      if (stryker.hitCount > hitLimit) return { status: "timeout" };
      const failureMessage = String(error);
      return { status: "killed", killedBy: ran.slice(-1), failureMessage, nrOfTests: ran.length };
    }
  }
}

export const strykerPlugins = [{ kind: "TestRunner", name: "direct", injectableClass: Runner }];
