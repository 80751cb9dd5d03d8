// Preloaded into a command, it kills the command at its KILL_AT-th lasting write: a file's or git's.
// Between two writes nothing changes on disk, so these are the states that a kill can leave.
const childProcess = require("node:child_process");
const fs = require("node:fs");

let stepsLeft = Number(process.env.KILL_AT);
let deletionsInARow = 0;
// The hooks that the command starts are not to be killed.
delete process.env.NODE_OPTIONS;

/** Any git command that is not listed counts as a write. */
const READS =
  /^(cat-file|check-\S+|diff\S*|for-each-ref|hook|log|ls-\S+|merge-\S+|rev-\S+|show-ref|status|symbolic-ref|var|version|worktree)$/;
/** These add objects that nothing names yet. */
const ADDS_OBJECTS = /^(commit-tree|hash-object|(un)?pack-objects|write-tree)$/;
/** Caches, locks, scratch folders, new objects, and the drafts that a rename has yet to put in place. */
const PASSING =
  /\/(dist|cache|\.cache|git-skill-\w{6}|\.git\/objects)(\/|$)|\/(install-)?lock\b|\.git-skill$/;

function step(lastAct = () => {}) {
  deletionsInARow = 0;
  if (--stepsLeft !== 0) return;
  lastAct();
  process.kill(process.pid, "SIGKILL");
}

function gitWrites(args, env = {}) {
  const command = args.find((arg, at) => arg[0] !== "-" && !/^-[cC]$/.test(args[at - 1]));
  if (!command || READS.test(command) || ADDS_OBJECTS.test(command)) return false;
  if (command === "config") return args.includes("--local");
  return !PASSING.test(env.GIT_INDEX_FILE ?? env.GIT_DIR ?? "");
}

function watch(module, name, before) {
  const real = module[name];
  module[name] = (...args) => {
    before(real, ...args);
    return real(...args);
  };
}

watch(childProcess, "spawn", (_, program, args, options) => {
  if (program === "git" && gitWrites(args, options?.env)) step();
});
watch(fs, "writeFileSync", (write, file, content) => {
  if (!PASSING.test(file)) step(() => write(file, content.slice(0, content.length / 2)));
});
for (const name of ["renameSync", "symlinkSync"])
  watch(fs, name, (_, __, to) => PASSING.test(to) || step());
watch(fs, "rmSync", (_, file) => PASSING.test(file) || step());
// A checkout deletes its files one by one, and a kill after the first stands for the rest.
watch(fs, "unlinkSync", (_, file) => {
  if (PASSING.test(file) || ++deletionsInARow > 2) return;
  const deletions = deletionsInARow;
  step();
  deletionsInARow = deletions;
});
