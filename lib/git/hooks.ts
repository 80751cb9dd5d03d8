// What git says about its own hooks.
import type { Repository } from "./repository.ts";

/** git runs hooks that its config defines from version 2.54 on. */
export async function hasConfigHooks(repo: Repository): Promise<boolean> {
  const version = await repo.output(["version"]);
  const [major = 0, minor = 0] = (version.match(/\d+/g) ?? []).map(Number);
  return major > 2 || minor >= 54;
}

/** The folder of git's own programs, which tells one install of git from another. */
export const execPathOf = (repo: Repository) => repo.output(["--exec-path"]);

/** Whether the config defines a hook of this name for an event. An older git knows of none. */
export async function configHookState(
  repo: Repository,
  event: string,
  name: string,
): Promise<"enabled" | "disabled" | undefined> {
  // A line for each hook, which says more than its name only if it is disabled.
  const listed = await repo.lines(["hook", "list", event], { accept: [1, 129] });
  if (listed.includes(name)) return "enabled";
  return listed.some((line) => line.includes(name)) ? "disabled" : undefined;
}

/** `core.hooksPath` in the worktree at `top`. What `git -c` sets is gone with this process, and does not count. */
export async function lastingHooksPath(repo: Repository, top: string): Promise<string | undefined> {
  if (top === repo.top && !repo.config.has("core.hookspath")) return undefined;
  const flags = ["-z", "--show-scope", "--type=path", "--get-all"];
  const answer = await repo.output(["-C", top, "config", ...flags, "core.hooksPath"], {
    accept: [1],
  });
  const fields = answer.split("\0");
  return fields.findLast((_, at) => at % 2 === 1 && fields[at - 1] !== "command");
}

export const hooksFolderOf = (repo: Repository) =>
  repo.output(["rev-parse", "--path-format=absolute", "--git-path", "hooks"]);
