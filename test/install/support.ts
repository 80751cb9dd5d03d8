import { cpSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { sharedFolder } from "../support/people.ts";
import { Repo, succeeded } from "../support/repo.ts";
import { exec, projectRoot } from "../support/world.ts";

/** npm keeps the caller's environment, which names the registry and the cache. */
export function npm(cwd, ...args) {
  return succeeded(exec("npm", [...args, "--no-audit", "--no-fund"], { cwd })).stdout.trim();
}

/** A repository of this project's files as they are now, with nothing installed or built. */
export function sourceRepository() {
  return sharedFolder("source", (draft) => {
    const listed = exec("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
      cwd: projectRoot,
    });
    for (const path of succeeded(listed).stdout.split("\0")) {
      if (path && path !== "node_modules" && existsSync(join(projectRoot, path)))
        cpSync(join(projectRoot, path), join(draft, path), { verbatimSymlinks: true });
    }
    const repo = new Repo(draft);
    repo.git("init", "-q");
    repo.commit();
  });
}

export function tarball() {
  const folder = sharedFolder("tarball", (draft) => {
    npm(sourceRepository(), "pack", "--pack-destination", draft);
  });
  return join(folder, readdirSync(folder)[0]);
}
