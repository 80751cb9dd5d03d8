// Cargo compiles dependencies into the folder where it builds the project. They stay, and all the rest of it goes:
// Cargo never removes a program, a generated file or a test's scratch file that the present code would not make.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { isFile, namesIn, statOf } from "../../git/work-tree.ts";

/** As in `.fingerprint/serde-0123456789abcdef`. That crate's files in `build` and `deps` have the same hash. */
const UNIT = /^(.+)-([0-9a-f]{16})(\.\w+)*$/;
const UNIT_FOLDERS = [".fingerprint", "build", "deps"];

/** The crates that come from a registry or another repository, and share their name with none of the project's. */
function fetchedCrates(lockfile: string): Set<string> {
  const crates = lockfile.split("[[package]]").map((entry) => ({
    name: /^name = "(.+)"/m.exec(entry)?.[1] ?? "",
    isFetched: /^source = /m.test(entry),
  }));
  const own = new Set(crates.filter(({ isFetched }) => !isFetched).map(({ name }) => name));
  return new Set(crates.map(({ name }) => name).filter((name) => !own.has(name)));
}

/** What to remove for this untracked path: itself, unless it is Cargo's build folder. */
export function exceptCompiledCrates(top: string, path: string): string[] {
  const lockfile = join(top, path, "../Cargo.lock");
  const isFolder = (one: string) => statOf(join(top, one))?.isDirectory();
  if (basename(path) !== "target" || !isFolder(path) || !isFile(lockfile)) return [path];
  const fetched = fetchedCrates(readFileSync(lockfile, "utf8"));
  const inside = (folder: string) => namesIn(join(top, folder)).map((name) => `${folder}/${name}`);
  const unitOf = (one: string) => UNIT.exec(basename(one)) ?? [];

  return inside(path).flatMap((profile) => {
    if (!isFolder(profile) || !isFolder(`${profile}/.fingerprint`)) return profile;
    const units = inside(`${profile}/.fingerprint`).map(unitOf);
    const kept = new Set(units.flatMap(([, name = "", hash]) => (fetched.has(name) ? hash : [])));
    return inside(profile).flatMap((part) => {
      if (!UNIT_FOLDERS.includes(basename(part)) || !isFolder(part)) return part;
      return inside(part).filter((one) => !kept.has(unitOf(one)[2]));
    });
  });
}
