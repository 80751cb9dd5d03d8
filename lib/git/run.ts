import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { Undecided } from "../errors.ts";
import { gitProgram } from "../system/programs.ts";

export interface RunOptions {
  cwd: string;
  input?: string | Buffer;
  /** Added to the environment; `undefined` removes a variable. */
  env?: NodeJS.ProcessEnv;
  /** Exit codes other than 0 that are answers rather than failures. */
  accept?: number[];
  /** Start none of the repository's hooks. */
  skipsHooks?: boolean;
}

export interface Finished {
  status: number | null;
  stdout: Buffer;
  stderr: string;
}

/** Replacement objects, grafts and a pusher's list of shallow commits would each change what history says. */
const FIXED_ENV = {
  LC_ALL: "C",
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_GRAFT_FILE: "/dev/null/none",
  GIT_SHALLOW_FILE: undefined,
  GIT_OPTIONAL_LOCKS: "0",
  GIT_LITERAL_PATHSPECS: "1",
};

/** The commands of ours that can start a hook. */
const STARTS_HOOKS = /^(update-ref|update-index|checkout-index|read-tree|write-tree|add|worktree)$/;
const NO_HOOKS = ["core.hooksPath=/dev/null", "hook.git-skill-reference-transaction.enabled=false"];

let runsHooks = true;

/** A repository's hooks may be files of its work tree, and so code that an agent has just written. */
export async function withoutHooks<T>(work: () => Promise<T>): Promise<T> {
  runsHooks = false;
  try {
    return await work();
  } finally {
    runsHooks = true;
  }
}

let bareSettings: string[] = [];

/** With safe.bareRepository=explicit, git refuses a bare repository that it comes upon. The user has named this one. */
export async function inNamedRepository<T>(work: () => Promise<T>): Promise<T> {
  bareSettings = ["-c", "safe.bareRepository=all"];
  try {
    return await work();
  } finally {
    bareSettings = [];
  }
}

export function spawnGit(
  args: string[],
  { cwd, env, skipsHooks }: RunOptions,
  stdio: StdioOptions,
): ChildProcess {
  const mayStartHook = (skipsHooks || !runsHooks) && args.some((arg) => STARTS_HOOKS.test(arg));
  const settings = mayStartHook ? NO_HOOKS.flatMap((setting) => ["-c", setting]) : [];
  const options = { cwd, env: { ...process.env, ...FIXED_ENV, ...env }, stdio };
  return spawn(gitProgram(), [...bareSettings, ...settings, ...args], options);
}

/** Feeds a child its input and collects what it prints. */
export function finished(child: ChildProcess, input?: string | Buffer): Promise<Finished> {
  const stdout: Buffer[] = [];
  let stderr = "";
  child.stdout?.on("data", (chunk) => stdout.push(chunk));
  child.stderr?.on("data", (chunk) => {
    stderr += chunk;
  });
  // A child that exits early closes the pipe; its exit code says why.
  child.stdin?.on("error", () => {}).end(input);
  return new Promise((resolve, reject) => {
    child.on("error", (cause) =>
      reject(new Undecided(`Cannot run ${child.spawnfile}: ${cause.message}`, { cause })),
    );
    child.on("close", (status) => resolve({ status, stdout: Buffer.concat(stdout), stderr }));
  });
}

export async function runGit(args: string[], options: RunOptions): Promise<Finished> {
  const stdin = options.input === undefined ? "ignore" : "pipe";
  const result = await finished(spawnGit(args, options, [stdin, "pipe", "pipe"]), options.input);
  if (result.status === 0 || options.accept?.includes(result.status ?? -1)) return result;
  throw new Undecided(
    `git ${args.find((arg) => /^[a-z-]+$/.test(arg) && arg[0] !== "-")} failed: ${result.stderr.trim()}`,
  );
}
