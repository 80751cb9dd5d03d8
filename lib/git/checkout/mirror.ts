// A folder that mirrors a tree. Its files are looked at once for each use, after it: that look says whether the
// checks edited any, and which the next use must write again, besides those in which the two trees differ.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Delta, pathsOf, SUBMODULE } from "../../workflow/manifest.ts";
import { foldersAbove } from "../../workflow/paths.ts";
import type { Repository } from "../repository.ts";
import { encodePath } from "../tree-format.ts";
import { diffTrees, folderAt } from "../trees.ts";
import { isBehindLink, nulTerminated, statOf } from "../work-tree.ts";
import { git, type Mirror, writeAnew, writeGitDirectory } from "./control.ts";
import { clockOf, strayPaths, straysIn, visitFolders } from "./strays.ts";

/** What the folder was last made into. */
interface Mirrored {
  tree: string;
  /** Kept here because listing them reads every tree. */
  folders: string[];
  strays: string[];
  /** When those were listed. A folder that has not changed since has no others. */
  listedAt: number;
  /** git tells times only to the second, so we keep the stamps of the files that were written just before the use. */
  young: [path: string, stamp: string][];
}

/** How a tree differs from the last. */
interface Difference {
  folders: string[];
  paths: string[];
}

const YOUNG_MS = 2000;
/** git matches each path that it is given against every file. Beyond this many, a look at all files is quicker. */
const MOST_NAMED = 40;

const MIRRORED = "mirrored-tree.json";
/** The tracked files that the last use touched. It is missing if nobody has looked since. */
const TOUCHED = "touched.json";

function readNote<T>({ control }: Mirror, name: string): T | undefined {
  try {
    return JSON.parse(readFileSync(join(control, name), "utf8"));
  } catch {
    // It is new, or its last update did not end.
    return undefined;
  }
}

/** Attributes decide a file's bytes, as with line ends and LFS, but git rewrites no file when they change. */
export const setsAttributes = (path: string) => basename(path) === ".gitattributes";

/** The next `mirrorTree` writes every file afresh. */
export function forgetMirrored({ control }: Mirror): void {
  for (const name of [MIRRORED, TOUCHED]) rmSync(join(control, name), { force: true });
}

/** Makes every tracked file and folder what the tree says. Untracked paths stay, and are returned. */
export async function mirrorTree(mirror: Mirror, tree: string): Promise<string[]> {
  const before = readNote<Mirrored>(mirror, MIRRORED);
  const touched = before && (readNote<string[]>(mirror, TOUCHED) ?? (await touchedPaths(mirror)));
  forgetMirrored(mirror);
  writeGitDirectory(mirror.control, mirror, "ref: refs/heads/none");
  // Only one command at a time has the folder, so a lock was left by one that was killed.
  rmSync(join(mirror.control, "index.lock"), { force: true });

  const began = clockOf(mirror);
  const difference = await compare(mirror, before, tree);
  const written = [...new Set([...difference.paths, ...(touched ?? [])])];
  if (before && written.some(setsAttributes)) return mirrorTree(mirror, tree);
  if (touched) clear(mirror, touched);
  else rmSync(join(mirror.control, "index"), { force: true });

  const { folders } = difference;
  const canName = before && written.length <= MOST_NAMED;
  const quick = canName && (await writeNamed(mirror, tree, written, { ...before, folders }));
  const { strays, listedAt } = quick
    ? { strays: quick, listedAt: began }
    : await writeAll(mirror, tree, folders);
  const young = stampYoung(mirror, [...written, ...(before?.young ?? []).map(([path]) => path)]);
  const mirrored: Mirrored = { tree, folders, strays, listedAt, young };
  writeFileSync(join(mirror.control, MIRRORED), JSON.stringify(mirrored));
  return strays;
}

async function compare(
  { objects }: Mirror,
  before: Mirrored | undefined,
  tree: string,
): Promise<Difference> {
  const deltas = await diffTrees(objects, before?.tree, tree);
  const filled = foldersHolding(deltas.filter((delta) => delta.new));
  const folders = new Set([...(before?.folders ?? []), ...filled]);
  for (const path of foldersHolding(deltas.filter((delta) => !delta.new)))
    if (!(await folderAt(objects, tree, path))) folders.delete(path);
  return { folders: [...folders].sort(), paths: pathsOf(deltas) };
}

function foldersHolding(deltas: readonly Delta[]): Set<string> {
  const nearest = new Set(deltas.map(({ path }) => path.slice(0, path.lastIndexOf("/") + 1)));
  return new Set([...nearest].flatMap(foldersAbove));
}

