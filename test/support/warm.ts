// Most commands in a test only lead up to what it is about, and most of their time is Node starting and warming up.
// So those run in one long-lived process for each worker. TEST_COLD=1 starts the real command for all of them.
import { execFileSync, spawn } from "node:child_process";
import { openSync } from "node:fs";
import { join } from "node:path";
import { receive, send } from "./pipe.cjs";
import { launcher, scratchFolder } from "./world.ts";

/** These keep nothing in their process, and leave nothing running. */
const STATELESS = new Set(
  "init policy start advance check approve vouch request reject reopen rollback abandon verify status next".split(
    " ",
  ),
);

export const mayRunWarm = ([command]) => !process.env.TEST_COLD && STATELESS.has(command);

let pipes;

function startWarmProcess() {
  const folder = scratchFolder();
  const [requests, answers] = [join(folder, "requests"), join(folder, "answers")];
  execFileSync("mkfifo", [requests, answers]);
  const args = [join(import.meta.dirname, "warm-process.cjs"), launcher, requests, answers];
  // With no terminal, as for the real command. It ends when this worker closes the pipe.
  spawn(process.execPath, args, { detached: true, stdio: "ignore", env: {} }).unref();
  return { requests: openSync(requests, "w"), answers: openSync(answers, "r") };
}

export function runWarm(args, { cwd, env }) {
  pipes ??= startWarmProcess();
  send(pipes.requests, { args, cwd, env });
  const answer = receive(pipes.answers);
  if (answer) return { ...answer, output: answer.stdout + answer.stderr };
  pipes = undefined;
  throw new Error(`git-skill ${args.join(" ")} ended the warm process. Try it with TEST_COLD=1.`);
}
