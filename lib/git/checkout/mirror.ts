// A folder that mirrors a tree. git works on it from a private git directory that borrows the clone's objects and
// none of its settings, so nothing that a check leaves in the folder can configure the git that cleans up after it.
import {
  chmodSync,
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { SUBMODULE } from "../../workflow/manifest.ts";
import { isRecordPath } from "../../workflow/paths.ts";
import type { Repository } from "../repository.ts";
import { runGit } from "../run.ts";
import { decodePath, encodePath } from "../tree-format.ts";
import { isBehindLink, kindOf } from "../work-tree.ts";

export interface Mirror {
  folder: string;
  /** The private git directory, outside the folder. */
  control: string;
  /** The git directory whose objects it borrows. */
  source: string;
  format: "sha1" | "sha256";
}

async function git({ folder, control }: Mirror, ...args: string[]): Promise<string[]> {
  const inherited = Object.keys(process.env).filter(
    (name) => name.startsWith("GIT_") && name !== "GIT_EXEC_PATH",
  );
  const env = {
    ...Object.fromEntries(inherited.map((name) => [name, undefined])),
    GIT_DIR: control,
    GIT_WORK_TREE: folder,
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_ATTR_NOSYSTEM: "1",
  };
  const { stdout } = await runGit(args, { cwd: folder, env });
  return stdout.toString("latin1").split("\0").filter(Boolean).map(decodePath);
}

/** Large files come from the clone's own store. The address keeps a committed `.lfsconfig` from naming a server. */
function largeFileSettings(source: string): string {
  if (!existsSync(join(source, "lfs", "objects"))) return "";
  return `[filter "lfs"]
process = git-lfs filter-process
[lfs]
storage = ${JSON.stringify(join(source, "lfs"))}
url = ${JSON.stringify(pathToFileURL(source).href)}
skipdownloaderrors = true
`;
}

function writeGitDirectory(directory: string, { source, format }: Mirror, head: string): void {
  mkdirSync(join(directory, "objects", "info"), { recursive: true });
  mkdirSync(join(directory, "refs"), { recursive: true });
  const extensions = format === "sha1" ? "" : `[extensions]\nobjectformat = ${format}\n`;
  const config = `[core]
repositoryformatversion = ${extensions ? 1 : 0}
bare = false
attributesFile = /dev/null
${extensions}${largeFileSettings(source)}`;
  writeFileSync(join(directory, "config"), config);
  writeFileSync(join(directory, "HEAD"), `${head}\n`);
  writeFileSync(join(directory, "objects", "info", "alternates"), `${join(source, "objects")}\n`);
}

/** What the folder was last made into. Its folders are kept here because listing them reads every tree. */
interface Mirrored {
  commit: string;
  folders: string[];
}

const TREE_MODE = "040000";
const COMMITTER = ["-c", "user.name=git-skill", "-c", "user.email=git-skill@localhost"];

const noteOf = ({ control }: Mirror) => join(control, "mirrored.json");

function readMirrored(mirror: Mirror): Mirrored | undefined {
  try {
    return JSON.parse(readFileSync(noteOf(mirror), "utf8"));
  } catch {
    // It is new, or its last update did not end.
    return undefined;
  }
}

/** Attributes decide a file's bytes, as with line ends and LFS, but git rewrites no file when they change. */
export const setsAttributes = (path: string) => basename(path) === ".gitattributes";

/** The next `mirrorTree` writes every file afresh. */
export function forgetMirrored(mirror: Mirror): void {
  rmSync(noteOf(mirror), { force: true });
}

/** Makes every tracked file and folder what the tree says. Untracked files stay. */
export async function mirrorTree(mirror: Mirror, tree: string): Promise<void> {
  const before = readMirrored(mirror);
  forgetMirrored(mirror);
  writeGitDirectory(mirror.control, mirror, "ref: refs/heads/none");
  // Only one command at a time has the folder, so a lock was left by one that was killed.
  for (const name of ["index.lock", "HEAD.lock", "ORIG_HEAD.lock", "refs/heads", "logs"])
    rmSync(join(mirror.control, name), { recursive: true, force: true });

  // `reset` needs a commit, but takes a quarter less time than `read-tree` on a large tree.
  const [line = ""] = await git(mirror, ...COMMITTER, "commit-tree", "-m", "-", `${tree}^{tree}`);
  const commit = line.trim();
  const { folders, altersAttributes } = await compare(mirror, before, commit);
  if (!before || altersAttributes) rmSync(join(mirror.control, "index"), { force: true });
  await git(mirror, "reset", "--quiet", "--hard", commit, "--");
  restoreModes(mirror, folders);
  writeFileSync(noteOf(mirror), JSON.stringify({ commit, folders }));
}

async function compare(mirror: Mirror, before: Mirrored | undefined, commit: string) {
  const range = before ? [before.commit, commit] : ["--root", "--no-commit-id", commit];
  const fields = await git(mirror, "diff-tree", "-z", "-r", "-t", ...range, "--");
  const folders = new Set(before?.folders);
  let altersAttributes = false;
  for (let at = 0; at < fields.length; at += 2) {
    const [oldMode, newMode] = (fields[at] ?? "").slice(1).split(" ");
    const path = fields[at + 1] ?? "";
    if (oldMode === TREE_MODE) folders.delete(path);
    if (newMode === TREE_MODE && !isRecordPath(`${path}/`)) folders.add(path);
    if (setsAttributes(path)) altersAttributes = true;
  }
  return { folders: [...folders], altersAttributes };
}

/** git does not look at a folder's permissions. The private directory has those of a new one. */
function restoreModes({ folder, control }: Mirror, folders: readonly string[]): void {
  const { mode } = statSync(control);
  for (const path of folders) {
    const stats = kindOf(join(folder, path));
    if (stats?.isDirectory() && stats.mode !== mode && !isBehindLink(folder, path))
      chmodSync(encodePath(join(folder, path)), mode);
  }
}

/** Everything else in the folder, ignored or not. A folder stands for all that is in it. */
export async function strayPaths(mirror: Mirror): Promise<string[]> {
  const listing = git(mirror, "ls-files", "-z", "--others", "--directory");
  // git never lists a `.git`, such as a test leaves when it makes a repository of its fixtures.
  const repositories = (readMirrored(mirror)?.folders ?? [])
    .map((path) => `${path}/.git`)
    .filter((path) => kindOf(join(mirror.folder, path)) && !isBehindLink(mirror.folder, path));
  return [...(await listing).map((path) => path.replace(/\/$/, "")), ...repositories];
}

/** The tracked files whose content is no longer the tree's. */
export async function editedPaths(mirror: Mirror): Promise<string[]> {
  // Not `diff`: it refreshes the index, and the next reset would then spare a file that a check has touched.
  const flags = ["--untracked-files=no", "--no-renames", "--ignore-submodules=all"];
  const lines = await git(mirror, "status", "--porcelain", "-z", ...flags);
  return lines.map((line) => line.slice("XY ".length));
}

export async function submodulesIn(mirror: Mirror): Promise<{ path: string; commit: string }[]> {
  const lines = await git(mirror, "ls-files", "-z", "--stage");
  return lines
    .filter((line) => line.startsWith(SUBMODULE))
    .map((line) => ({
      path: line.slice(line.indexOf("\t") + 1),
      commit: line.split(" ")[1] ?? "",
    }));
}

/** For tests that call git: a throwaway repository in the folder, with the history and the tags, at this commit. */
export function addRepository(mirror: Mirror, commit: string): void {
  const directory = join(mirror.folder, ".git");
  writeGitDirectory(directory, mirror, commit);
  copyFileSync(join(mirror.control, "index"), join(directory, "index"));
  for (const name of ["packed-refs", "refs/tags", "shallow"]) {
    const original = join(mirror.source, name);
    if (existsSync(original)) cpSync(original, join(directory, name), { recursive: true });
  }
}

/** A partial clone fetches what it lacks only for itself. A diff makes it ask for all of a tree at once. */
export async function fetchBlobs(repo: Repository, tree: string): Promise<void> {
  const empty = repo.objects.add("tree", "");
  await repo.run(["diff-tree", "-r", "--shortstat", empty, tree]);
}
