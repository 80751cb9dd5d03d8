// What a mirror's folder holds besides its tree, ignored or not. A folder stands for all that is in it.
import { chmodSync, statSync, utimesSync } from "node:fs";
import { join, posix } from "node:path";
import { encodePath } from "../tree-format.ts";
import { folderAt } from "../trees.ts";
import { isBehindLink, namesIn, statOf } from "../work-tree.ts";
import { git, type Mirror } from "./control.ts";

/** The time as the disk tells it, which lags behind the system's. */
export function clockOf({ control }: Mirror): number {
  utimesSync(control, new Date(), new Date());
  return statSync(control).ctimeMs;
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
    const stats = statOf(`${folder}/${path}`);
    if (stats?.isDirectory() && stats.mode !== mode && !isBehindLink(folder, path))
      chmodSync(encodePath(join(folder, path)), mode);
    return !stats || stats.ctimeMs >= since;
  });
}

/** The strays directly in these folders. There is no answer if one lacks something of the tree's. */
export async function straysIn(
  { folder, objects }: Mirror,
  tree: string,
  folders: readonly string[],
): Promise<string[] | undefined> {
  if (!folders.every((path) => statOf(join(folder, path))?.isDirectory())) return undefined;
  const trackedIn = async (path: string) =>
    objects.tree(path === "." ? tree : await folderAt(objects, tree, path));
  const tracked = await Promise.all(folders.map(trackedIn));

  const strays: string[] = [];
  for (const [at, path] of folders.entries()) {
    const present = new Set(namesIn(join(folder, path)));
    for (const name of tracked[at]?.keys() ?? []) if (!present.delete(name)) return undefined;
    for (const name of present) strays.push(posix.join(path, name));
  }
  return strays.filter((path) => path !== ".git");
}

/** The strays in all of the tree's folders. */
export async function strayPaths(mirror: Mirror, folders: readonly string[]): Promise<string[]> {
  const listing = git(mirror, ["ls-files", "-z", "--others", "--directory"]);
  // git never lists a `.git`, such as a test leaves when it makes a repository of its fixtures.
  const repositories = folders
    .map((path) => `${path}/.git`)
    .filter((path) => statOf(join(mirror.folder, path)) && !isBehindLink(mirror.folder, path));
  return [...(await listing).map((path) => path.replace(/\/$/, "")), ...repositories];
}
