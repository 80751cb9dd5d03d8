import { type Delta, type Entry, isRegularFile, oidOf } from "../workflow/manifest.ts";
import type { Repository } from "./repository.ts";
import { withScratchGit } from "./scratch.ts";
import { editTree } from "./trees.ts";
import { packObjects } from "./write.ts";

/** Diffs a manifest with no attribute or setting in play: either could hide a change from the person who signs. */
async function diffManifest(
  repo: Repository,
  manifest: readonly Delta[],
  flags: string[],
): Promise<string> {
  // The last covered content can be a blob that a squash has lost. The whole file then shows as new.
  const held = async (entry: Entry) =>
    !isRegularFile(entry) || (await repo.objects.read(oidOf(entry), 0)) ? entry : null;
  const shown = await Promise.all(
    manifest.map(async (delta) => ({ ...delta, old: await held(delta.old) })),
  );
  const side = (pick: (delta: Delta) => Entry) =>
    editTree(
      repo.objects,
      undefined,
      shown.map((delta) => [delta.path, pick(delta)]),
    );
  const trees = await Promise.all([side((delta) => delta.old), side((delta) => delta.new)]);
  return withScratchGit(repo, async (git) => {
    await git(["unpack-objects", "-q"], [], await packObjects(repo.objects));
    const { stdout } = await git([
      "-c",
      "core.quotePath=false",
      "diff-tree",
      "-r",
      "--no-color",
      ...flags,
      ...trees,
    ]);
    return stdout.toString();
  });
}

/** A manifest as a unified diff. Its blobs must be in the repository. */
export function manifestPatch(repo: Repository, manifest: readonly Delta[]): Promise<string> {
  return diffManifest(repo, manifest, ["-p", "-M"]);
}

/** Lines added plus lines removed. Binary files count for none. */
export async function changedLines(repo: Repository, manifest: readonly Delta[]): Promise<number> {
  const counts = (await diffManifest(repo, manifest, ["--shortstat", "-M"])).matchAll(
    /(\d+) (?:insertion|deletion)/g,
  );
  return [...counts].reduce((sum, [, count]) => sum + Number(count), 0);
}

/** The hunks between two texts, without file headers. */
export async function textPatch(repo: Repository, before: string, after: string): Promise<string> {
  const entry = (text: string) =>
    `100644 ${repo.objects.add("blob", text.endsWith("\n") ? text : `${text}\n`)}`;
  const patch = await diffManifest(
    repo,
    [{ path: "text", old: entry(before), new: entry(after) }],
    ["-p", "--text"],
  );
  return patch.slice(patch.indexOf("\n@@") + 1);
}
