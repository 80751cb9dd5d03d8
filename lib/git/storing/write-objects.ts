import { join } from "node:path";
import { isFolder, oidOf } from "../../workflow/manifest.ts";
import type { GitObject } from "../cat-file.ts";
import type { Objects } from "../objects.ts";
import type { Repository } from "../repository.ts";
import { writeLoose } from "./loose.ts";

const stored = new WeakSet<GitObject>();

/** The trees in memory that this treeish holds, or any commit in memory does. */
async function treesInUse(objects: Objects, treeish: string): Promise<Set<string>> {
  const commits = [...objects.unwritten.values()].filter(({ type }) => type === "commit");
  const tops = commits.map(({ oid, body }) => body.toString("latin1", 5, 5 + oid.length));
  const used = new Set([treeish, ...tops]);
  for (const oid of used) {
    if (objects.unwritten.get(oid)?.type !== "tree") continue;
    for (const entry of (await objects.tree(oid)).values())
      if (isFolder(entry)) used.add(oidOf(entry));
  }
  return used;
}

/** Stores what was made in memory. Given the treeish that a draft ended in, it leaves out the trees of the steps on the way. */
export async function writeObjects(repo: Repository, outcome?: string): Promise<void> {
  const used = outcome && (await treesInUse(repo.objects, outcome));
  const isNeeded = ({ oid, type }: GitObject) => !used || type !== "tree" || used.has(oid);
  const fresh = [...repo.objects.unwritten.values()].filter(
    (object) => !stored.has(object) && !object.isAssumed && isNeeded(object),
  );
  if (fresh.length === 0) return;
  if (hasOwnWayToStore(repo)) await storeThroughGit(repo, fresh);
  else for (const object of fresh) writeLoose(join(repo.commonDir, "objects"), object);
  for (const object of fresh) stored.add(object);
}

/** They ask for other permissions, for waiting until the disk has each file, or for a second kind of id. */
const STORING_SETTINGS = [
  "core.sharedrepository",
  "core.fsync",
  "core.fsyncobjectfiles",
  "extensions.compatobjectformat",
];

function hasOwnWayToStore({ config }: Repository): boolean {
  const isOn = (key: string) => !["false", "none", undefined].includes(config.get(key));
  return "GIT_OBJECT_DIRECTORY" in process.env || STORING_SETTINGS.some(isOn);
}

async function storeThroughGit(repo: Repository, objects: GitObject[]): Promise<void> {
  const { withScratchGit } = await import("../scratch.ts");
  const pack = await withScratchGit(repo, (git, { store }) => {
    for (const object of objects) writeLoose(store, object);
    const ids = objects.map(({ oid }) => `${oid}\n`).join("");
    return git(["pack-objects", "--stdout", "--window=0", "-q"], [], Buffer.from(ids));
  });
  await repo.run(["unpack-objects", "-q"], { input: pack.stdout });
}
