import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export default function setup() {
  // Build the bundle once, before the workers race for it.
  execFileSync(process.execPath, [
    join(import.meta.dirname, "../../bin/git-skill.js"),
    "--version",
  ]);
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "git-skill-test-")));
  process.env.TEST_SCRATCH = scratch;
  // Removing hundreds of repositories in this process would stall its workers' shutdown.
  return () => spawn("rm", ["-rf", scratch], { detached: true, stdio: "ignore" }).unref();
}
