// Passing is not proving: what the trials say, and which files take part in them.
import { expect, test } from "vitest";
import { evidencePassing } from "../../../lib/workflow/proofs/evidence-passing.ts";
import {
  holdsInlineTests,
  isManifest,
  isProse,
  isRunnerSetting,
  namedBy,
} from "../../../lib/workflow/proving/file-roles.ts";
import { isMixed, split, withSettingsOf } from "../../../lib/workflow/proving/mixed-files.ts";
import { flakyChecks, observe, reportedProof } from "../../../lib/workflow/proving/observations.ts";
import { addsSkip } from "../../../lib/workflow/proving/skips.ts";
import { CODE, checked, run, started } from "../changes.ts";
import { outline, policy } from "../facts.ts";
import { QUICK } from "../workflows.ts";

const [PASSED, FAILED, UNKNOWN] = ["passed", "failed", "unknown"].map((outcome) => ({ outcome }));
const WEAKENED = { old_tests: FAILED, old_code: PASSED };

test.each([
  [undefined, ""],
  [WEAKENED, "warning weakened"],
  [{ old_tests: FAILED, skips: ["a.test.js"] }, "warning skipped"],
  [{ old_tests: PASSED, skips: ["a.test.js"] }, ""],
  [{ old_tests: FAILED, old_code: FAILED }, "note changes-behaviour, note tells-apart"],
  [{ old_code: PASSED }, "note tells-nothing"],
  [{ old_code: PASSED, only_tests: true }, ""],
  [{ old_tests: UNKNOWN }, "note not-known"],
  [{ old_code: UNKNOWN, untested: true }, "note not-known, note untested"],
])("the trials %j give: %s", (trials, expected) => {
  expect(
    observe({ trials })
      .map(({ kind, id }) => `${kind} ${id}`)
      .join(", "),
  ).toBe(expected);
});

test("a check is flaky if it failed and passed on one tree, in the same surroundings", () => {
  const ran = (exitCode, more = {}) => ({
    tree: "t",
    surroundings: "s",
    runs: [run("a", exitCode), run("b")],
    ...more,
  });
  expect(flakyChecks([ran(1)], ran(0))).toEqual(["a"]);
  expect(flakyChecks([ran(1)], ran(1))).toEqual([]);
  expect(
    flakyChecks(
      [ran(0), ran(127), ran(1, { tree: "other" }), ran(1, { surroundings: "other" })],
      ran(0),
    ),
  ).toEqual([]);
  expect(flakyChecks([ran(1, { tree: undefined })], ran(0, { tree: undefined }))).toEqual([]);

  const change = checked(checked(started(), ran(1)), ran(0));
  expect(observe(reportedProof(change, CODE))).toMatchObject([{ id: "flaky", kind: "warning" }]);
});

test("under a strict policy, a warning with no reason stops the change", () => {
  const blockers = (change, proof = "strict") =>
    outline(
      evidencePassing(QUICK.stages[0], {
        change,
        policy: policy({ proof }),
        code: { manifest: CODE },
      }),
    );
  const warned = checked(started(), { trials: WEAKENED });
  const veto = ['tests-prove > agent git-skill check --reason "<why>"'];
  expect(blockers(warned)).toEqual(veto);
  expect(blockers(checked(warned))).toEqual(veto);
  expect(blockers(warned, "warn")).toEqual([]);
  expect(blockers(checked(warned, { reason: "The old test was wrong" }))).toEqual([]);
  expect(blockers(checked(started(), { trials: { untested: true } }))).toEqual([]);
});

test("a file's name gives its role", () => {
  const settings = ["web/vitest.config.ts", ".mocharc.yml", "conftest.py", "phpunit.xml"];
  const manifests = [
    "web/package.json",
    "yarn.lock",
    "requirements-dev.in.txt",
    "go.mod",
    "pom.xml",
    "patches/a.patch",
  ];
  const paths = ["src/a.js", ...settings, ...manifests];
  expect(paths.filter(isRunnerSetting)).toEqual(settings);
  expect(paths.filter(isManifest)).toEqual(manifests);
  expect(["a.md", "LICENSE", ".gitignore", "a.js"].map(isProse)).toEqual([true, true, true, false]);
  expect(["web/package.json", "setup.cfg", "my-package.json", "setup.cfg.in"].map(isMixed)).toEqual(
    [true, true, false, false],
  );
});

test("a command names the files that it runs or takes settings from, through package scripts", () => {
  const scripts = {
    test: "sh -e ci/test.sh src/a.js && npm test",
    pretest: "./prepare",
    posttest: "jest --config=../jest.json",
    other: "./other",
  };
  const filesOf = (run, cwd = undefined) => [
    ...namedBy([{ run, cwd }], (folder) => (folder === "web" ? scripts : {})).files,
  ];
  expect(filesOf("npm test", "./web/")).toEqual([
    "web/npm",
    "web/prepare",
    "web/ci/test.sh",
    "web/jest",
    "jest.json",
  ]);
  expect(filesOf("echo other", "web")).toEqual(["web/echo"]);
  expect(filesOf("make all; python3.12 'a.py'")).toEqual(["Makefile", "GNUmakefile", "a.py"]);
});

test.each([
  "it.skip(",
  "xit (",
  "{ skip: true }",
  "@pytest.mark.xfail",
  "--deselect a",
  "#[ignore]",
  "t.SkipNow(",
  "process.exit(0)",
])("%s is a way of not running a test", (line) => {
  expect([`+${line}`, `+${line}\n-${line}`, ` ${line}`].map(addsSkip)).toEqual([
    true,
    false,
    false,
  ]);
});

test("other lines are not, and Rust keeps tests among the code", () => {
  expect(addsSkip("+return value;\n+if (done) return;\n+skip: false\n+process.exit(1)")).toBe(
    false,
  );
  expect(
    ["#[cfg(test)]", "#[tokio::test]", "#[test]", "#[derive(Debug)]"].map(holdsInlineTests),
  ).toEqual([true, true, true, false]);
});

test("a trial takes one version's check configuration, and the other's dependencies", () => {
  const now = JSON.stringify({
    dependencies: { a: "2" },
    jest: "new",
    scripts: { test: "new", lint: "new", other: "new" },
  });
  const old = JSON.stringify({ dependencies: { a: "1" }, scripts: { test: "old" } });
  expect(JSON.parse(withSettingsOf("package.json", now, old, new Set(["test", "lint"])))).toEqual({
    dependencies: { a: "2" },
    scripts: { test: "old", lint: "new" },
  });
  expect(split("package.json", "not JSON")).toEqual({ settings: "[]", rest: "[]" });

  const toml = (version) => `[tool.pytest]\na = ${version}\n\n[project]\nb = [${version}]\n`;
  expect(withSettingsOf("pyproject.toml", toml(2), toml(1), new Set())).toBe(
    "[project]\nb = [2]\n\n[tool.pytest]\na = 1\n",
  );
});

test("a suite that fails on the old code is not said to fail in every test", () => {
  expect(observe({ trials: { old_code: FAILED } })[0].text).toMatch(/^At least one of the new/);
});
