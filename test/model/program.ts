// Runs one copy of git-skill: as the real command, or in this process, which is several times cheaper.
import fs from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Readable } from "node:stream";
import { exec } from "../support/world.ts";

export class Program {
  constructor(public folder) {
    this.launcher = join(folder, "bin/git-skill.js");
    this.main = createRequire(import.meta.url)(join(folder, "bin/load.js")).load("model").main;
  }

  spawn(args, { cwd }) {
    return exec(process.execPath, [this.launcher, ...args], { cwd });
  }

  /** Lends the whole process to the command, so only one call may run at a time. */
  async call(args, { cwd, env = {}, input = "" }) {
    const home = process.cwd();
    const stopCapturing = captureOutput();
    Object.defineProperty(process, "stdin", { value: Readable.from([input]), configurable: true });
    Object.assign(process.env, env);
    process.chdir(cwd);

    await this.main(args);

    const { exitCode } = process;
    process.exitCode = 0;
    process.chdir(home);
    for (const name of Object.keys(env)) delete process.env[name];
    return { exitCode, output: stopCapturing() };
  }
}

/** git-skill writes straight to the descriptors of stdout and stderr. */
function captureOutput() {
  const { writeSync } = fs;
  let output = "";
  fs.writeSync = (fd, data, ...rest) => {
    if (fd > 2) return writeSync(fd, data, ...rest);
    output += data;
    return Buffer.byteLength(data);
  };
  return () => {
    fs.writeSync = writeSync;
    return output;
  };
}
