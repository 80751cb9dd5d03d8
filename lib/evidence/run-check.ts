import { existsSync, realpathSync, statSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { endFamily, endOrphans, startWatched } from "../system/family.ts";
import { isInside } from "../system/paths.ts";
import type { CheckDetails } from "../workflow/artifacts.ts";
import type { Run } from "../workflow/evidence.ts";
import { checkEnvironment } from "./environment.ts";
import { keepLog } from "./logs.ts";
import { redact } from "./redact.ts";

/** Of a longer output, this much of the start and of the end is kept. */
const KEPT_CHARACTERS = 4 << 20;
const TIMED_OUT = 124;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Ends the check's process group when git-skill dies. */
const WATCHMAN = '( (read -r _ <&3; kill -9 0) >/dev/null 2>&1 & ); exec "$@" 3<&-';

/** A run, with what is never committed. */
export interface Result {
  run: Run;
  output: string;
  log?: string;
}

/** Why a command runs, where it is not as a check of the commit. A trial's failure is an answer, not a fault. */
export type Purpose = "setup" | "old tests" | "old code";

export interface CheckListener {
  started(check: CheckDetails, purpose?: Purpose): void;
  output(text: string): void;
  finished(result: Result, purpose?: Purpose): void;
}

export interface Launch {
  env: NodeJS.ProcessEnv;
  /** The sandbox's command line, up to the program that it runs. */
  wrapper?(cwd: string): string[];
}

export interface RunOptions {
  /** The time limit of a check that sets none. */
  seconds: number;
  /** The folder for its log. */
  logs: string;
  launch?: Launch;
  purpose?: Purpose;
  listener?: CheckListener;
  /** Ends the check, and throws. */
  signal?: AbortSignal;
  /** The caller hears Ctrl-C itself, and aborts `signal`. Otherwise Ctrl-C ends the check and this process. */
  hearsInterrupts?: boolean;
}

/** Runs one check in a session of its own, with no terminal, and leaves no process behind. */
export async function runCheck(
  top: string,
  check: CheckDetails,
  options: RunOptions,
): Promise<Result> {
  const { listener, purpose, signal } = options;
  signal?.throwIfAborted();
  listener?.started(check, purpose);
  const started = process.uptime();
  const cwd = join(top, check.cwd ?? "");
  const seconds = check.timeout ?? options.seconds;
  const ended = isFolderIn(top, cwd)
    ? await untilInterrupted(options, (signal) =>
        execute(check.run, cwd, { ...options, seconds, signal }),
      )
    : { code: 127, timedOut: false, output: `${check.cwd} is not a folder of this commit.` };
  const duration = Math.round((process.uptime() - started) * 1000);
  signal?.throwIfAborted();

  // An agent reads the log, and may have been kept from these variables.
  const output = ended.output && redact(ended.output, process.env);
  const { digest, file } = keepLog(options.logs, output);
  const run = {
    run: check.run,
    cwd: check.cwd,
    exit_code: ended.timedOut ? TIMED_OUT : ended.code,
    timed_out: ended.timedOut || undefined,
    duration_ms: duration,
    output_digest: digest,
  };
  const result = { run, output, log: file };
  listener?.finished(result, purpose);
  return result;
}

function isFolderIn(top: string, path: string): boolean {
  if (!existsSync(path) || !statSync(path).isDirectory()) return false;
  return isInside(realpathSync(path), realpathSync(top));
}

/** Listens for Ctrl-C before the work starts, since a check may be running by the time that this process goes on. */
async function untilInterrupted<T>(
  { signal, hearsInterrupts }: RunOptions,
  work: (signal?: AbortSignal) => Promise<T>,
): Promise<T> {
  if (hearsInterrupts) return work(signal);
  const interrupted = new AbortController();
  const interrupt = (name: NodeJS.Signals) => {
    interrupted.abort();
    process.exit(128 + constants.signals[name]);
  };
  for (const name of SIGNALS) process.on(name, interrupt);
  try {
    return await work(signal ? AbortSignal.any([signal, interrupted.signal]) : interrupted.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, interrupt);
  }
}

/** Collects output. It cuts between lines, so that it leaves no half of a secret. */
function collector() {
  let [start, end] = ["", ""];
  let isCut = false;
  return {
    add(text: string) {
      if (start.length < KEPT_CHARACTERS) start += text;
      else end += text;
      if (end.length < 2 * KEPT_CHARACTERS) return;
      end = end.slice(-KEPT_CHARACTERS);
      isCut = true;
    },
    text() {
      if (!isCut) return start + end;
      const before = start.slice(0, start.lastIndexOf("\n") + 1);
      return `${before}[the middle is left out]${end.slice(end.indexOf("\n"))}`;
    },
  };
}

async function execute(command: string, cwd: string, options: RunOptions) {
  const { seconds, listener, signal, launch = { env: checkEnvironment() } } = options;
  const wrapper = launch.wrapper?.(cwd) ?? [];
  const shell = launch.wrapper ? "/bin/sh" : "sh";
  // Both outputs share one pipe, so that their order is true and neither can split a secret in the other.
  const script = `exec 2>&1; ${command}`;
  const child = startWatched(WATCHMAN, [...wrapper, shell, "-c", script], {
    cwd,
    env: launch.env,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const stop = () => endFamily(child);
  const output = collector();
  // The second has only what the sandbox or the shell says before the script starts.
  for (const stream of [child.stdout, child.stderr])
    stream?.setEncoding("utf8").on("data", (text: string) => {
      listener?.output(text);
      output.add(text);
    });

  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    stop();
  }, seconds * 1000);
  signal?.addEventListener("abort", stop);

  const closed = new Promise((resolve) => child.on("close", resolve));
  try {
    const code = await new Promise<number>((resolve, reject) => {
      child
        .on("error", reject)
        .on("exit", (status, name) =>
          resolve(status ?? 128 + constants.signals[name ?? "SIGKILL"]),
        );
    });
    clearTimeout(timer);
    endOrphans(child);
    // A daemon in a session of its own may keep the pipes open.
    await Promise.race([closed, new Promise((resolve) => setTimeout(resolve, 1000).unref())]);
    return { code, timedOut, output: output.text() };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", stop);
    for (const stream of child.stdio) stream?.destroy();
  }
}
