import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { inflateSync } from "node:zlib";
import type { GitObject } from "./cat-file.ts";
import type { Repository } from "./repository.ts";
import { type Finished, runGit } from "./run.ts";
import { inZlibFormat } from "./write.ts";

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
  work: (git: ScratchGit, folder: string) => Promise<T>,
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
    return work((args, accept, input) => runGit(args, { cwd: folder, env, accept, input }), folder);
  });
}

const looseFile = (folder: string, oid: string) =>
  join(folder, "objects", oid.slice(0, 2), oid.slice(2));

/** Lends the scratch repository an object that was made in memory. */
export function putInScratch(folder: string, { oid, type, size, body }: GitObject): void {
  const file = looseFile(folder, oid);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, inZlibFormat(Buffer.concat([Buffer.from(`${type} ${size}\0`), body])));
}

/** The content of an object that only the scratch repository has. git wrote it as a loose file, after a header. */
export function madeInScratch(folder: string, oid: string): Buffer | undefined {
  const file = looseFile(folder, oid);
  if (!existsSync(file)) return undefined;
  const object = inflateSync(readFileSync(file));
  return object.subarray(object.indexOf(0) + 1);
}

function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&")}"`;
}
