// Paths come and go as tree-format.ts reads them, so names that are not UTF-8 survive the trip.
import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  type Stats,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { type Delta, type Entry, oidOf, pathsOf, plainFile } from "../workflow/manifest.ts";
import { foldersAbove, isRecordPath } from "../workflow/paths.ts";
import type { Repository } from "./repository.ts";
import { decodePath, encodePath, isUtf8Path } from "./tree-format.ts";

/** ls-files takes paths only as arguments. */
const MOST_ARGUMENTS = 500;
const MOST_OWN_WRITES = 10;
const FROM_INPUT = ["-z", "--index-info"];

export const nulTerminated = (paths: readonly string[]) =>
  Buffer.concat(paths.flatMap((path) => [encodePath(path), Buffer.of(0)]));

/** What git prints with -z, a byte to a character. */
async function records(repo: Repository, command: string, flags: string[]): Promise<string[]> {
  const { stdout } = await repo.run([command, "-z", ...flags]);
  return stdout.toString("latin1").split("\0").filter(Boolean);
}

/** Arguments that select at least these paths. None selects everything. */
function selecting(paths: readonly string[]): string[] {
  return paths.length <= MOST_ARGUMENTS && paths.every(isUtf8Path) ? ["--", ...paths] : [];
}

const STATUS = ["--porcelain", "--no-renames", "--ignore-submodules=untracked"];
const pathInStatus = (line: string) => decodePath(line.slice(3));

/** Paths that differ from HEAD in the index or on disk, at least those at or under `places`. An untracked folder ends with a slash. */
export async function dirtyPaths(
  repo: Repository,
  untracked: "no" | "normal" | "all",
  places: readonly string[] = [],
): Promise<string[]> {
  const [lines, hidden] = await Promise.all([
    records(repo, "status", [...STATUS, `--untracked-files=${untracked}`, ...selecting(places)]),
    hiddenEdits(repo, places),
  ]);
  return [...new Set([...lines.map(pathInStatus), ...hidden])];
}

/** What the index lacks, ignored or not. An ignored folder or a nested repository ends with a slash. */
export async function untrackedPaths(repo: Repository): Promise<string[]> {
  const flags = [...STATUS, "--untracked-files=all", "--ignored=matching"];
  const lines = await records(repo, "status", flags);
  return lines.filter((line) => /^[?!]/.test(line)).map(pathInStatus);
}

/** The files at or under these places that differ from HEAD, ignored ones too. */
export async function uncommittedAt(
  repo: Repository,
  places: readonly string[],
): Promise<string[]> {
  if (places.length === 0) return [];
  const [dirty, ignored] = await Promise.all([
    dirtyPaths(repo, "all", places),
    records(repo, "ls-files", ["-o", "-i", "--exclude-standard", ...selecting(places)]),
  ]);
  const wanted = new Set(places);
  return [...dirty, ...ignored.map(decodePath)].filter(
    (path) => !path.endsWith("/") && [path, ...foldersAbove(path)].some((one) => wanted.has(one)),
  );
}

/** git status takes a file that is marked assume-unchanged (h) or skip-worktree (S, s) on trust. */
async function hiddenEdits(repo: Repository, places: readonly string[]): Promise<string[]> {
  const { stdout } = await repo.run(["ls-files", "-z", "-v", "--sparse", ...selecting(places)]);
  const marked = stdout.toString("latin1").match(/(?<=^|\0)[hSs] [^\0]+/g) ?? [];
  const pathOf = (line: string) => decodePath(line.slice(2));
  const present = marked.map(pathOf).filter((path) => isFile(join(repo.top, path)));
  // A sparse checkout leaves its skip-worktree files out.
  const deleted = marked
    .filter((line) => line[0] === "h")
    .map(pathOf)
    .filter((path) => !statOf(join(repo.top, path)));
  return [...deleted, ...(await unstagedAmong(repo, present))];
}

