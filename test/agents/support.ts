import { existsSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { sharedFolder } from "../support/people.ts";
import { exec, launcher, writeFile } from "../support/world.ts";

const NEEDED =
  "git sh ssh-keygen ssh-add env cat grep sleep script stty rm mkdir dirname basename sed ps".split(
    " ",
  );

/** A PATH on which no real agent can be found, only the stand-ins that a test puts into `$HOME/bin`. */
export function pathWithoutAgents(repo) {
  const tools = sharedFolder("tools-without-agents", (folder) => {
    symlinkSync(process.execPath, join(folder, "node"));
    for (const name of NEEDED) {
      const found = process.env.PATH.split(delimiter).find((place) =>
        existsSync(join(place, name)),
      );
      if (found) symlinkSync(join(found, name), join(folder, name));
    }
  });
  return { PATH: join(repo.home, "bin") + delimiter + tools };
}

export const standIn = (repo, program, script = "") =>
  writeFile(join(repo.home, "bin", program), `#!/bin/sh\n${script}\n`, 0o755);

/** Calls a hook as a runtime would. Whatever happens, it must exit 0. Returns its answer, if it gave one. */
export function callHook(repo, args, payload, env = {}) {
  const { exitCode, stdout, output } = exec(process.execPath, [launcher, "hook", ...args], {
    cwd: repo.top,
    env: { ...repo.agent.env, ...env },
    input: typeof payload === "string" ? payload : JSON.stringify({ cwd: repo.top, ...payload }),
  });
  if (exitCode !== 0) throw new Error(`The hook exited ${exitCode}:\n${output}`);
  return stdout ? JSON.parse(stdout) : undefined;
}
