import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect } from "vitest";
import { keyOf, sharedFolder } from "../support/people.ts";
import { CHECK, plainRepo, Repo, repoAt, SPEC } from "../support/repo.ts";
import { scratchFolder, writeFile } from "../support/world.ts";

/** `TEST_ALL_FAULTS=1` tries every command at every step, which takes several minutes. */
export const exhaustive = process.env.TEST_ALL_FAULTS === "1";

const REAL_GIT = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();

/** An environment whose git is this script. It may call `real "$@"`, and `$n` counts the calls from 1. */
export function gitThat(repo, script) {
  const folder = scratchFolder();
  const count = `set -C; n=1; until true 2>/dev/null >'${folder}'/$n; do n=$((n + 1)); done; set +C`;
  writeFile(
    join(folder, "git"),
    `#!/bin/sh\nreal() { '${REAL_GIT}' "$@"; }\n${count}\n${script}\nreal "$@"\n`,
    0o755,
  );
  return { PATH: folder + delimiter + repo.human.env.PATH };
}

export const killed = (when, test) =>
  `if [ ${test} ]; then ${when === "after" ? 'real "$@";' : ""} kill -9 $PPID; exit 1; fi`;

/** Staged, unstaged and untracked work of the user's, on paths that need no approval. */
function withOwnWork(repo) {
  if (repo.exists(".skill"))
    repo.signPolicy({
      ".skill/policy.yaml": { schema_version: 1, guarded: ["src"], checks: [CHECK] },
    });
  repo.write({ "README.md": "staged\n" });
  repo.git("add", "README.md");
  repo.write({ "README.md": "unstaged\n", "notes.txt": "untracked\n" });
  return repo;
}

const at =
  (point, files = {}) =>
  (top) => {
    const repo = withOwnWork(repoAt(point, top));
    repo.write(files);
    return repo;
  };

const afterFailedAttempt = (top) => {
  const repo = repoAt("checked", top);
  repo.commit({ "src/export.js": "BROKEN\n", "src/extra.js": "1\n" });
  withOwnWork(repo).write({ "src/export.js": "half mended\n" });
  return repo;
};

/** Every writing command: its arguments, and the repository that it starts from. */
export const SCENES = {
  init: {
    args: () => ["init", "--key", keyOf("alice"), "--check", "true", "--yes"],
    build: (top) => withOwnWork(plainRepo(top)),
  },
  start: { args: () => ["start", "csv"], build: at("initialised") },
  advance: {
    args: () => ["advance"],
    build: at("requirements_discovery", { ".skill/changes/csv/design-spec.json": SPEC }),
  },
  approve: { args: () => ["approve", "--yes"], build: at("requirements_waiting_confirmation") },
  reject: { args: () => ["reject", "-m", "No"], build: at("requirements_waiting_confirmation") },
  reopen: {
    args: () => ["reopen", "requirements_discovery", "-m", "Again"],
    build: at("implementation"),
  },
  request: { args: () => ["request", "lock.json", "-m", "Needed"], build: at("implementation") },
  check: { args: () => ["check"], build: (top) => repoAt("checked", top) },
  result: { args: () => ["approve", "--yes"], build: (top) => repoAt("review", top) },
  rollback: { args: () => ["rollback"], build: afterFailedAttempt },
  abandon: { args: () => ["abandon"], build: afterFailedAttempt },
  policy: {
    args: () => ["policy", "approve", "--yes"],
    build: at("initialised", { ".skill/policy.yaml": "schema_version: 1\nguarded: [src, lib]\n" }),
  },
  vouch: {
    args: () => ["vouch", "-m", "By hand", "--yes"],
    build(top) {
      const repo = repoAt("initialised", top);
      repo.commit({ "src/hand.js": "1\n" }, "hooks-off");
      repo.write({ "README.md": "unstaged\n" });
      return repo;
    },
  },
};

export function sceneOf(name, top = scratchFolder()) {
  cpSync(sharedFolder(`scene-${name}`, SCENES[name].build), top, { recursive: true });
  return new Repo(top);
}

/** The history, the index and the user's files, less the random ids. */
export function stateOf(repo) {
  const script =
    "git log --format=%s; git status --porcelain -uall; git diff --cached -- README.md; git diff -- README.md src; cat notes.txt";
  return repo.human.sh(script).stdout.replace(/\b[0-9a-f]{8}\b/g, "id");
}

const outcomes = new Map();

/** The state before and after the command, when nothing goes wrong. `then` is a command that follows either. */
export function oldAndNew(name, then = "true") {
  if (!outcomes.has(name + then)) {
    const [before, after] = [sceneOf(name), sceneOf(name)];
    after.human.must(...SCENES[name].args());
    const states = [before, after].map((repo) => {
      repo.human.sh(then);
      return stateOf(repo);
    });
    expect(states[0]).not.toBe(states[1]);
    outcomes.set(name + then, states);
  }
  return outcomes.get(name + then);
}

/** After a fault, the next command finds the old state or the new one. From the old one, trying again works. */
export function expectRecovery(name, repo) {
  const [old, fresh] = oldAndNew(name);
  const status = repo.agent.run("status");
  if (name !== "init") expect(status.exitCode, status.output).toBe(0);
  if (stateOf(repo) === old || name === "init") repo.human.must(...SCENES[name].args());
  expect(stateOf(repo)).toBe(fresh);
}