/** git would spare a file that looks unchanged to it. */
function clear({ folder }: Mirror, paths: readonly string[]): void {
  for (const path of paths.filter((one) => !isBehindLink(folder, one)))
    rmSync(encodePath(join(folder, path)), { recursive: true, force: true });
}

/** Writes these paths, and lists only the folders that have changed. Gives up if those lack anything. */
async function writeNamed(
  mirror: Mirror,
  tree: string,
  paths: string[],
  { folders, strays, listedAt }: Mirrored,
): Promise<string[] | undefined> {
  const named = join(mirror.control, "paths");
  writeAnew(named, nulTerminated(paths));
  const flags = ["--staged", "--worktree", "--pathspec-file-nul", `--pathspec-from-file=${named}`];
  const writing = paths.length > 0 && git(mirror, ["restore", `--source=${tree}`, ...flags]);
  const [changed] = await Promise.all([visitFolders(mirror, folders, listedAt), writing]);

  const tracked = new Set(folders);
  const above = paths.flatMap(foldersAbove).filter((path) => tracked.has(path));
  const listed = new Set([".", ...changed, ...above]);
  const found = await straysIn(mirror, tree, [...listed]);
  const stillStands = (path: string) => tracked.has(dirname(path)) && !listed.has(dirname(path));
  return found && [...strays.filter(stillStands), ...found];
}

async function writeAll(mirror: Mirror, tree: string, folders: string[]) {
  await git(mirror, ["read-tree", "--reset", "-u", tree]);
  // Any earlier, and the next use would take every folder for changed.
  const listedAt = clockOf(mirror);
  await visitFolders(mirror, folders, 0);
  return { strays: await strayPaths(mirror, folders), listedAt };
}

function stampOf({ folder }: Mirror, path: string): string {
  const stats = statOf(`${folder}/${path}`);
  return stats?.isFile() ? `${stats.ctimeMs} ${stats.mode} ${stats.mtimeMs}` : "";
}

function stampYoung(mirror: Mirror, paths: readonly string[]): Mirrored["young"] {
  const since = clockOf(mirror) - YOUNG_MS;
  return [...new Set(paths)].flatMap((path): Mirrored["young"] => {
    const stamp = stampOf(mirror, path);
    return Number.parseFloat(stamp) > since ? [[path, stamp]] : [];
  });
}

/** The tracked files that are not as they were written, if only in their times or permissions. */
async function touchedPaths(mirror: Mirror): Promise<string[]> {
  const seen = git(mirror, ["diff-files", "-z", "--name-only", "--ignore-submodules=all"]);
  const young = readNote<Mirrored>(mirror, MIRRORED)?.young ?? [];
  const unseen = young.filter(([path, stamp]) => stampOf(mirror, path) !== stamp);
  return [...(await seen), ...unseen.map(([path]) => path)];
}

/** The tracked files whose content is no longer the tree's. Call it when nothing runs in the folder any more. */
export async function editedPaths(mirror: Mirror): Promise<string[]> {
  const touched = await touchedPaths(mirror);
  writeFileSync(join(mirror.control, TOUCHED), JSON.stringify(touched));
  if (touched.length === 0) return [];
  const flags = ["--untracked-files=no", "--no-renames", "--ignore-submodules=all"];
  const lines = await git(mirror, ["status", "--porcelain", "-z", ...flags]);
  // The second column compares the file with the index.
  return lines.filter((line) => line[1] !== " ").map((line) => line.slice("XY ".length));
}

/** Everything untracked that is in the folder now. */
export function presentStrays(mirror: Mirror): Promise<string[]> {
  return strayPaths(mirror, readNote<Mirrored>(mirror, MIRRORED)?.folders ?? []);
}

export async function submodulesIn(mirror: Mirror): Promise<{ path: string; commit: string }[]> {
  const lines = await git(mirror, ["ls-files", "-z", "--stage"]);
  return lines
    .filter((line) => line.startsWith(SUBMODULE))
    .map((line) => ({
      path: line.slice(line.indexOf("\t") + 1),
      commit: line.split(" ")[1] ?? "",
    }));
}

/** A partial clone fetches what it lacks only for itself. A diff makes it ask for all of a tree at once. */
export async function fetchBlobs(repo: Repository, tree: string): Promise<void> {
  const empty = repo.objects.add("tree", "");
  await repo.run(["diff-tree", "-r", "--shortstat", empty, tree]);
}
