import { basename, join, sep } from "node:path";
import { watch } from "chokidar";
import { withReader } from "../ops/transaction/session.ts";
import { pathUnder } from "../system/paths.ts";
import { ARCHIVE, KIT } from "../workflow/paths.ts";
import { type Watching, watchBranches } from "./refs.ts";

/** Lets one command's several writes, or an editor's, count as one. */
const SETTLES_MS = 80;

export interface Activity extends Watching {
  /** Resolves once something may have changed since the last time it did. */
  changed(): Promise<void>;
  /** How many events it has heard so far, settled or not. */
  heard(): number;
  /** Ends the present or the next wait for a change. */
  interrupt(): void;
  /** Also hears of artifacts that are saved, but not yet committed, in these worktrees. */
  follow(worktrees: string[]): void;
}

/** Hears, from the file system, of branches that move and of worktrees that come, go or switch branch. */
export async function watchActivity(cwd: string): Promise<Activity> {
  const commonDir = await withReader(cwd, "cached", async ({ repo }) => repo.commonDir);
  let stale = false;
  let wake = () => {};
  const interrupt = () => {
    stale = true;
    wake();
  };
  const settled = setTimeout(interrupt, SETTLES_MS);
  let events = 0;
  const stir = () => {
    events++;
    settled.refresh();
  };

  // git removes a new worktree's "locked" file when its checkout is complete.
  const isHead = (path: string) => /^(HEAD|worktrees(\/[^/]+(\/(HEAD|locked))?)?)?$/.test(path);
  const heads = watch(commonDir, {
    ignoreInitial: true,
    ignored: (path) => !isHead(pathUnder(commonDir, path)),
  });
  const isRecord = (path: string) =>
    path.endsWith(join(sep, ARCHIVE)) || basename(path) === "evidence";
  const watchers = new Map([[commonDir, heads.on("all", stir).on("error", stir)]]);
  const [branches] = await Promise.all([
    watchBranches(commonDir, async () => stir()),
    new Promise<void>((resolve) => heads.once("ready", resolve)),
  ]);

  return {
    async changed() {
      if (!stale) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
      stale = false;
    },
    heard: () => events,
    interrupt,
    follow(worktrees) {
      for (const kit of worktrees
        .map((top) => join(top, KIT))
        .filter((folder) => !watchers.has(folder))) {
        const watcher = watch(kit, {
          ignoreInitial: true,
          ignored: isRecord,
          followSymlinks: false,
        });
        watchers.set(kit, watcher.on("all", stir).on("error", stir).on("ready", stir));
      }
    },
    async close() {
      await Promise.all([branches, ...watchers.values()].map((watcher) => watcher.close()));
      clearTimeout(settled);
    },
  };
}