/** The files at or under these places that are not on disk because a sparse checkout leaves them out. */
export async function leftOutAt(repo: Repository, places: readonly string[]): Promise<string[]> {
  if (places.length === 0) return [];
  const wanted = new Set(places);
  return (await records(repo, "ls-files", ["-t", ...selecting(places)]))
    .filter((line) => line[0] === "S")
    .map((line) => decodePath(line.slice(2)))
    .filter((path) => [path, ...foldersAbove(path)].some((one) => wanted.has(one)))
    .filter((path) => !statOf(join(repo.top, path)));
}

/** The files among these whose content on disk is not what the index has, whatever marks it puts on them. */
export async function unstagedAmong(repo: Repository, paths: readonly string[]): Promise<string[]> {
  const present = paths.filter((path) => isFile(join(repo.top, path)));
  if (present.length === 0) return [];
  const [staged, hashes] = await Promise.all([
    indexEntries(repo, present),
    hashFiles(repo, present, false),
  ]);
  return present.filter((path, at) => oidOf(staged.get(path) ?? "") !== hashes[at]);
}

/** The files among these that are not on disk what the edits made them. git is asked only where the bytes differ. */
export async function differingOnDisk(
  repo: Repository,
  edits: readonly Delta[],
): Promise<string[]> {
  const suspects = edits.filter(({ path, new: entry }) => {
    const file = join(repo.top, path);
    if (!entry || !isFile(file)) return false;
    return repo.objects.idOf("blob", readFileSync(encodePath(file))) !== oidOf(entry);
  });
  const hashes = await hashFiles(repo, pathsOf(suspects), false);
  return pathsOf(suspects.filter((edit, at) => oidOf(edit.new ?? "") !== hashes[at]));
}

/** At least the entries at or under these places. */
export async function indexEntries(
  repo: Repository,
  places: readonly string[] = [],
): Promise<Map<string, string>> {
  const lines = await records(repo, "ls-files", ["--stage", ...selecting(places)]);
  const pathOf = (line: string) => decodePath(line.slice(line.indexOf("\t") + 1));
  return new Map(lines.map((line) => [pathOf(line), line.split(" ", 2).join(" ")]));
}

/** At least the entries at or under these places that `commit` does not have. Unlike a listing, this skips the folders that are alike. */
export async function stagedBeyond(
  repo: Repository,
  commit: string | undefined,
  places: readonly string[],
): Promise<Map<string, string>> {
  if (!commit) return indexEntries(repo, places);
  const flags = ["--cached", "--no-renames", "--no-abbrev", "--ignore-submodules=none"];
  const fields = await records(repo, "diff-index", [...flags, commit, ...selecting(places)]);
  const entries = new Map<string, string>();
  // Each path follows ":mode mode oid oid status".
  for (let at = 0; at < fields.length; at += 2) {
    const [, mode, , oid, status] = (fields[at] as string).split(" ");
    // Of a conflict, it gives no side.
    if (status === "U") return indexEntries(repo, places);
    if (status !== "D") entries.set(decodePath(fields[at + 1] as string), `${mode} ${oid}`);
  }
  return entries;
}

/** The ids that these files would have if added, with git's filters applied. */
export function hashFiles(repo: Repository, paths: string[], store: boolean): Promise<string[]> {
  if (paths.length === 0) return Promise.resolve([]);
  const quoted = paths
    .map((path) => encodePath(path).toString("latin1"))
    .map((bytes) => `"${bytes.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"\n`);
  return repo.lines(["hash-object", ...(store ? ["-w"] : []), "--stdin-paths"], {
    input: Buffer.from(quoted.join(""), "latin1"),
  });
}

export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(isUtf8Path(path) ? path : encodePath(path), { throwIfNoEntry: false });
  } catch {
    // A file stands where the path has a folder.
    return undefined;
  }
}

export function isFile(path: string): boolean {
  return statOf(path)?.isFile() ?? false;
}

export function namesIn(folder: string): string[] {
  return readdirSync(encodePath(folder), "latin1").map(decodePath);
}

