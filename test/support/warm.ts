// Most of a command's time, and of a hook's, is Node starting and warming up. So each worker has one long-lived
// process that runs them. cold.ts switches that off for one test, and TEST_COLD=1 for all.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "../../lib/workflow/command-line.ts";
import { connect, receive, send } from "./pipe.cjs";
import { LEAN_NODE, launcher, scratchFolder, writeFile } from "./world.ts";

/** These keep nothing in their process, and leave nothing running. */
const STATELESS = new Set(
  `abandon advance agents answer approve check doctor graph history inbox init land log manual next policy
  reject reopen reply request review rollback server spec start status uninstall upgrade verify vouch why`.split(
    /\s+/,
  ),
);

export const isWarm = {
  commands: !process.env.TEST_COLD,
  hooks: !process.env.TEST_COLD && process.platform === "linux",
};

export const mayRunWarm = ([command]) => isWarm.commands && STATELESS.has(command);

let warm;

function startWarmProcess() {
  const folder = scratchFolder();
  const relay = readFileSync(join(import.meta.dirname, "relay.sh"), "utf8");
  const script = `#!/bin/sh\nnode=${shellWord(process.execPath)}\n${relay}`;
  writeFile(join(folder, "node"), script, 0o755);

  const args = [...LEAN_NODE, join(import.meta.dirname, "warm-process.cjs"), launcher, folder];
  return { folder, ...connect(folder, process.execPath, args) };
}

export function runWarm(args, { cwd, env }) {
  warm ??= startWarmProcess();
  send(warm.requests, { args, cwd, env });
  const answer = receive(warm.answers);
  if (answer) return { ...answer, output: answer.stdout + answer.stderr };
  warm = undefined;
  throw new Error(`git-skill ${args.join(" ")} ended the warm process. Try it with TEST_COLD=1.`);
}

/** For a git that the test waits for. Its hooks' scripts run as installed, and reach the warm process instead of Node. */
export function withWarmHooks(env) {
  if (!isWarm.hooks) return env;
  warm ??= startWarmProcess();
  return { ...env, TEST_WARM: warm.folder };
}
