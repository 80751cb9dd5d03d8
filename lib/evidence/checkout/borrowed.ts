// What a checkout takes from the work tree: dependency folders, when nothing installs them, and carried files.

import {
  constants,
  existsSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { cp } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, posix, relative, resolve } from "node:path";
import { isBehindLink, namesIn, statOf } from "../../git/work-tree.ts";
import { isInside } from "../../system/paths.ts";
import { holdsResults, makeFolder, remove } from "./inventory.ts";

const FOLDERS_BY_MANIFEST: Record<string, string[]> = {
  "package.json": ["node_modules", ".pnp.cjs", ".pnp.loader.mjs", ".yarn/cache", ".yarn/unplugged"],
  "composer.json": ["vendor"],
  "go.mod": ["vendor"],
  Gemfile: ["vendor/bundle", ".bundle"],
  "mix.exs": ["deps"],
};
/** Each package manager rewrites one of these whenever it installs. */
const INSTALL_RECORDS = /^\.(package-lock\.json|modules\.yaml|yarn-state\.yml|yarn-integrity)$/;

/** The dependency folders that the work tree has at its top, and beside these manifests. */
export function dependencyFolders(top: string, manifests: readonly string[]): string[] {
  const candidates = ["package.json", ...manifests].flatMap((path) =>
    Object.hasOwn(FOLDERS_BY_MANIFEST, basename(path))
      ? (FOLDERS_BY_MANIFEST[basename(path)] ?? []).map((name) => posix.join(dirname(path), name))
      : [],
  );
  return [...new Set(candidates)].filter((path) => isWhatItSeems(top, path));
}

/** A link may lead to a shared node_modules. One that led to the home folder would copy that into a sandbox. */
function isWhatItSeems(top: string, path: string): boolean {
  if (!existsSync(join(top, path))) return false;
  const real = realpathSync(join(top, path));
  return real === join(realpathSync(top), path) || basename(real) === "node_modules";
}

/** Changes when a package is installed or removed, but not when a test runner writes its cache there. */
export function stampDependencies(top: string, paths: readonly string[]): string[] {
  return paths.flatMap((path) => {
    const place = join(top, path);
    if (!statSync(place).isDirectory()) return stampsUnder(place);
    const names = namesIn(place).filter((name) => name[0] !== "." || INSTALL_RECORDS.test(name));
    return names.map((name) => `${path}/${name} ${statOf(join(place, name))?.mtimeMs}`);
  });
}

/** Times rather than content: these go into a digest that is committed, and a carried file is often a secret. */
export function stampsUnder(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return [`${basename(path)} ${stats?.size} ${stats?.mtimeMs}`];
  return namesIn(path)
    .filter((name) => !statOf(join(path, name))?.isSymbolicLink())
    .flatMap((name) => stampsUnder(join(path, name)));
}

/** The links to packages in a dependency folder, scoped ones too. */
export function packageLinks(folder: string): { link: string; target: string }[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return namesIn(folder).flatMap((name) => {
    const link = join(folder, name);
    if (statOf(link)?.isSymbolicLink()) return [{ link, target: readlinkSync(link) }];
    return name[0] === "@" ? packageLinks(link) : [];
  });
}

/** Copies a file or folder into the checkout. What the tree itself has there stays. */
export async function copyInto(checkout: string, top: string, path: string): Promise<void> {
  const destination = join(checkout, path);
  if (isBehindLink(checkout, path)) return;
  if (path.includes("/")) makeFolder(checkout, dirname(path));
  await merge(realpathSync(join(top, path)), destination);
}

async function merge(source: string, destination: string): Promise<void> {
  const present = statOf(destination);
  if (present) {
    const names = present.isDirectory() && statOf(source)?.isDirectory() ? namesIn(source) : [];
    for (const name of names) await merge(join(source, name), join(destination, name));
    return;
  }
  await cp(source, destination, {
    recursive: true,
    // Relative links then lead to the checkout's own workspace packages.
    verbatimSymlinks: true,
    mode: constants.COPYFILE_FICLONE,
    filter: (file) => !holdsResults(file) && !statOf(file)?.isSocket(),
  });
}

export async function copyDependencies(checkout: string, top: string, path: string): Promise<void> {
  await copyInto(checkout, top, path);
  const copy = join(checkout, path);
  if (isBehindLink(checkout, path) || !statOf(copy)?.isDirectory()) return;
  // A package that is linked from outside the repository is no longer the same number of steps away.
  for (const { link, target } of packageLinks(copy)) {
    if (isAbsolute(target) || isInside(resolve(dirname(link), target), checkout)) continue;
    remove(link);
    symlinkSync(resolve(top, relative(checkout, dirname(link)), target), link);
  }
  // pnpm writes the work tree's path into its launchers and its state.
  const launchers = statOf(join(copy, ".bin"))?.isDirectory() ? namesIn(join(copy, ".bin")) : [];
  const states = namesIn(copy).filter((name) => name.startsWith(".pnpm-workspace-state"));
  for (const name of [...launchers.map((one) => `.bin/${one}`), ...states]) {
    const file = join(copy, name);
    const text = statOf(file)?.isFile() ? readFileSync(file, "utf8") : "";
    const isText = text.startsWith("#!") || text.startsWith("{");
    if (isText && text.includes(top)) writeFileSync(file, text.split(top).join(checkout));
  }
}
