import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { keyOf } from "../support/people.ts";
import { CHECK } from "../support/repo.ts";
import { writeFile } from "../support/world.ts";

export const gitMinor = Number(
  execFileSync("git", ["version"], { encoding: "utf8" }).split(".")[1],
);
export const hasConfigHooks = gitMinor >= 54;
export const hasReftable = gitMinor >= 45;

export function setUp(repo) {
  repo.human.must("init", "--key", keyOf("alice"), "--check", CHECK, "--yes");
  return repo;
}

export const writeHook = (path, body) => writeFile(path, `#!/bin/sh\n${body}\n`, 0o755);

/** The lines that a test's hooks have appended to `$HOME/log`. */
export function logOf({ home }) {
  return existsSync(join(home, "log"))
    ? readFileSync(join(home, "log"), "utf8").trimEnd().split("\n")
    : [];
}

/** An agent whose every start of Node adds a line to the log. */
export function countingAgent(repo) {
  const preload = join(repo.home, "count.cjs");
  writeFileSync(
    preload,
    'require("node:fs").appendFileSync(process.env.HOME + "/log", process.argv[3] + "\\n");',
  );
  return repo.agent.with({ NODE_OPTIONS: `--require "${preload}"` });
}

export function expectRefused(result, rule = "code-in-stage") {
  expect(result.stderr).toContain(`[${rule}]`);
  expect(result.exitCode).not.toBe(0);
}

/** Code with no open change is refused with and without --no-verify. Leaves the repository as it was. */
export function expectGuarded(repo) {
  const head = repo.head();
  repo.write({ "stray.js": "1\n" });
  repo.git("add", "stray.js");
  for (const flags of [[], ["--no-verify"]])
    expectRefused(repo.agent.git("commit", "-m", "Stray", ...flags));
  expect(repo.head()).toBe(head);
  repo.git("rm", "-qf", "stray.js");
}

/** An illegal commit on top of `parent` that no ref holds. */
export function danglingCommit(repo, parent = "HEAD") {
  const script = `export GIT_INDEX_FILE=$HOME/index; git read-tree ${parent}
    git update-index --add --cacheinfo 100644,$(echo stray | git hash-object -w --stdin),stray.js
    GIT_COMMITTER_NAME=plumber git commit-tree -p ${parent} -m Stray $(git write-tree)`;
  return repo.agent.sh(script).stdout.trim();
}
