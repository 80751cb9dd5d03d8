// Some dependencies lead back to the work tree. A check that used them in a checkout would test the wrong code.

import { existsSync, readFileSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { isFile, namesIn, statOf } from "../../git/work-tree.ts";
import { isInside } from "../../system/paths.ts";
import { packageLinks } from "./borrowed.ts";

const PYTHON_PROJECT = /^(pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|Pipfile)$/;
const ENVIRONMENT_NAMES = [".venv", "venv", "env", ".env", ".conda"];
const NOT_PYTHON =
  /^\s*(npm|npx|pnpm|yarn|bun|node|cargo|go|mvn|gradle|\.\/(mvnw|gradlew))\s[^;&|]*$/;

export const mayUsePython = (command: string) => !NOT_PYTHON.test(command);

const isEnvironment = (folder: string) =>
  existsSync(join(folder, "pyvenv.cfg")) || existsSync(join(folder, "conda-meta"));

const projectsAmong = (manifests: readonly string[]) =>
  manifests.filter((path) => PYTHON_PROJECT.test(basename(path))).map(dirname);

/** A Python environment has its own path written all through it, so it can never be copied. */
export function environmentIn(top: string, manifests: readonly string[]): string | undefined {
  return [".", ...projectsAmong(manifests)]
    .flatMap((folder) => ENVIRONMENT_NAMES.map((name) => join(folder, name)))
    .find((path) => isEnvironment(join(top, path)));
}

function activeEnvironments(manifests: readonly string[]): string[] {
  if (projectsAmong(manifests).length === 0) return [];
  const { PATH = "", VIRTUAL_ENV, CONDA_PREFIX } = process.env;
  const onPath = PATH.split(delimiter).find((folder) => existsSync(join(folder, "python3")));
  return [VIRTUAL_ENV, CONDA_PREFIX, onPath && dirname(onPath)].flatMap((prefix) => prefix || []);
}

/** The active Python environment, when it lies elsewhere and has the work tree installed as editable. */
export function editableInstall(top: string, manifests: readonly string[]): string | undefined {
  return activeEnvironments(manifests).find(
    (prefix) => !isInside(prefix, top) && pointers(prefix).some(mentions(top)),
  );
}

const namesUnder = (folder: string) => (statOf(folder)?.isDirectory() ? namesIn(folder) : []);

function packageFolders(prefix: string): string[] {
  return namesUnder(join(prefix, "lib"))
    .filter((name) => name.startsWith("python"))
    .map((version) => join(prefix, "lib", version, "site-packages"));
}

/** The files by which an environment adds folders to Python's path. */
function pointers(prefix: string): string[] {
  return packageFolders(prefix).flatMap((folder) =>
    namesUnder(folder)
      .filter((name) => /\.(pth|egg-link)$|^_+editable.*\.py$/.test(name))
      .map((name) => join(folder, name)),
  );
}

const mentions = (top: string) => (file: string) =>
  isFile(file) &&
  readFileSync(file, "utf8")
    .split(top)
    .slice(1)
    .some((rest) => /^([/'"\s]|$)/.test(rest));

/** The first of these dependency folders that links to the work tree by its full path. */
export function linkedBack(top: string, folders: readonly string[]): string | undefined {
  return folders.find((path) =>
    packageLinks(join(top, path)).some(({ target }) => isAbsolute(target) && isInside(target, top)),
  );
}

/** What the Python environments in reach have installed. A check that passes after `pip install` is not flaky. */
export function pythonPackages(top: string, manifests: readonly string[]): string[] {
  const own = environmentIn(top, manifests);
  return [...activeEnvironments(manifests), ...(own ? [join(top, own)] : [])]
    .flatMap(packageFolders)
    .flatMap(namesUnder)
    .filter((name) => name.endsWith("-info"));
}
