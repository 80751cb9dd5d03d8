import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { ignoredAmong } from "../../git/ignored.ts";
import { addableFiles } from "../../git/index-file.ts";
import { encodePath } from "../../git/tree-format.ts";
import { folderAt, listFiles } from "../../git/trees.ts";
import { filesUnder, hashFiles, isFile, leftOutAt, namesIn, statOf } from "../../git/work-tree.ts";
import { LIMITS } from "../../store/parse/limits.ts";
import type { Change } from "../../workflow/change.ts";
import { artifactsOf } from "../../workflow/definition.ts";
import { ownFiles, type Placed, placesOf } from "../../workflow/external/places.ts";
import { type Entry, isRegularFile, modeOf, oidOf, plainFile } from "../../workflow/manifest.ts";
import { isUnder } from "../../workflow/paths.ts";
import type { Draft } from "../transaction/draft.ts";

/** Brings the change's artifacts, as they are on disk, into the draft. Without `store`, git writes nothing. */
export async function takeArtifacts(
  draft: Draft,
  change: Change,
  store: boolean,
): Promise<boolean> {
  const { repo, objects } = draft.reader;
  const committed = new Map<string, string>();
  const present: string[] = [];

  // A folder that is wholly absent, as in a sparse checkout, says nothing.
  if (existsSync(join(repo.top, change.folder))) {
    const names = [
      "previews",
      ...artifactsOf(change.workflow).flatMap(({ file, external }) => (external ? [] : [file])),
    ];
    for (const [file, entry] of Object.entries(change.files)) {
      if (names.some((name) => isUnder(file, name)) && !/(^|\/)\./.test(file))
        committed.set(`${change.folder}/${file}`, entry);
    }
    const paths = names.map((name) => `${change.folder}/${name}`);
    const inFolders = paths.flatMap((path) => filesUnder(join(repo.top, path), `${path}/`));
    // What git ignores may be private, so it stays out unless someone has committed it.
    const fresh = inFolders.filter((path) => !committed.has(path));
    const ignored = fresh.length > 0 ? await ignoredAmong(repo.top, fresh) : [];
    present.push(
      ...paths.filter((path) => isFile(join(repo.top, path))),
      ...inFolders.filter((path) => !ignored.includes(path)),
    );
  }
  const folders = externalOnDisk(repo.top, change);
  if (change.externalFolder && folders.length > 0) {
    const isOwn = ownFiles(change);
    // The committed folder is among them even when it has moved, as OpenSpec's archive step moves it.
    for (const folder of new Set([change.externalFolder, ...folders])) {
      const files = await listFiles(objects, await folderAt(objects, draft.tree, folder));
      for (const [file, entry] of Object.entries(files))
        if (isRegularFile(entry) && isOwn(`${folder}/${file}`))
          committed.set(`${folder}/${file}`, entry);
    }
    const listed = await addableFiles(repo, folders);
    present.push(...listed.filter((path) => isOwn(path) && isFile(join(repo.top, path))));
  }

  const contents = new Map(
    present.map((path) => [path, readUpTo(join(repo.top, path), LIMITS.jsonBytes + 1)]),
  );
  const unchanged = await Promise.all(
    present.map(async (path) => {
      const entry = committed.get(path) ?? null;
      const bytes = contents.get(path);
      return (
        isRegularFile(entry) &&
        bytes &&
        (await objects.read(oidOf(entry), bytes.length))?.body.equals(bytes) &&
        bytes.length > 0
      );
    }),
  );
  const suspects = present.filter((_, index) => !unchanged[index]);
  const oids = await hashFiles(repo, suspects, store);

  const absent = [...committed.keys()].filter((path) => !contents.has(path));
  const leftOut = await leftOutAt(repo, absent);
  const edits: [string, Entry][] = absent
    .filter((path) => !leftOut.includes(path))
    .map((path) => [path, null]);
  for (const [index, path] of suspects.entries()) {
    const oid = oids[index] as string;
    const entry = committed.get(path) ?? null;
    if (oid === oidOf(entry ?? "")) continue;
    if (!store) objects.assume(oid, contents.get(path) ?? Buffer.alloc(LIMITS.jsonBytes + 1));
    edits.push([path, isRegularFile(entry) ? `${modeOf(entry)} ${oid}` : plainFile(oid)]);
  }
  await draft.putFromDisk(edits);
  return edits.length > 0;
}

function readUpTo(path: string, mostBytes: number): Buffer | undefined {
  const file = encodePath(path);
  return statSync(file).size <= mostBytes ? readFileSync(file) : undefined;
}

/** Every folder on disk that could be the change's. */
export function externalOnDisk(top: string, change: Placed): string[] {
  return placesOf(change).flatMap(({ parent, fits }) => {
    const siblings = statOf(join(top, parent, "/"))?.isDirectory()
      ? namesIn(join(top, parent))
      : [];
    return siblings.filter(fits).map((name) => `${parent}/${name}`);
  });
}
