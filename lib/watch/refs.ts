import { join } from "node:path";
import { watch } from "chokidar";

export interface Watching {
  close(): Promise<void>;
}

/** chokidar drops a file's events for this long after reporting one. */
const THROTTLE_MS = 60;

/**
 * Calls back whenever a branch of the repository may have moved, in any worktree and either ref format.
 * Calls never overlap, and one always follows the last move.
 */
export async function watchBranches(commonDir: string, onMove: () => Promise<void>): Promise<Watching> {
  const places = ["refs/heads", "packed-refs", "reftable"].map((name) => join(commonDir, name));
  const relevant = (path: string) =>
    !path.endsWith(".lock") && places.some((place) => path.startsWith(place) || place.startsWith(path));
  const watcher = watch(commonDir, { ignoreInitial: true, ignored: (path) => !relevant(path), atomic: false });

  let running = Promise.resolve();
  let queued = false;
  const run = () => {
    if (queued) return;
    queued = true;
    running = running.then(() => {
      queued = false;
      return onMove();
    });
  };
  const again = setTimeout(run, THROTTLE_MS);
  watcher.on("all", () => {
    run();
    again.refresh();
  });
  await new Promise<void>((resolve) => watcher.once("ready", resolve));
  return {
    async close() {
      clearTimeout(again);
      await watcher.close();
      await running;
    },
  };
}
