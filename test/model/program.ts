// Runs one copy of git-skill: as the real command, or in this process, which is several times cheaper.
import { createRequire } from "node:module";
import { join } from "node:path";
import { callInProcess } from "../support/in-process.cjs";
import { exec } from "../support/world.ts";

export class Program {
  constructor(public folder) {
    this.launcher = join(folder, "bin/git-skill.js");
    this.main = createRequire(import.meta.url)(join(folder, "bin/load.js")).load("model").main;
  }

  spawn(args, { cwd }) {
    return exec(process.execPath, [this.launcher, ...args], { cwd });
  }

  call(args, { cwd, env = {}, input = "" }) {
    return callInProcess(this.main, { args, cwd, env: { ...process.env, ...env }, input });
  }
}
