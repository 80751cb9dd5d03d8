import { spawn, spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { runByShell } from "./shell.cjs";

export const projectRoot = join(import.meta.dirname, "../..");
export const launcher = join(projectRoot, "bin/git-skill.js");

/** For a process that runs many short commands, where optimising would not pay. */
export const LEAN_NODE = ["--no-opt", "--single-threaded", "--min-semi-space-size=8"];

export const scratchFolder = () => mkdtempSync(join(process.env.TEST_SCRATCH, "t-"));

export function writeFile(path, content, mode?) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  if (mode) chmodSync(path, mode);
}

/** Work that git need not do for a repository that lasts a second. */
const THRIFT = `[core]
fsync = none
compression = 0
[gc]
auto = 0
[maintenance]
auto = false
[pack]
threads = 1
[receive]
autogc = false
`;

/** An environment that shares nothing with the machine's user: its own HOME, git identity and git-skill on PATH. */
export function privateEnv(home, name = "alice") {
  const identity = `[user]\nname = ${name}\nemail = ${name}@example.com\n`;
  writeFile(join(home, ".gitconfig"), `${identity}[init]\ndefaultBranch = main\n${THRIFT}`);
  mkdirSync(join(home, "bin"));
  symlinkSync(launcher, join(home, "bin/git-skill"));
  symlinkSync(process.execPath, join(home, "bin/node"));
  return {
    HOME: home,
    // Clean checkouts go there.
    TMPDIR: process.env.TEST_SCRATCH ?? home,
    PATH: [join(home, "bin"), process.env.PATH].join(delimiter),
    LANG: "C.UTF-8",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_EDITOR: "true",
  };
}

/** Tests start these thousands of times, and only wait for them. */
const BY_SHELL = process.env.TEST_COLD ? [] : ["git", "cp"];

/** Runs a program with no terminal, as an agent's shell would. */
export function exec(program, args, options = {}) {
  const start = BY_SHELL.includes(program) ? runByShell : spawnSync;
  const result = start(program, args, { detached: true, maxBuffer: 1 << 28, ...options });
  if (result.error && result.error.code !== "EPIPE") throw result.error;
  const [stdout, stderr] = [String(result.stdout), String(result.stderr)];
  return { exitCode: result.status, stdout, stderr, output: stdout + stderr };
}

/** Several times cheaper than Node's own copy. It keeps the times, as git reads a new file again at every look. */
export function copyFolder(from, to) {
  const { exitCode, stderr } = exec("cp", ["-RPp", `${from}/.`, to]);
  if (exitCode !== 0) throw new Error(stderr);
}

/** Starts a program and lets the test wait for its output or its end. */
export function background(program, args, options) {
  const child = spawn(program, args, { detached: true, ...options });
  const running = {
    child,
    output: "",
    exited: new Promise((resolve) => child.on("close", resolve)),
  };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      running.output += chunk;
    });
  }
  return running;
}
