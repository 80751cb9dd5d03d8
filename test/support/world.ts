import { spawn, spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

export const projectRoot = join(import.meta.dirname, "../..");
export const launcher = join(projectRoot, "bin/git-skill.js");

export const scratchFolder = () => mkdtempSync(join(process.env.TEST_SCRATCH, "t-"));

export function writeFile(path, content, mode?) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  if (mode) chmodSync(path, mode);
}

/** An environment that shares nothing with the machine's user: its own HOME, git identity and git-skill on PATH. */
export function privateEnv(home, name = "alice") {
  writeFile(
    join(home, ".gitconfig"),
    `[user]\nname = ${name}\nemail = ${name}@example.com\n[init]\ndefaultBranch = main\n[core]\nfsync = none\n[gc]\nauto = 0\n[maintenance]\nauto = false\n`,
  );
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

/** Runs a program with no terminal, as an agent's shell would. */
export function exec(program, args, options) {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    encoding: "utf8",
    detached: true,
    maxBuffer: 1 << 28,
    ...options,
  });
  if (error && error.code !== "EPIPE") throw error;
  return { exitCode: status, stdout, stderr, output: stdout + stderr };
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
