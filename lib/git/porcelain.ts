import type { SimpleGit } from "simple-git";
import { Undecided } from "../errors.ts";

const CONFIG_VARIABLES = ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];

/** simple-git, for everyday commands. Nothing that feeds a judge goes through it: it drops git's hook variables. */
export async function porcelain(cwd: string): Promise<SimpleGit> {
  const { simpleGit } = await import("simple-git");
  return simpleGit({
    baseDir: cwd,
    allowConfig: ["skill.*"],
    allowEnvironment: CONFIG_VARIABLES,
    // By default a failure that prints nothing on stderr counts as success.
    errors: (error, { exitCode, stdErr }) =>
      exitCode === 0
        ? error
        : new Undecided(Buffer.concat(stdErr).toString().trim() || `git exited with ${exitCode}.`),
  });
}

/** Records one choice of the person's. simple-git waits 50 ms after a silent command, so for several use `writeConfig`. */
export async function saveSetting(cwd: string, name: string, value: string): Promise<void> {
  await (await porcelain(cwd)).addConfig(name, value);
}
