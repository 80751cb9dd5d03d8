import type { Repository } from "../../git/repository.ts";
import { spelled } from "../../runnable.ts";
import { CLONE_HOOKS, SCRIPTS } from "../../store/install/hook-scripts.ts";
import { type HookRoute, hookRoute } from "../../store/install/hooks.ts";
import type { Diagnosis } from "./diagnosis.ts";

/** Whether git can reach each hook from this worktree. */
export function diagnoseHooks(repo: Repository): Promise<Diagnosis[]> {
  return Promise.all(
    CLONE_HOOKS.map(async (name) => ({
      area: "git",
      subject: name,
      ...describe(name, await hookRoute(repo, name)),
    })),
  );
}

function describe(name: string, route: HookRoute): Omit<Diagnosis, "area" | "subject"> {
  if (route.by === "config") return { status: "ok", detail: "It is defined in git's config." };
  if (route.by === "stub") return { status: "ok", detail: `It is in place at ${route.file}.` };
  if (route.by === "reference-transaction")
    return {
      status: "ok",
      detail: `${route.file} is another tool's, so reference-transaction judges each commit.`,
    };

  const problem = (detail: string, repair: string) => ({
    status: "problem" as const,
    detail,
    repair,
  });
  switch (route.why) {
    case "not-installed":
      return problem(`The ${name} hook is not installed in this clone.`, spelled("init"));
    case "disabled":
      return problem(
        `git's config disables the ${name} hook.`,
        `Unset hook.${name}.enabled and hook.git-skill-${name}.enabled`,
      );
    case "no-folder":
      return problem(
        `core.hooksPath names no folder, so git runs no ${name} hook.`,
        `Unset core.hooksPath, then run ${spelled("init")}`,
      );
    case "missing":
      return problem(
        `${route.file} does not run git-skill: it is missing, replaced or not executable.`,
        spelled("init"),
      );
    case "taken":
      return problem(
        `${route.file} does not run git-skill. It is tracked or shared with other repositories, so it was left alone.`,
        `Use git 2.54 or later and run ${spelled("init")}, or end that hook, with its input unread, with: ${manualCall(name)}`,
      );
  }
}

const manualCall = (name: string) =>
  `script=$(git rev-parse --git-common-dir)/${SCRIPTS}/${name}; [ ! -f "$script" ] || . "$script"`;