/** What such a path reaches on disk is not the work tree's file. */
export function isBehindLink(top: string, path: string): boolean {
  return foldersAbove(path).some((folder) => statOf(join(top, folder))?.isSymbolicLink());
}

/** The regular files under a folder, by relative path, without dot files and editors' backups. */
export function filesUnder(folder: string, prefix = ""): string[] {
  if (!statOf(folder)?.isDirectory()) return [];
  return namesIn(folder)
    .filter((name) => !/^[.#]|~$/.test(name))
    .flatMap((name) =>
      isFile(join(folder, name))
        ? [prefix + name]
        : filesUnder(join(folder, name), `${prefix}${name}/`),
    );
}

/** Sets these entries of the index, and makes these files what it then says. Only `publish` calls it, having made room. */
export async function bringIntoLine(
  repo: Repository,
  entries: [string, Entry][],
  files: readonly Delta[],
): Promise<void> {
  const records = files.flatMap((delta) => asNewRecord(repo, delta) ?? []);
  if (files.length > 0 && records.length === files.length && records.length <= MOST_OWN_WRITES)
    return writeRecords(repo, entries, records);
  await updateIndex(repo, entries);
  await checkOut(repo, files);
}

interface NewRecord {
  path: string;
  oid: string;
  body: Buffer;
}

/** A file of a change that this command has made, with nothing but its last version in the way. */
function asNewRecord({ top, objects }: Repository, { path, new: entry }: Delta) {
  const made = entry && objects.unwritten.get(oidOf(entry));
  if (!made || entry !== plainFile(made.oid) || !isRecordPath(path) || !isUtf8Path(path))
    return undefined;
  const isClear =
    (statOf(join(top, path))?.isFile() ?? true) &&
    foldersAbove(path).every((folder) => statOf(join(top, folder))?.isDirectory() ?? true);
  return isClear ? { path, oid: made.oid, body: made.body } : undefined;
}

/** Most commands write only such files, which git would not convert. That saves a process, and a rewrite of the index. */
async function writeRecords(repo: Repository, entries: [string, Entry][], records: NewRecord[]) {
  for (const { path, body } of records) {
    const file = join(repo.top, path);
    if (statOf(file)) unlinkSync(file);
    else mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, body, { flag: "wx" });
  }
  // The entry goes in without its marks, and the path then adds the file's times. No filter may change the id.
  const staging = records.flatMap(({ path, oid }) => [
    "--cacheinfo",
    `100644,${oid},${path}`,
    path,
  ]);
  const filters = [...repo.config.keys()].filter((key) => key.startsWith("filter."));
  const settings = filters.flatMap((key) => ["-c", `${key}=`]);
  const others = entries.filter(([path]) => !records.some((record) => record.path === path));
  await repo.run([...settings, "update-index", "--add", "--replace", ...staging, ...FROM_INPUT], {
    input: indexInfo(repo, others),
  });
}

async function updateIndex(repo: Repository, entries: [string, Entry][]): Promise<void> {
  if (entries.length > 0)
    await repo.run(["update-index", ...FROM_INPUT], { input: indexInfo(repo, entries) });
}

function indexInfo({ objects }: Repository, entries: [string, Entry][]): Buffer {
  const absent = `0 ${objects.noObject}`;
  const removalsFirst = entries.toSorted(([, a], [, b]) => Number(a !== null) - Number(b !== null));
  const lines = removalsFirst.flatMap(([path, entry]) => [
    Buffer.from(`${entry ?? absent}\t`),
    nulTerminated([path]),
  ]);
  return Buffer.concat(lines);
}

/** Makes these paths on disk what the index says, whatever is in the way. */
async function checkOut(repo: Repository, deltas: readonly Delta[]): Promise<void> {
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
    unlinkSync(encodePath(join(top, path)));
    for (const folder of foldersAbove(path)) rmdirSync(encodePath(join(top, folder)));
  } catch {
    // Already gone, or the folder holds other files.
  }
}
