// Node starts a program by forking all of itself, which costs as much as most git commands do.
// A shell forks for almost nothing, so one long-lived shell starts git for this process.
const childProcess = require("node:child_process");
const { EventEmitter } = require("node:events");
const { mkdtempSync, openSync, readFileSync, writeFileSync } = require("node:fs");
const { Socket } = require("node:net");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { connect, receive, sendText } = require("./pipe.cjs");

const { spawn, spawnSync } = childProcess;
/** The shell's answers when it could not enter the folder, or start the program. */
const NOT_STARTED = [126, 127];

const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

let shell;

function startShell() {
  const folder = mkdtempSync(join(process.env.TEST_SCRATCH ?? tmpdir(), "shell-"));
  const [input, stdout, stderr] = ["input", "stdout", "stderr"].map((name) => join(folder, name));
  const pipes = connect(folder, "/bin/sh", ["-c", "exec /bin/sh <requests >answers"]);
  return { ...pipes, folder, input, stdout, stderr };
}

function commandLine(program, args, env) {
  const variables = Object.entries(env)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${quote(value)}`);
  return [...variables, ...[program, ...args].map(quote)].join(" ");
}

/** Like spawnSync, with the input and output in files. What the shell cannot do is left to Node, and its errors. */
function runByShell(program, args, { cwd = process.cwd(), env = process.env, input }) {
  shell ??= startShell();
  const line = commandLine(program, args, env);
  const byNode = () => spawnSync(program, args, { cwd, env, input, maxBuffer: Infinity });
  if (line.includes("\0") || Object.keys(env).some((name) => /\W/.test(name))) return byNode();

  if (input) writeFileSync(shell.input, input);
  const source = input ? shell.input : "/dev/null";
  const run = `${line} <${quote(source)} >${quote(shell.stdout)} 2>${quote(shell.stderr)}`;
  sendText(shell.requests, `if cd -P ${quote(cwd)}; then ${run}; echo $?; else echo 127; fi`);
  const status = receive(shell.answers);
  if (status === undefined) throw new Error(`The shell ended at: ${line}`);
  if (NOT_STARTED.includes(status)) return byNode();
  return { status, stdout: readFileSync(shell.stdout), stderr: readFileSync(shell.stderr) };
}

/** As much of a ChildProcess as `finished` in lib/git/run.ts uses. */
function childByShell(program, args, options) {
  const [child, stdin, stdout, stderr] = Array.from({ length: 4 }, () => new EventEmitter());
  let input;
  stdin.end = (given) => {
    input = given;
  };
  setImmediate(() => {
    const result = runByShell(program, args, { ...options, input });
    if (result.error) return child.emit("error", result.error);
    stdout.emit("data", result.stdout);
    stderr.emit("data", result.stderr);
    child.emit("close", result.status);
  });
  return Object.assign(child, { spawnfile: program, stdin, stdout, stderr });
}

let unusedPipes = [];

function newPipe() {
  if (unusedPipes.length === 0) {
    const folder = mkdtempSync(join(shell.folder, "pipes-"));
    unusedPipes = Array.from({ length: 200 }, (_, index) => join(folder, String(index)));
    runByShell("mkfifo", unusedPipes, {});
  }
  return unusedPipes.pop();
}

/** As much of a ChildProcess as lib/git/cat-file.ts uses. It runs until its input is closed. */
function readerByShell(program, args, { cwd, env }) {
  shell ??= startShell();
  const [input, output] = [newPipe(), newPipe()];
  const run = `cd -P ${quote(cwd)} && ${commandLine("exec", [program, ...args], env)}`;
  sendText(shell.requests, `{ ${run}; } <${quote(input)} >${quote(output)} 2>/dev/null &`);
  const stdin = new Socket({ fd: openSync(input, "w"), readable: false });
  const stdout = new Socket({ fd: openSync(output, "r"), writable: false });
  const child = Object.assign(new EventEmitter(), { stdin, stdout, unref() {} });
  stdout.on("close", () => child.emit("close"));
  return child;
}

/** Whether git-skill only feeds this program and waits for it. The processes that share a shell have no input to inherit. */
function isOnlyAwaited(program, { stdio = [], timeout } = {}) {
  if (program === "ssh-keygen") return !timeout;
  return program === "git" && stdio[1] === "pipe" && stdio[2] === "pipe";
}

/** From now on, the shell starts those programs for git-skill. */
function shareShell() {
  childProcess.spawn = (program, args, options) => {
    if (args.includes("--batch-command")) return readerByShell(program, args, options);
    return (isOnlyAwaited(program, options) ? childByShell : spawn)(program, args, options);
  };
  childProcess.spawnSync = (program, args, options) =>
    program === "git" ? runByShell("git", args, options) : spawnSync(program, args, options);
}

module.exports = { runByShell, shareShell };
