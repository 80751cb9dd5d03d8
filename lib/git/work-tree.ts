import { lstatSync, readdirSync, rmdirSync, type Stats, unlinkSync } from "node:fs";
import { join } from "node:path";
import { type Delta, type Entry, oidOf } from "../workflow/manifest.ts";
import { foldersAbove } from "../workflow/paths.ts";
import type { Repository } from "./repository.ts";

/** ls-files takes paths only as arguments. */
const PATHS_PER_CALL = 500;

export const nulTerminated = (items: readonly string[]) =>
  items.map((item) => `${item}\0`).join("");

async function records(repo: Repository, command: string, flags: string[]): Promise<string[]> {
  return (await repo.output([command, "-z", ...flags])).split("\0").filter(Boolean);
}

/** Paths that differ from HEAD in the index or on disk. An untracked folder ends with a slash. */
export async function dirtyPaths(
  repo: Repository,
  untracked: "no" | "normal" | "all",
): Promise<string[]> {
  const flags = [
    "--porcelain",
    "--no-renames",
    "--ignore-submodules=untracked",
    `--untracked-files=${untracked}`,
  ];
  const [lines, hidden] = await Promise.all([records(repo, "status", flags), hiddenEdits(repo)]);
  return [...new Set([...lines.map((line) => line.slice(3)), ...hidden])];
}

/** The ignored files at or under these paths, also inside an ignored folder. */
export async function ignoredFiles(repo: Repository, paths: readonly string[]): Promise<string[]> {
  const found: string[] = [];
  for (let at = 0; at < paths.length; at += PATHS_PER_CALL) {
    found.push(
      ...(await records(repo, "ls-files", [
        "-o",
        "-i",
        "--exclude-standard",
        "--",
        ...paths.slice(at, at + PATHS_PER_CALL),
      ])),
    );
  }
  return found.filter((path) => !path.endsWith("/"));
}

/** git status takes a file that is marked assume-unchanged (h) or skip-worktree (S, s) on trust. */
async function hiddenEdits(repo: Repository): Promise<string[]> {
  const marked =
    (await repo.output(["ls-files", "-z", "-v", "--sparse"])).match(/(?<=^|\0)[hSs] [^\0]+/g) ?? [];
  const present = marked
    .map((line) => line.slice(2))
    .filter((path) => isFile(join(repo.top, path)));
  // A sparse checkout leaves its skip-worktree files out.
  const deleted = marked.flatMap((line) =>
    line[0] === "h" && !kindOf(join(repo.top, line.slice(2))) ? line.slice(2) : [],
  );
  return present.length === 0 ? deleted : [...deleted, ...(await unstagedAmong(repo, present))];
}

/** The files among these whose content on disk is not what the index has, whatever marks it puts on them. */
export async function unstagedAmong(repo: Repository, paths: readonly string[]): Promise<string[]> {
  const present = paths.filter((path) => isFile(join(repo.top, path)));
  const [staged, hashes] = await Promise.all([indexEntries(repo), hashFiles(repo, present, false)]);
  return present.filter((path, at) => oidOf(staged.get(path) ?? "") !== hashes[at]);
}

export async function indexEntries(repo: Repository): Promise<Map<string, string>> {
  const lines = await records(repo, "ls-files", ["--stage"]);
  return new Map(
    lines.map((line) => [line.slice(line.indexOf("\t") + 1), line.split(" ", 2).join(" ")]),
  );
}

/** The ids that these files would have if added, with git's filters applied. */
export function hashFiles(repo: Repository, paths: string[], store: boolean): Promise<string[]> {
  if (paths.length === 0) return Promise.resolve([]);
  const quoted = paths.map(
    (path) => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"\n`,
  );
  return repo.lines(["hash-object", ...(store ? ["-w"] : []), "--stdin-paths"], {
    input: quoted.join(""),
  });
}

function kindOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    // A file stands where the path has a folder.
    return undefined;
  }
}

export function isFile(path: string): boolean {
  return kindOf(path)?.isFile() ?? false;
}

/** What such a path reaches on disk is not the work tree's file. */
export function isBehindLink(top: string, path: string): boolean {
  return foldersAbove(path).some((folder) => kindOf(join(top, folder))?.isSymbolicLink());
}

/** The regular files under a folder, by relative path, without dot files and editors' backups. */
export function filesUnder(folder: string, prefix = ""): string[] {
  if (!kindOf(folder)?.isDirectory()) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !/^[.#]|~$/.test(name))
    .flatMap((item) =>
      item.isFile()
        ? [prefix + item.name]
        : filesUnder(join(folder, item.name), `${prefix}${item.name}/`),
    );
}

export async function updateIndex(repo: Repository, entries: [string, Entry][]): Promise<void> {
  if (entries.length === 0) return;
  const absent = `0 ${repo.objects.noObject}`;
  const removalsFirst = entries.toSorted(([, a], [, b]) => Number(a !== null) - Number(b !== null));
  const input = nulTerminated(removalsFirst.map(([path, entry]) => `${entry ?? absent}\t${path}`));
  await repo.run(["update-index", "-z", "--index-info"], { input });
}

/** Makes these paths on disk what the index says, overwriting them. */
export async function checkOut(repo: Repository, deltas: readonly Delta[]): Promise<void> {
  for (const { path } of deltas.filter((delta) => !delta.new)) remove(repo.top, path);
  const present = deltas.filter((delta) => delta.new).map(({ path }) => path);
  if (present.length > 0)
    await repo.run(["checkout-index", "-f", "-u", "-z", "--stdin"], {
      input: nulTerminated(present),
    });
}

function remove(top: string, path: string): void {
  if (isBehindLink(top, path)) return;
  try {
    unlinkSync(join(top, path));
    for (const folder of foldersAbove(path)) rmdirSync(join(top, folder));
  } catch {
    // Already gone, or the folder holds other files.
  }
}
