// What a mirror's folder holds besides its tree, ignored or not. A folder stands for all that is in it.
import { chmodSync, statSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { encodePath, isUtf8Path } from "../tree-format.ts";
import { isBehindLink, kindOf, namesIn } from "../work-tree.ts";
import { git, type Mirror } from "./control.ts";

/** ls-tree takes paths only as arguments. */
const MOST_FOLDERS = 500;

/** The time as the disk tells it, which lags behind the system's. */
export function clockOf({ control }: Mirror): number {
  const file = join(control, "clock");
  writeFileSync(file, "-");
  return statSync(file).ctimeMs;
}

/** Returns the folders that have changed since then, and resets their permissions, which git does not look at. */
export async function visitFolders(
  { folder, control }: Mirror,
  folders: readonly string[],
  since: number,
): Promise<string[]> {
  // The private directory has the permissions of a new one.
  const { mode } = statSync(control);
  return folders.filter((path) => {
    const stats = kindOf(`${folder}/${path}`);
    if (stats?.isDirectory() && stats.mode !== mode && !isBehindLink(folder, path))
      chmodSync(encodePath(join(folder, path)), mode);
    return !stats || stats.ctimeMs >= since;
  });
}

/** The strays directly in these folders. There is no answer if they are too many, or lack something of the tree's. */
export async function straysIn(
  mirror: Mirror,
  tree: string,
  folders: readonly string[],
): Promise<string[] | undefined> {
  const isFolder = (path: string) => kindOf(join(mirror.folder, path))?.isDirectory();
  if (folders.length > MOST_FOLDERS || !folders.every(isUtf8Path) || !folders.every(isFolder))
    return undefined;
  const places = folders.map((path) => `${path}/`);
  const tracked = await git(mirror, ["ls-tree", "-z", "-t", "--name-only", tree, "--", ...places]);
  const present = new Set(
    folders.flatMap((path) =>
      namesIn(join(mirror.folder, path)).map((name) => posix.join(path, name)),
    ),
  );
  const listed = new Set(folders);
  for (const path of tracked)
    if (listed.has(posix.dirname(path)) && !present.delete(path)) return undefined;
  present.delete(".git");
  return [...present];
}

/** The strays in all of the tree's folders. */
export async function strayPaths(mirror: Mirror, folders: readonly string[]): Promise<string[]> {
  const listing = git(mirror, ["ls-files", "-z", "--others", "--directory"]);
  // git never lists a `.git`, such as a test leaves when it makes a repository of its fixtures.
  const repositories = folders
    .map((path) => `${path}/.git`)
    .filter((path) => kindOf(join(mirror.folder, path)) && !isBehindLink(mirror.folder, path));
  return [...(await listing).map((path) => path.replace(/\/$/, "")), ...repositories];
}
