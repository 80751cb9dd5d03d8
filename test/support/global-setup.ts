import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export default function setup() {
  // Build the bundle once, before the workers race for it.
  execFileSync(process.execPath, [join(import.meta.dirname, "../../bin/git-skill.js"), "--version"]);
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "git-skill-test-")));
  process.env.TEST_SCRATCH = scratch;
  return () => rmSync(scratch, { recursive: true, force: true });
}
