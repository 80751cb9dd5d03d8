import { readdirSync, readFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { packageRoot } from "../package.ts";
import { KIT } from "../workflow/paths.ts";
import { DEFAULT_SETTINGS } from "../workflow/policy.ts";

/** The schemas of the files that people and agents write. They go into the kit, for editors and for agents to read. */
const WRITTEN_BY_HAND = ["design-spec", "scope", "plan", "review", "policy", "workflow"];

/** The files that `init` copies, by their path in the user's repository. */
export function kitFiles(): Record<string, Buffer> {
  const files = readdirSync(join(packageRoot, KIT), { recursive: true, withFileTypes: true })
    .filter((item) => item.isFile())
    .map((item) => relative(packageRoot, join(item.parentPath, item.name)).replaceAll(sep, "/"));
  return Object.fromEntries([
    ...files.map((path) => [path, readFileSync(join(packageRoot, path))]),
    ...WRITTEN_BY_HAND.map((name) => `schemas/${name}.schema.json`).map((path) => [
      `${KIT}/${path}`,
      readFileSync(join(packageRoot, path)),
    ]),
  ]);
}

export function initialPolicy(target: string, checks: readonly string[], unattended: boolean): string {
  const { quick_files, quick_lines } = DEFAULT_SETTINGS.limits;
  return `# yaml-language-server: $schema=schemas/policy.schema.json
# After editing this or any other file in .skill/, sign it: git-skill policy approve
schema_version: 1

# The branch that work lands on.
target: ${JSON.stringify(target)}

# The paths that need an approval.
guarded:
  - "**"

# Every change must pass these.
checks:${checks.length > 0 ? checks.map((check) => `\n  - ${JSON.stringify(check)}`).join("") : " []"}

# The most that a quick change may touch.
limits:
  quick_files: ${quick_files}
  quick_lines: ${quick_lines}
${unattended ? "\n# The approval key needs no person, so an agent can approve its own work.\nallow_unattended_key: true\n" : ""}`;
}
