import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Undecided } from "../../errors.ts";
import { hooksFolderOf } from "../../git/hooks.ts";
import type { Repository } from "../../git/repository.ts";
import { launcherPath, packageRoot } from "../../package.ts";
import { shellWord } from "../../workflow/command-line.ts";
import { isUnder } from "../../workflow/paths.ts";
import { writeExecutable } from "./hook-folder.ts";

const MARK = "# Installed by git-skill server.";

const isOurs = (file: string) => existsSync(file) && readFileSync(file, "utf8").includes(MARK);

/** Gitea and Forgejo rewrite `pre-receive`, and have it run every file in `pre-receive.d`. */
async function hookFile(repo: Repository): Promise<string> {
  const folder = await hooksFolderOf(repo);
  if (!isUnder(folder, repo.commonDir))
    throw new Undecided(
      `core.hooksPath is ${folder}, which other repositories may share. Set it to a folder inside ${repo.commonDir}.`,
    );
  const plain = join(folder, "pre-receive");
  const dispatches =
    existsSync(plain) && !isOurs(plain) && /\.d\/\*/.test(readFileSync(plain, "utf8"));
  return dispatches && existsSync(`${plain}.d`) ? join(`${plain}.d`, "git-skill") : plain;
}

/** A hook that was there keeps running, first. Returns the file. */
export async function installServerHook(repo: Repository): Promise<string> {
  const file = await hookFile(repo);
  const shim = readFileSync(join(packageRoot, "githooks", "pre-receive"), "utf8").replace(
    /^#!.*\n/,
    "",
  );
  const script = `#!/bin/sh\n${MARK}\nnode=${shellWord(process.execPath)}\nlauncher=${shellWord(launcherPath)}\n${shim}`;
  if (existsSync(file) && !isOurs(file)) {
    if (existsSync(`${file}.chained`))
      throw new Undecided(
        `${file} and ${file}.chained are both other programs' hooks. Join them into the first.`,
      );
    renameSync(file, `${file}.chained`);
  }
  writeExecutable(file, script);
  return file;
}

/** Puts back the hook that was there. Returns the file, if ours was installed. */
export async function removeServerHook(repo: Repository): Promise<string | undefined> {
  const file = await hookFile(repo);
  if (!isOurs(file)) return undefined;
  if (existsSync(`${file}.chained`)) renameSync(`${file}.chained`, file);
  else rmSync(file);
  return file;
}
