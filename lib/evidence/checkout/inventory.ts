// What was installed in a checkout, file by file. It is how dependencies stay while all that a check wrote goes.
import { chmodSync, mkdirSync, rmSync, type Stats } from "node:fs";
import { join } from "node:path";
import { encodePath } from "../../git/tree-format.ts";
import { namesIn, statOf } from "../../git/work-tree.ts";
import { foldersAbove } from "../../workflow/paths.ts";

/** Each path, with a stamp that any edit changes. */
export type Inventory = Map<string, string>;

/** A check can set a file's `mtime` back. Its `ctime` also changes when pnpm links the file elsewhere. */
export type Clock = "mtimeMs" | "ctimeMs";

const FOLDER = "folder";
/** Test runners keep results among the dependencies. */
const RESULTS = /(^|[\\/])node_modules[\\/]\.(cache|tmp|vite|vite-temp|vitest)$/;

export const holdsResults = (path: string) => RESULTS.test(path);

const stampOf = (stats: Stats, clock: Clock) =>
  stats.isDirectory() ? FOLDER : `${stats.size} ${stats[clock]}`;

export const filesIn = (inventory: Inventory) =>
  [...inventory].filter(([, stamp]) => stamp !== FOLDER).map(([path]) => path);

export function takeInventory(top: string, paths: readonly string[], clock: Clock): Inventory {
  const inventory: Inventory = new Map();
  const visit = (path: string) => {
    const stats = statOf(join(top, path));
    if (!stats || holdsResults(path)) return;
    inventory.set(path, stampOf(stats, clock));
    if (stats.isDirectory()) for (const name of namesIn(join(top, path))) visit(`${path}/${name}`);
  };
  for (const path of paths) {
    // Another tree may track nothing in the folders above.
    for (const folder of foldersAbove(path)) inventory.set(folder, FOLDER);
    visit(path);
  }
  return inventory;
}

/** Removes whatever, at these paths, is not as the inventory has it. Returns whether all its files are still there. */
export function sweep(
  top: string,
  paths: readonly string[],
  inventory: Inventory,
  clock: Clock,
): boolean {
  let kept = 0;
  const visit = (path: string) => {
    const stats = statOf(join(top, path));
    if (!stats) return;
    if (inventory.get(path) !== stampOf(stats, clock)) remove(join(top, path));
    else if (!stats.isDirectory()) kept++;
    else for (const name of namesIn(join(top, path))) visit(`${path}/${name}`);
  };
  for (const path of paths) visit(path);
  return kept === filesIn(inventory).length;
}

export function remove(path: string): void {
  const removeAll = () => rmSync(encodePath(path), { recursive: true, force: true });
  try {
    removeAll();
  } catch {
    // Go's module cache, for one, is read-only.
    makeWritable(path);
    removeAll();
  }
}

function makeWritable(path: string): void {
  if (!statOf(path)?.isDirectory()) return;
  chmodSync(encodePath(path), 0o700);
  for (const name of namesIn(path)) makeWritable(join(path, name));
}

/** Makes a real folder at this path, even where a check has left a link to somewhere else. */
export function makeFolder(top: string, path: string): void {
  for (const step of [...foldersAbove(path).reverse(), path]) {
    const folder = join(top, step);
    if (statOf(folder)?.isDirectory()) continue;
    remove(folder);
    mkdirSync(encodePath(folder));
  }
}

export function bytesUnder(path: string): number {
  const stats = statOf(path);
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  return namesIn(path).reduce((sum, name) => sum + bytesUnder(join(path, name)), 0);
}
