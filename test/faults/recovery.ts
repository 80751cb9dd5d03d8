import { execFileSync } from "node:child_process";
import { delimiter, join } from "node:path";
import { expect } from "vitest";
import { sharedFolder } from "../support/people.ts";
import { Repo, succeeded } from "../support/repo.ts";
import { copyFolder, scratchFolder, writeFile } from "../support/world.ts";
import { SCENES } from "./scenes.ts";

/** `TEST_ALL_FAULTS=1` tries every command at every step, which takes several minutes. */
export const exhaustive = process.env.TEST_ALL_FAULTS === "1";

const REAL_GIT = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();

/** An environment whose git is this script. It finds the subcommand in `$verb`, and may call `real "$@"`. */
export function gitThat(repo, script) {
  const folder = scratchFolder();
  const findVerb = "for verb; do case $verb in -c | *=*) ;; *) break ;; esac; done";
  const text = `#!/bin/sh\nreal() { '${REAL_GIT}' "$@"; }\n${findVerb}\n${script}\nreal "$@"\n`;
  writeFile(join(folder, "git"), text, 0o755);
  return { PATH: folder + delimiter + repo.human.env.PATH };
}

export function sceneOf(name, top = scratchFolder()) {
  const original = sharedFolder(`scene-${name}`, SCENES[name].build);
  copyFolder(original, top);
  return new Repo(top);
}

/** Runs a scene's command as the person. A `fault`, given as variables, needs a real process, as does a server's hook: it names its Node. */
export function play(name, repo, fault = undefined, args = SCENES[name].args()) {
  const person = fault || name.startsWith("server") ? repo.human.real() : repo.human;
  return person.with({ ...SCENES[name].env?.(repo), ...fault }).run(...args);
}

const STATE = `
  git log --format=%s; git status --porcelain -uall; git diff --cached -- README.md; git diff -- README.md src
  cat notes.txt; git config --local --get-regexp '^(skill|hook)' | sort; git config -f .git/server.git/config -l
  git --git-dir .git/server.git log --format=%s --branches
  find .git/hooks* .git/skill/hooks .git/home .git/server.git/hooks .claude ! -type d | sort
  cat .git/hooks*/* .git/server.git/hooks/* .git/home/*.json .claude/agents/*`;

/** The history, the index, the user's files, the hooks and the settings, less the random ids. */
export function stateOf(repo) {
  const { stdout } = repo.human.sh(STATE);
  return stdout.replaceAll(repo.top, "top").replace(/\b([0-9a-f]{8}|[0-9a-f]{64})\b/g, "id");
}

const outcomes = new Map();

/** The state before and after the command, when nothing goes wrong. `then` is a command that follows either. */
export function oldAndNew(name, then = "true") {
  if (!outcomes.has(name + then)) {
    const [before, after] = [sceneOf(name), sceneOf(name)];
    succeeded(play(name, after));
    const states = [before, after].map((repo) => {
      repo.human.sh(then);
      return stateOf(repo);
    });
    expect(states[0]).not.toBe(states[1]);
    outcomes.set(name + then, states);
  }
  return outcomes.get(name + then);
}

/**
 * After a fault, the next command finds the old state or the new one, and from the old one trying again works.
 * A command that takes several steps may stop between them. It has then lost nothing, and can be finished.
 */
export function expectRecovery(name, repo) {
  const [old, fresh] = oldAndNew(name);
  const { stepwise, keeps, finishWith, withoutPolicy } = SCENES[name];
  const status = repo.agent.run("status");
  if (!withoutPolicy) expect(status.exitCode, status.output).toBe(0);
  if (keeps) expect(repo.human.sh(keeps).exitCode, keeps).toBe(0);

  const state = stateOf(repo);
  if (state === fresh) return;
  if (!stepwise) expect(state).toBe(old);
  const again = play(name, repo);
  if (!finishWith || state === old) succeeded(again);
  else if (stateOf(repo) !== fresh) succeeded(play(name, repo, undefined, finishWith()));
  expect(stateOf(repo)).toBe(fresh);
}
