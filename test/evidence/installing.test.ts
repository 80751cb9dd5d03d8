import { expect, test } from "vitest";
import {
  includedBy,
  installDigest,
  looksBuilt,
  mayBuild,
  requiresLocalCode,
} from "../../lib/workflow/proving/installing.ts";

const withScripts = (scripts) => [JSON.stringify({ scripts })];

test("every setup that init proposes is a plain install, and an unknown command is not", () => {
  const plain = [
    "set -e; npm ci",
    "corepack enable && pnpm install --frozen-lockfile",
    "cd web && yarn install --immutable",
    "bun install --frozen-lockfile",
    "uv sync --locked",
    "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install",
    "python3 -m venv .venv; .venv/bin/pip install -r ci/requirements.txt -e . pytest",
    "cargo fetch --locked",
    "go mod download",
    "./mvnw -B dependency:go-offline",
    "cp .env.example .env",
  ];
  const building = [
    "npm ci && npx prisma generate",
    "npm run sync",
    "sh prepare.sh",
    "make deps",
    "pip install .",
    "pip install packages/core",
    "uv sync --no-editable",
    "mvn install",
    "cp src/*.js node_modules",
    "cp -r src node_modules/shop",
  ];
  expect([...plain, ...building].filter((line) => mayBuild([line], []))).toEqual(building);
});

test("so is an install that runs the project's own script, or copies its package", () => {
  const generating = withScripts({ postinstall: "node generate.js" });
  const copying = ['{ "dependencies": { "core": "file:../core" } }'];
  expect(mayBuild(["npm ci"], generating)).toBe(true);
  expect(mayBuild(["npm ci --ignore-scripts", "uv sync"], generating)).toBe(false);
  expect(mayBuild(["npm ci"], withScripts({ prepare: "husky", build: "tsc" }))).toBe(false);
  expect([mayBuild(["yarn"], copying), mayBuild(["npm ci"], copying)]).toEqual([true, false]);
});

test("a requirement file may include others, or the project's own code", () => {
  const text =
    "-r base.txt\n-c../pins.txt\n--requirement=a/b.in\nflask-restful==1\n--require-hashes";
  expect(includedBy(text)).toEqual(["base.txt", "../pins.txt", "a/b.in"]);
  const plain = [
    text,
    "-e .",
    "a @ https://example.com/a.zip",
    "git+https://example.com/a",
    "# a/b",
  ];
  const local = ["a\n.", "./core", "wheels/a.whl", "a @ file:core"];
  expect([...plain, ...local].filter(requiresLocalCode)).toEqual(local);
});

test("a file outside the installers' own places may come from the code", () => {
  const own = ["node_modules/.pnpm/a/node_modules/.bin/a", ".venv/bin/python", "Cargo.lock"];
  const built = [".svelte-kit/types.ts", "node_modules/.prisma/client.js", "dist/a.js"];
  expect([...own, ...built].filter(looksBuilt)).toEqual(built);
});

test("only the parts of a package.json that an install reads count as its input", () => {
  const digest = (fields) =>
    installDigest("package.json", JSON.stringify({ name: "a", ...fields }));
  const idle = [{ scripts: { test: "jest" } }, { description: "Shop" }, { jest: {} }];
  const decisive = [{ scripts: { prepare: "husky" } }, { dependencies: { a: "1" } }, { new: 1 }];
  expect([...idle, ...decisive].filter((one) => digest(one) !== digest({}))).toEqual(decisive);
});
