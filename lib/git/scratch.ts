import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import type { Repository } from "./repository.ts";
import { type Finished, runGit } from "./run.ts";

export async function withTemporaryFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "git-skill-"));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

export type ScratchGit = (args: string[], accept?: number[], input?: Buffer) => Promise<Finished>;

/**
 * Runs git in an empty bare repository that borrows this one's objects. No config, attribute or
 * merge driver applies there, so merges and diffs give the same answer on every machine.
 */
export function withScratchGit<T>(
  repo: Repository,
  work: (git: ScratchGit, scratch: { folder: string; store: string }) => Promise<T>,
): Promise<T> {
  return withTemporaryFolder((folder) => {
    for (const name of ["objects", "refs"]) mkdirSync(join(folder, name));
    writeFileSync(join(folder, "HEAD"), "ref: refs/heads/scratch\n");
    writeFileSync(
      join(folder, "config"),
      `[core]\nrepositoryformatversion = 1\nbare = true\nattributesFile = /dev/null\n[extensions]\nobjectformat = ${repo.objects.format}\n[user]\nname = scratch\nemail = scratch\n`,
    );
    const shallow = [...repo.shallowCommits()];
    if (shallow.length > 0) writeFileSync(join(folder, "shallow"), `${shallow.join("\n")}\n`);

    const inherited = Object.keys(process.env).filter(
      (name) => name.startsWith("GIT_") && name !== "GIT_EXEC_PATH",
    );
    const stores = [process.env.GIT_OBJECT_DIRECTORY, join(repo.commonDir, "objects")].filter(
      (store) => store !== undefined,
    );
    const env = {
      ...Object.fromEntries(inherited.map((name) => [name, undefined])),
      GIT_DIR: folder,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: stores
        .map((store) => quoted(resolve(repo.top, store)))
        .join(delimiter),
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_ATTR_NOSYSTEM: "1",
    };
    const git: ScratchGit = (args, accept, input) =>
      runGit(args, { cwd: folder, env, accept, input });
    return work(git, { folder, store: join(folder, "objects") });
  });
}

function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&")}"`;
}
