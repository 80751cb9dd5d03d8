import { lstatSync, readdirSync, rmdirSync, unlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Delta, Entry } from "../workflow/manifest.ts";
import type { Repository } from "./repository.ts";

const nulTerminated = (items: readonly string[]) => items.map((item) => `${item}\0`).join("");

/** Paths that differ from HEAD in the index or on disk. An untracked folder ends with a slash. */
export async function dirtyPaths(repo: Repository, untracked: "no" | "normal" | "all"): Promise<string[]> {
  const flags = [
    "--porcelain",
    "-z",
    "--no-renames",
    "--ignore-submodules=untracked",
    `--untracked-files=${untracked}`,
  ];
  return (await repo.output(["status", ...flags]))
    .split("\0")
    .filter(Boolean)
    .map((line) => line.slice(3));
}

/** The ids that these files would have if added, with git's filters applied. */
export function hashFiles(repo: Repository, paths: string[], store: boolean): Promise<string[]> {
  if (paths.length === 0) return Promise.resolve([]);
  const quoted = paths.map((path) => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"\n`);
  return repo.lines(["hash-object", ...(store ? ["-w"] : []), "--stdin-paths"], { input: quoted.join("") });
}

export function isFile(path: string): boolean {
  try {
    return lstatSync(path).isFile();
  } catch {
    return false;
  }
}

/** The regular files under a folder, by relative path, without dot files and editors' backups. */
export function filesUnder(folder: string, prefix = ""): string[] {
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !/^[.#]|~$/.test(name))
    .flatMap((item) =>
      item.isFile() ? [prefix + item.name] : filesUnder(join(folder, item.name), `${prefix}${item.name}/`),
    );
}

export async function updateIndex(repo: Repository, entries: [string, Entry][]): Promise<void> {
  if (entries.length === 0) return;
  const absent = `0 ${"0".repeat(repo.objects.format === "sha1" ? 40 : 64)}`;
  const removalsFirst = entries.toSorted(([, a], [, b]) => Number(a !== null) - Number(b !== null));
  const input = nulTerminated(removalsFirst.map(([path, entry]) => `${entry ?? absent}\t${path}`));
  await repo.run(["update-index", "-z", "--index-info"], { input });
}

/** Makes these paths on disk what the index says, overwriting them. */
export async function checkOut(repo: Repository, deltas: readonly Delta[]): Promise<void> {
  for (const { path } of deltas.filter((delta) => !delta.new)) remove(repo.top, path);
  const present = deltas.filter((delta) => delta.new).map(({ path }) => path);
  if (present.length > 0)
    await repo.run(["checkout-index", "-f", "-u", "-z", "--stdin"], { input: nulTerminated(present) });
}

function remove(top: string, path: string): void {
  try {
    unlinkSync(join(top, path));
    for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) rmdirSync(join(top, folder));
  } catch {
    // Already gone, or the folder holds other files.
  }
}
