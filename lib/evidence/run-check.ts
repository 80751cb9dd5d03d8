import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { existsSync, realpathSync, statSync } from "node:fs";
import { constants } from "node:os";
import { join, relative, sep } from "node:path";
import type { CheckDetails } from "../workflow/artifacts.ts";
import type { Run } from "../workflow/evidence.ts";
import { redact } from "./redact.ts";

const TAIL_CHARACTERS = 2000;
/** Far more than the tail is kept until secrets are hidden, so that the cut cannot leave half of one. */
const WINDOW_BYTES = 256 << 10;
const TIMED_OUT = 124;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** A check is the agent's code. It gets no way to the approval key, nor a hook's hold on this repository. */
const WITHHELD = [
  "SSH_AUTH_SOCK",
  "SSH_AGENT_PID",
  "SSH_ASKPASS",
  "SSH_ASKPASS_REQUIRE",
  "GPG_TTY",
  "GIT_DIR",
  "GIT_INDEX_FILE",
  "GIT_WORK_TREE",
];

/**
 * Descriptor 3 closes when git-skill dies, even by SIGKILL, and a watchman then ends the check's process group.
 * Both outputs share one pipe, so that their order is true and neither can split a secret in the other.
 */
const WATCHED = '( (read -r _ <&3; kill -9 0) >/dev/null 2>&1 & ); exec sh -c -- "$1" 2>&1 3<&-';

export interface CheckListener {
  started(check: CheckDetails): void;
  output(text: string): void;
  finished(run: Run): void;
}

/** Runs one check in a session of its own, with no terminal, and leaves no process behind. */
export async function runCheck(
  top: string,
  check: CheckDetails,
  defaultSeconds: number,
  listener?: CheckListener,
): Promise<Run> {
  listener?.started(check);
  const started = performance.now();
  const cwd = join(top, check.cwd ?? "");
  const { code, timedOut, output } = isFolderIn(top, cwd)
    ? await execute(check.run, cwd, check.timeout ?? defaultSeconds, listener)
    : { code: 127, timedOut: false, output: `${check.cwd} is not a folder of this work tree.` };
  const run = {
    run: check.run,
    cwd: check.cwd,
    exit_code: timedOut ? TIMED_OUT : code,
    timed_out: timedOut || undefined,
    duration_ms: Math.round(performance.now() - started),
    output_tail: redact(output, process.env).slice(-TAIL_CHARACTERS),
  };
  listener?.finished(run);
  return run;
}

function isFolderIn(top: string, path: string): boolean {
  if (!existsSync(path) || !statSync(path).isDirectory()) return false;
  return relative(realpathSync(top), realpathSync(path)).split(sep)[0] !== "..";
}

async function execute(command: string, cwd: string, seconds: number, listener?: CheckListener) {
  const env = { ...process.env, ...Object.fromEntries(WITHHELD.map((name) => [name, undefined])) };
  const child = spawn("sh", ["-c", WATCHED, "sh", command], {
    cwd,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore", "pipe"],
  });
  let output = "";
  child.stdout?.setEncoding("utf8").on("data", (text: string) => {
    listener?.output(text);
    output += text;
    if (output.length > 2 * WINDOW_BYTES) output = output.slice(-WINDOW_BYTES);
  });

  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    killTree(child);
  }, seconds * 1000);
  const interrupt = (signal: NodeJS.Signals) => {
    killTree(child);
    process.exit(128 + constants.signals[signal]);
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);

  const closed = new Promise((resolve) => child.on("close", resolve));
  try {
    const code = await new Promise<number>((resolve, reject) => {
      child
        .on("error", reject)
        .on("exit", (status, signal) =>
          resolve(status ?? 128 + constants.signals[signal ?? "SIGKILL"]),
        );
    });
    clearTimeout(timer);
    kill(-(child.pid as number));
    // A daemon in a session of its own may keep the pipes open.
    await Promise.race([closed, new Promise((resolve) => setTimeout(resolve, 1000).unref())]);
    return { code, timedOut, output };
  } finally {
    clearTimeout(timer);
    for (const signal of SIGNALS) process.off(signal, interrupt);
    for (const stream of child.stdio) stream?.destroy();
  }
}

/** Descendants that left the process group are found through their parents, while those still live. */
function killTree({ pid }: ChildProcess): void {
  if (pid === undefined) return;
  const table =
    spawnSync("ps", ["-A", "-o", "pid=", "-o", "ppid="], { encoding: "utf8" }).stdout ?? "";
  const rows = table.split("\n").map((row) => row.trim().split(/\s+/).map(Number));
  const family = [pid];
  for (const member of family)
    for (const [id, parent] of rows) if (id && parent === member) family.push(id);
  for (const id of [-pid, ...family]) kill(id);
}

function kill(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has already gone.
  }
}
