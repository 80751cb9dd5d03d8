// What the checks of a commit need besides its files, and where that is to come from.
import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  dependencyFolders,
  stampDependencies,
  stampsUnder,
} from "../../evidence/checkout/borrowed.ts";
import { type Checkout, workTreesOf } from "../../evidence/checkout/checkout.ts";
import { pythonPackages } from "../../evidence/checkout/points-back.ts";
import type { Objects } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { diffTrees, fileAt, folderAt } from "../../git/trees.ts";
import { digestOf } from "../../workflow/digest.ts";
import { type Entry, isRegularFile, oidOf } from "../../workflow/manifest.ts";
import { isRecordPath, KIT } from "../../workflow/paths.ts";
import type { Settings } from "../../workflow/policy.ts";
import { isManifest, namedBy, pathFrom } from "../../workflow/proving/file-roles.ts";
import { scriptsOf } from "../../workflow/proving/mixed-files.ts";

const INSTALL_SCRIPTS = ["install", "prepare"];

export interface Needs {
  /** The manifests and lockfiles, and the files that `setup` names, with their content's id. */
  inputs: Map<string, Entry>;
  /** The work tree's dependency folders. */
  folders: string[];
  /** Changes when those do. */
  installed: string;
  /** What the policy's `carry` names, each with the work tree that has it. */
  carried: { top: string; path: string }[];
  /** Of all this. Runs count as alike only where it is equal. */
  surroundings: string;
}

/** Identifies what a check is run on. Our own records change at every step, and decide no check. */
export async function treeDigest(objects: Objects, commit: string): Promise<string> {
  const top = [...(await objects.tree(commit))].filter(([name]) => name !== KIT);
  const kit = [...(await objects.tree(await folderAt(objects, commit, KIT)))];
  return digestOf([top, kit.filter(([name]) => !isRecordPath(`${KIT}/${name}`))]);
}

export async function textOf(objects: Objects, entry: Entry): Promise<string | undefined> {
  return isRegularFile(entry) ? (await objects.read(oidOf(entry)))?.body.toString() : undefined;
}

export async function readNeeds(
  repo: Repository,
  checkout: Checkout,
  commit: string,
  { setup, carry }: Settings,
): Promise<Needs> {
  const manifests = await manifestsIn(repo.objects, checkout, commit);
  const paths = [...manifests.keys()];
  const folders = dependencyFolders(repo.top, paths);
  const installed = digestOf(stampDependencies(repo.top, folders));
  const carried = carry.flatMap((written) => {
    const path = pathFrom("", written);
    const top = workTreesOf(repo).find((one) => existsSync(join(one, path)));
    return top ? [{ top, path }] : [];
  });
  const stamps = carried.map(({ top, path }) => stampsUnder(join(top, path)));
  return {
    inputs: new Map([
      ...manifests,
      ...(await namedBySetup(repo.objects, commit, setup, manifests)),
    ]),
    folders,
    installed,
    carried,
    surroundings: digestOf([installed, stamps, pythonPackages(repo.top, paths)]),
  };
}

/** Kept with the checkout, so that only the folders that differ from its last commit are read. */
async function manifestsIn(
  objects: Objects,
  checkout: Checkout,
  commit: string,
): Promise<Map<string, Entry>> {
  const note = checkout.readNote<{ commit: string; found: [string, Entry][] }>("manifests");
  const known = note && (await objects.commitId(note.commit)) ? note : undefined;
  const found = new Map(known?.found);
  for (const delta of await diffTrees(objects, known?.commit, commit, (one) => one === `${KIT}/`)) {
    if (!delta.new) found.delete(delta.path);
    else if (isManifest(delta.path)) found.set(delta.path, delta.new);
  }
  const sorted = [...found].sort(([a], [b]) => (a < b ? -1 : 1));
  checkout.writeNote("manifests", { commit, found: sorted });
  return new Map(sorted);
}

async function namedBySetup(
  objects: Objects,
  commit: string,
  setup: readonly string[],
  manifests: Map<string, Entry>,
): Promise<[string, Entry][]> {
  if (setup.length === 0) return [];
  const scripts = new Map<string, Record<string, unknown>>();
  for (const [path, entry] of manifests) {
    if (/(^|\/)package\.json$/.test(path))
      scripts.set(pathFrom(path, ".."), scriptsOf(await textOf(objects, entry)));
  }
  const commands = [
    ...setup.map((run) => ({ run })),
    ...[...scripts.keys()].map((cwd) => ({ run: `npm ${INSTALL_SCRIPTS.join(" ")}`, cwd })),
  ];
  const { files } = namedBy(commands, (folder) => scripts.get(folder) ?? {});
  const operands = setup
    .flatMap((run) => run.split(/[\s"'=<;&|]+/))
    .map((one) => pathFrom("", one));
  return Promise.all(
    [...new Set([...files, ...operands])].map(
      async (path): Promise<[string, Entry]> => [path, await fileAt(objects, commit, path)],
    ),
  );
}
