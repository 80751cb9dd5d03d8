import { writeConfig } from "../../git/config.ts";
import { LAUNCHER_SETTING } from "../../package.ts";
import { withInstallLock } from "../../store/clone/lock.ts";
import { forgetWatchedTips } from "../../store/clone/watch-notes.ts";
import { removeHooks } from "../../store/install/hooks.ts";
import { withReader } from "../transaction/session.ts";
import { removeCheckouts } from "./checkouts.ts";

/** Undoes what is local to this clone, so it needs no signature. The pin stays: a later `init` must find the same root. */
export function uninstall(cwd: string): Promise<{ removed: string[] }> {
  return withReader(cwd, "cached", async ({ repo }) => {
    const removed = await withInstallLock(repo, async () => {
      const files = await removeHooks(repo);
      await writeConfig(repo, LAUNCHER_SETTING, undefined);
      return files;
    });
    forgetWatchedTips(repo);
    removeCheckouts(repo);
    return { removed };
  });
}
