import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../disk/atomic.ts";
import { saveCopy } from "../../disk/saved.ts";
import { Undecided } from "../../errors.ts";
import { hooksFolderOf } from "../../git/hooks.ts";
import type { Repository } from "../../git/repository.ts";
import { launcherPath, packageRoot } from "../../package.ts";
import { shellWord } from "../../workflow/command-line.ts";
import { isUnder } from "../../workflow/paths.ts";
import { withInstallLock } from "../clone/lock.ts";
import { notesFolder } from "../clone/notes.ts";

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

function script(): string {
  const shim = readFileSync(join(packageRoot, "githooks", "pre-receive"), "utf8");
  const places = `node=${shellWord(process.execPath)}\nlauncher=${shellWord(launcherPath)}`;
  return `#!/bin/sh\n${MARK}\n${places}\n${shim.replace(/^#!.*\n/, "")}`;
}

/** Lines that somebody added cannot stay in our hook: one at its end would hide the verdict. */
function saveIfEdited(repo: Repository, file: string): void {
  const withoutPlaces = (text: string) => text.replace(/^node=.*\nlauncher=.*\n/m, "");
  if (withoutPlaces(readFileSync(file, "utf8")) !== withoutPlaces(script()))
    saveCopy(file, notesFolder(repo));
}

/** A hook that was there keeps running, first. Returns the file. */
export function installServerHook(repo: Repository): Promise<string> {
  return withInstallLock(repo, async () => {
    const file = await hookFile(repo);
    const isTaken = existsSync(file) && !isOurs(file);
    if (isTaken && existsSync(`${file}.chained`))
      throw new Undecided(
        `${file} and ${file}.chained are both other programs' hooks. Join them into the first.`,
      );
    if (isOurs(file)) saveIfEdited(repo, file);
    const makeWay = () => isTaken && renameSync(file, `${file}.chained`);
    writeAtomically(file, script(), { mode: 0o755, makeWay });
    return file;
  });
}

/** Puts back the hook that was there. Returns the file, if ours was installed. */
export function removeServerHook(repo: Repository): Promise<string | undefined> {
  return withInstallLock(repo, async () => {
    const file = await hookFile(repo);
    if (!isOurs(file)) return undefined;
    saveIfEdited(repo, file);
    if (existsSync(`${file}.chained`)) renameSync(`${file}.chained`, file);
    else rmSync(file);
    return file;
  });
}
