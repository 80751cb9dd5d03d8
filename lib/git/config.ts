// Settings, where simple-git will not do: hooks need git's variables, and it is slow to load and to return.
import type { Repository } from "./repository.ts";
import { runGit } from "./run.ts";

export async function readConfig(cwd: string, name: string): Promise<string | undefined> {
  const { stdout } = await runGit(["config", name], { cwd, accept: [1] });
  return stdout.toString().trim() || undefined;
}

/** Follows no include, which could lead to a committed file. */
export async function readOwnConfig(cwd: string, name: string): Promise<string | undefined> {
  const { stdout } = await runGit(["config", "--no-includes", name], { cwd, accept: [1] });
  return stdout.toString().trim() || undefined;
}

/** Sets one of the repository's own settings or, with no value, removes it. */
export async function writeConfig(repo: Repository, name: string, value?: string): Promise<void> {
  if (value === undefined)
    await repo.run(["config", "--local", "--unset-all", name], { accept: [5] });
  else await repo.run(["config", "--local", name, value]);
}

export async function removeConfigSection(repo: Repository, section: string): Promise<void> {
  await repo.run(["config", "--local", "--remove-section", section], { accept: [128] });
}
