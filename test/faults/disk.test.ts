import { rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { exec, scratchFolder } from "../support/world.ts";
import { exhaustive, expectRecovery, play, sceneOf, stateOf } from "./recovery.ts";
import { SCENES } from "./scenes.ts";

/** Leaves this many blocks free. */
function fill(disk, blocks) {
  const { bavail, bsize } = statfsSync(disk);
  writeFileSync(join(disk, "filler"), Buffer.alloc((bavail - blocks) * bsize));
}

test.for(exhaustive ? Object.keys(SCENES) : ["agents install --user"])(
  "%s on a full disk leaves the old state or the new",
  { timeout: 3_600_000 },
  (name, { skip, onTestFinished }) => {
    const disk = scratchFolder();
    skip(
      exec("sh", ["-c", 'mount -t tmpfs -o size=8m tmpfs "$0"', disk], {}).exitCode !== 0,
      "mounting is not allowed",
    );
    onTestFinished(() => void exec("umount", ["-l", disk], {}));

    // More room lets it get further each time, until it is enough.
    const seen = new Set();
    for (let blocks = 0, done = false; !done; blocks += exhaustive ? 1 + (blocks >> 3) : 3) {
      const repo = sceneOf(name, join(disk, "repo"));
      fill(disk, blocks);
      const { exitCode, stderr } = play(name, repo, {});
      done = exitCode === 0;
      rmSync(join(disk, "filler"));
      // Most runs stop where the one before did.
      const outcome = stderr.replace(/\w*\d\w*|tmp_\w+/g, "") + stateOf(repo);
      if (!seen.has(outcome)) expectRecovery(name, repo);
      seen.add(outcome);
      rmSync(repo.top, { recursive: true });
    }
  },
);
