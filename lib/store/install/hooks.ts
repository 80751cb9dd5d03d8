// Installs and removes a clone's hooks. It never sets core.hooksPath: husky, lefthook and pre-commit.com all mind that.

import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../disk/atomic.ts";
import { errorCode } from "../../errors.ts";
import { removeConfigSection, writeConfig } from "../../git/config.ts";
import { configHookState, execPathOf, hasConfigHooks } from "../../git/hooks.ts";
import type { Repository } from "../../git/repository.ts";
import { listWorktrees } from "../../git/worktrees.ts";
import { withInstallLock } from "../clone/lock.ts";
import { HookFolder } from "./hook-folder.ts";
import { CLONE_HOOKS, configCommand, hookScript, reliesOnConfig, SCRIPTS } from "./hook-scripts.ts";

const friendlyName = (name: string) => `git-skill-${name}`;
const section = (name: string) => `hook.${friendlyName(name)}`;
const scriptFile = (repo: Repository, name: string) => join(repo.commonDir, SCRIPTS, name);

async function worktreeTops(repo: Repository): Promise<string[]> {
  const listed = await listWorktrees(repo);
  return [...new Set([repo.top, ...listed.map(({ worktree }) => worktree)])];
}

/** Each worktree's hooks folder, and the one that husky will switch to when the project's packages are installed. */
async function hookFolders(repo: Repository): Promise<HookFolder[]> {
  const tops = await worktreeTops(repo);
  const used = await Promise.all(tops.map((top) => HookFolder.usedIn(repo, top)));
  const coming = tops
    .filter((top) => existsSync(join(top, ".husky")))
    .map((top) => new HookFolder(repo, top, join(top, ".husky", "_")));
  return distinct([...used.filter((folder) => folder !== undefined), ...coming]);
}

const distinct = (folders: HookFolder[]) =>
  folders.filter(({ path }, index) => folders.findIndex((other) => other.path === path) === index);

/** Hooks that were there keep running. Returns the files written; `hookRoute` says whether git reaches them. Hold the install lock. */
export async function installHooks(repo: Repository, names: string[]): Promise<string[]> {
  const [inConfig, execPath, folders] = await Promise.all([
    hasConfigHooks(repo),
    execPathOf(repo),
    hookFolders(repo),
  ]);
  const files: string[] = [];
  for (const name of names) {
    const script = hookScript(name, inConfig ? execPath : undefined);
    writeAtomically(scriptFile(repo, name), script, { mode: 0o755 });
    files.push(scriptFile(repo, name));
    if (inConfig) {
      await removeConfigSection(repo, section(name));
      // git refuses to run while a hook has an event but no command.
      await writeConfig(repo, `${section(name)}.command`, configCommand(name));
      await writeConfig(repo, `${section(name)}.event`, name);
    }
    for (const folder of folders) {
      // An editor may bring an older git of its own. A stub for reference-transaction would add seven shells a commit.
      if (inConfig && (name !== "pre-commit" || existsSync(folder.fileFor(name)))) continue;
      const stub = await folder.add(name).catch(unlessReadOnly);
      if (stub) files.push(stub);
    }
  }
  return files;
}

function unlessReadOnly(error: unknown): undefined {
  const code = errorCode(error) ?? errorCode((error as Error).cause);
  if (!["EACCES", "EPERM", "EROFS"].includes(code ?? "")) throw error;
  return undefined;
}

/** Adds the stubs that this git needs: husky or lefthook has put them out of use, or a newer git installed the hooks. */
export async function mendHooks(repo: Repository): Promise<void> {
  const script = scriptFile(repo, "reference-transaction");
  if (!existsSync(script)) return;
  const inConfig = reliesOnConfig(readFileSync(script, "utf8"));
  if (inConfig && (await hasConfigHooks(repo))) return;
  const folder = await HookFolder.usedIn(repo, repo.top);
  if (!folder) return;
  for (const name of CLONE_HOOKS) {
    const isMissing = !folder.calls(name) && (inConfig || folder.isManaged(name));
    if (!isMissing || !(await folder.mayTake(name))) continue;
    // An uninstall may have had the lock first.
    const add = async () => existsSync(script) && folder.add(name);
    await withInstallLock(repo, add).catch(unlessReadOnly);
  }
}

/** Whether a hook of somebody else's may want to hear that a ref moves. One that the config defines hears it anyway. */
export function othersWatchRefs(repo: Repository): boolean {
  if (repo.config.has("core.hookspath")) return true;
  const folder = new HookFolder(repo, repo.top, join(repo.commonDir, "hooks"));
  return folder.runsOthers("reference-transaction");
}

export type HookRoute =
  | { by: "config" }
  | { by: "stub"; file: string }
  /** Another tool has the place, and reference-transaction does this hook's work. */
  | { by: "reference-transaction"; file: string }
  | { by: "nothing"; why: "not-installed" | "disabled" | "no-folder" }
  | { by: "nothing"; why: "missing" | "taken"; file: string };

/** How the git on PATH gets to one of our hooks in this worktree. */
export async function hookRoute(repo: Repository, name: string): Promise<HookRoute> {
  if (!existsSync(scriptFile(repo, name))) return { by: "nothing", why: "not-installed" };
  const inConfig = await configHookState(repo, name, friendlyName(name));
  if (inConfig === "enabled") return { by: "config" };
  if (inConfig === "disabled") return { by: "nothing", why: "disabled" };
  const folder = await HookFolder.usedIn(repo, repo.top);
  if (!folder) return { by: "nothing", why: "no-folder" };
  const file = folder.fileFor(name);
  if (folder.calls(name)) return { by: "stub", file };
  if (name === "pre-commit" && existsSync(file) && folder.calls("reference-transaction"))
    return { by: "reference-transaction", file };
  return { by: "nothing", why: (await folder.mayTake(name)) ? "missing" : "taken", file };
}

/** Restores the hooks that ours replaced. Returns the files removed. Hold the install lock. */
export async function removeHooks(repo: Repository): Promise<string[]> {
  const scripts = CLONE_HOOKS.map((name) => scriptFile(repo, name)).filter(existsSync);
  const folders = distinct([
    ...(await hookFolders(repo)),
    new HookFolder(repo, repo.top, join(repo.commonDir, "hooks")),
  ]);
  const stubs = folders.flatMap((folder) => folder.remove(CLONE_HOOKS));
  for (const name of CLONE_HOOKS) await removeConfigSection(repo, section(name));
  for (const script of scripts) rmSync(script);
  const folder = join(repo.commonDir, SCRIPTS);
  if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
  return [...scripts, ...stubs];
}
