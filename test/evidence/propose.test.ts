import { expect, test } from "vitest";
import { proposeFor } from "../../lib/evidence/propose.ts";
import { matcher } from "../../lib/workflow/globs.ts";
import { Repo } from "../support/repo.ts";
import { scratchFolder } from "../support/world.ts";
import { repoUnder } from "./support.ts";

const tested = { "package.json": { scripts: { test: "vitest" } } };
const FROZEN = "install --frozen-lockfile";

function projectWith(files) {
  const project = new Repo(scratchFolder());
  project.git("init", "-q", "--template=");
  project.write(files);
  return project.top;
}

test.each([
  [
    { "package.json": { scripts: { test: "vitest", lint: "biome" } } },
    [],
    ["npm test", "npm run lint"],
    "a.test.ts",
  ],
  [
    { "package.json": { scripts: { test: 'echo "Error: no test specified" && exit 1' } } },
    [],
    [],
    "test/a.js",
  ],
  [
    { "package.json": { workspaces: ["a"] }, "package-lock.json": "" },
    ["npm ci"],
    ["npm test --workspaces --if-present"],
    "a/test/b.js",
  ],
  [{ ...tested, "pnpm-lock.yaml": "" }, [`pnpm ${FROZEN}`], ["pnpm test"], "a.spec.js"],
  [
    {
      "package.json": { scripts: { build: "tsc" } },
      "pnpm-lock.yaml": "",
      "pnpm-workspace.yaml": "packages:\n",
    },
    [`pnpm ${FROZEN}`],
    ["pnpm run build", "pnpm -r test"],
    "a.spec.js",
  ],
  [{ ...tested, "yarn.lock": "" }, [`yarn ${FROZEN}`], ["yarn test"], "__tests__/a.js"],
  [
    { ...tested, "yarn.lock": "", ".yarnrc.yml": "" },
    ["yarn install --immutable"],
    ["yarn test"],
    "test.js",
  ],
  [{ ...tested, "bun.lock": "" }, [`bun ${FROZEN}`], ["bun run test"], "a.test.ts"],
  [{ "Cargo.toml": "" }, ["cargo fetch"], ["cargo test"], "tests/a.rs"],
  [
    { "Cargo.toml": "[package]\n[workspace]\n", "Cargo.lock": "" },
    ["cargo fetch --locked"],
    ["cargo test --workspace"],
    "a/tests/b.rs",
  ],
  [
    { "pyproject.toml": 'testpaths = ["testing", "src"]' },
    [],
    ["python3 -m pytest"],
    "testing/a.py",
  ],
  [
    { "pyproject.toml": "", "uv.lock": "" },
    ["uv sync --locked"],
    ["uv run pytest"],
    "src/test_a.py",
  ],
  [
    { "pyproject.toml": "", "poetry.lock": "" },
    ["POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"],
    ["poetry run pytest"],
    "tests/a.py",
  ],
  [
    { "go.mod": "", "go.sum": "", Makefile: "test:\n" },
    ["go mod download"],
    ["go test ./..."],
    "a_test.go",
  ],
  [
    { "pom.xml": "", mvnw: "" },
    ["./mvnw -B dependency:go-offline"],
    ["./mvnw -B test"],
    "src/test/java/A.java",
  ],
  [{ "build.gradle.kts": "" }, [], ["gradle --no-daemon test"], "app/src/test/A.kt"],
  [{ Makefile: "test := 1\ncheck: all\n" }, [], ["make check"], undefined],
])("a project with %j gets the setup %j and the checks %j", async (files, setup, checks, aTest) => {
  const proposed = await proposeFor(projectWith(files));
  expect(proposed).toMatchObject({ setup, checks });
  expect([aTest, "src/a.py"].filter(Boolean).filter(matcher(proposed.tests))).toEqual(
    [aTest].filter(Boolean),
  );
});

test("the proposed tests lose none that the default knows", async () => {
  const { tests } = await proposeFor(projectWith({ "pyproject.toml": "" }));
  const usual = ["app/tests.py", "spec/a.rb", "a_test.go"];
  expect(usual.filter(matcher(tests))).toEqual(usual);
});

test("a check that the person names gets only the setup that it would use", async () => {
  const top = projectWith({
    ...tested,
    "package-lock.json": "",
    "pyproject.toml": "",
    "uv.lock": "",
  });
  expect(await proposeFor(top, ["pytest"])).toMatchObject({
    setup: ["npm ci"],
    checks: ["pytest"],
  });
  expect((await proposeFor(top, ["uv run pytest"])).setup).toEqual(["npm ci", "uv sync --locked"]);
});

test("upgrade proposes what the policy has not settled, unless it is to be kept", () => {
  const repo = repoUnder({ checks: ["true"] }, { ...tested, "package-lock.json": "" });
  repo.signPolicy({ ".skill/kit.json": { version: "0.0.1", files: {} }, ".skill/SKILL.md": null });
  const paths = (...args) =>
    repo.human.json("upgrade", "-n", ...args).files.map(({ path }) => path);
  expect(paths("--keep", ".skill/policy.yaml")).toEqual([".skill/SKILL.md"]);
  expect(repo.human.must("upgrade", "--yes").stdout).toContain("npm ci");
  expect(repo.agent.json("policy").settings).toMatchObject({ checks: ["true"], setup: ["npm ci"] });
});

test.each([
  ["package-lock.json", tested, [], "npm test"],
  ["pnpm-lock.yaml", tested, [], "pnpm test"],
  ["Cargo.lock", { "Cargo.toml": "" }, ["cargo fetch"], "cargo test"],
  ["uv.lock", { "pyproject.toml": "" }, ["uv sync"], "uv run pytest"],
])("no setup counts on a %s that git ignores", async (lockfile, files, setup, check) => {
  const top = projectWith({ ...files, [lockfile]: "", ".gitignore": lockfile });
  expect(await proposeFor(top)).toMatchObject({ setup, checks: [check] });
});
