// The file beside a statement that holds the hunks that were shown. Each list of lines is one string of digests.

import type { SignedDelta } from "../../workflow/approval.ts";
import type { FileHunks } from "../../workflow/diff/file-diff.ts";
import type { Line } from "../../workflow/diff/lines.ts";
import type { HunksFile } from "../../workflow/generated/hunks.ts";
import { oidOf } from "../../workflow/manifest.ts";
import { readJson } from "../parse/documents.ts";
import { LIMITS } from "../parse/limits.ts";
import type { Source } from "./source.ts";

export interface SignedFile extends FileHunks {
  path: string;
  landed?: true;
}

/** On one line, which keeps it out of a reviewer's way. */
export function formatHunks(files: readonly SignedFile[]): string {
  const joined = files.map((file) => ({
    ...file,
    hunks: file.hunks.map((hunk) => withLists(hunk, (lines: Line[]) => lines.join(" "))),
  }));
  return `${JSON.stringify({ schema_version: 2, files: joined })}\n`;
}

type Lists<T> = Record<"under" | "before" | "removed" | "added" | "after", T>;

function withLists<From, To, H extends Lists<From>>(hunk: H, convert: (list: From) => To) {
  return {
    ...hunk,
    under: convert(hunk.under),
    before: convert(hunk.before),
    removed: convert(hunk.removed),
    added: convert(hunk.added),
    after: convert(hunk.after),
  };
}

/** Each file's hunks, as they are stored. Undefined if there are none that can be read. */
export async function readHunksFile(source: Source, entry: string | undefined) {
  if (!entry) return undefined;
  return source.memo.inMemory(`hunks-${entry}`, async () => {
    const blob = await source.objects.require(oidOf(entry), LIMITS.recordBytes);
    const { value } = await readJson<HunksFile>(blob, "hunks", LIMITS.recordBytes);
    return value && new Map(value.files.map((file) => [`${file.landed} ${file.path}`, file]));
  });
}

export async function readHunks(
  source: Source,
  entry: string | undefined,
  { path, landed }: SignedDelta,
): Promise<FileHunks | undefined> {
  const file = (await readHunksFile(source, entry))?.get(`${landed} ${path}`);
  const split = (lines: string) => (lines === "" ? [] : lines.split(" "));
  const hunks = file?.hunks.map((hunk) => withLists(hunk, split));
  return file && hunks && { old: file.old, hunks };
}
