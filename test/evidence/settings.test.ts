// Check configuration that lies among the dependencies, or behind a workspace.
import { expect, test } from "vitest";
import { namedBy } from "../../lib/workflow/proving/file-roles.ts";
import { observe } from "../../lib/workflow/proving/observations.ts";
import { sortLines } from "../../lib/workflow/proving/setting-lines.ts";

test.each([
  ["npm test --workspaces --if-present", true],
  ["pnpm -r test", true],
  ["npm run all", true],
  ["cd packages/a && npm test", true],
  ["npm test", false],
])("%s reaches a member's script: %s", (run, reaches) => {
  const scripts = { "": { all: "turbo run test" }, "packages/a": { test: "sh run.sh" } };
  const { files } = namedBy([{ run }], (folder) => scripts[folder], Object.keys(scripts));
  expect(files.has("packages/a/run.sh")).toBe(reaches);
});

test.each([
  [".npmrc", "script-shell=/bin/true", (v) => `registry=${v}`],
  ["pnpm-workspace.yaml", "scriptShell: /bin/true", (v) => `catalog: { a: ${v} }`],
  ["a/Cargo.toml", "autotests=false", (v) => `[dependencies]\ntest = "${v}"`],
  ["pom.xml", "  <skipTests>true</skipTests>", (v) => `<version>${v}</version>`],
  ["build.gradle", "test { enabled = false }", (v) => `testImplementation "a:test:${v}"`],
  ["gradle.properties", "skipTests=true", (v) => `version=${v}`],
])("in %s, %s is undone and the dependencies stay new", (path, setting, dependency) => {
  const [old, now] = [dependency(1), dependency(2)];
  expect([
    sortLines(path, old, now),
    sortLines(path, old, `${setting}\n${old}`),
    sortLines(path, old, `${setting}\n${now}`),
  ]).toEqual([
    { changesRest: true, isUntried: false },
    { withOldSettings: old, changesRest: false, isUntried: false },
    { withOldSettings: now, changesRest: true, isUntried: false },
  ]);
});

test("a setting gets its old value back, and what cannot be undone is named", () => {
  const cargo = (tested, version) => `[lib]\ntest = ${tested}\n[dependencies]\na = "${version}"`;
  expect(sortLines("Cargo.toml", cargo(true, 1), cargo(false, 2)).withOldSettings).toBe(
    cargo(true, 2),
  );
  expect([
    sortLines("Cargo.toml", cargo(true, 1), '[lib]\n[dependencies]\na = "2"').isUntried,
    sortLines("pom.xml", "", "<exclude>**/CartTest.java</exclude>").isUntried,
    sortLines("build.gradle.kts", "", "tasks.test {\n  onlyIf { false }\n}").isUntried,
  ]).toEqual([true, true, true]);
  expect(observe({ trials: { untried: ["pom.xml"] } })).toMatchObject([
    { id: "untried", kind: "note", text: expect.stringContaining("not tried. Read pom.xml") },
  ]);
});
