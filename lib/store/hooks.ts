import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../git/repository.ts";
import { launcherPath, packageRoot } from "../package.ts";
import { shellWord } from "../workflow/finding.ts";

const MARK = "# Installed by git-skill.";

/** A hook file: where this install lies, then the shared functions, then the shim. */
function hookScript(name: string): string {
  const shim = (file: string) => readFileSync(join(packageRoot, "githooks", file), "utf8").replace(/^#!.*\n/, "");
  const places = `node=${shellWord(process.execPath)}\nlauncher=${shellWord(launcherPath)}`;
  return `#!/bin/sh\n${MARK}\n${places}\n\n${shim("common.sh")}\n${shim(name)}`;
}

/** Writes into the hooks folder that git uses. A hook that was there keeps running, first. Returns the files. */
export async function installHooks(repo: Repository, names: string[]): Promise<string[]> {
  const folder = await repo.output(["rev-parse", "--path-format=absolute", "--git-path", "hooks"]);
  mkdirSync(folder, { recursive: true });
  return names.map((name) => {
    const file = join(folder, name);
    if (existsSync(file) && !readFileSync(file, "utf8").includes(MARK)) renameSync(file, `${file}.chained`);
    writeFileSync(`${file}.new`, hookScript(name), { mode: 0o755 });
    renameSync(`${file}.new`, file);
    return file;
  });
}
