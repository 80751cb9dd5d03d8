// Answers the landing judge's questions from git's objects.

import type { Revision } from "../../git/history.ts";
import { fetchFiles } from "../../git/remote/partial-clone.ts";
import { fileAt } from "../../git/trees.ts";
import type { Content, Lookups } from "../../judge/coverage/facts.ts";
import type { Line } from "../../workflow/diff/lines.ts";
import { digestLine, splitLines } from "../../workflow/diff/lines.ts";
import type { Entry } from "../../workflow/manifest.ts";
import { isRegularFile, oidOf } from "../../workflow/manifest.ts";
import { LIMITS } from "../parse/limits.ts";
import { readHunks, readHunksFile } from "../read/hunks.ts";
import type { Reader } from "../read/reader.ts";
import { readPinnedWorkflow } from "../read/workflow.ts";
import { archivedBetween, keptApprovals, spanDeltas } from "./archive.ts";
import { heldTipOf } from "./branches/held.ts";

export function lookupsFor(
  reader: Reader,
  tip: string,
  history: () => Promise<readonly Revision[]>,
): Lookups {
  const { repo, objects, memo } = reader;
  return {
    history,
    entryAt: (commit, path) => fileAt(objects, commit, path),
    deltasSince: (commit) =>
      memo.inMemory(`deltas-${commit}-${tip}`, () => spanDeltas(reader, commit, tip)),
    linesOf: async (entry) => (await textLines(reader, entry))?.map(digestLine),
    hasHunks: async ({ hunks }) => (await readHunksFile(reader, hunks)) !== undefined,
    hunksOf: (signed, delta) => readHunks(reader, signed.hunks, delta),
    workflowIn: async (blob) => (await readPinnedWorkflow(reader, blob)).value,
    isAncestor: (ancestor, commit) =>
      memo.inMemory(`ancestor-${ancestor}-${commit}`, () => repo.isAncestor(ancestor, commit)),
    archivedBetween: (base, commit) =>
      memo.inMemory(`archived-${base}-${commit}`, () => archivedBetween(reader, base, commit)),
    keptApprovals: (commit) =>
      memo.inMemory(`kept-${commit}-${reader.pin}`, () => keptApprovals(reader, commit)),

    recordAt: async (commit, folder) => reader.journal(await reader.view(commit), folder),

    async tipOf(branch) {
      const { trust } = await reader.view(tip);
      return trust && heldTipOf(reader, trust, branch);
    },

    async valueIn(path, files, lines) {
      const bytes = await (lines ? spell(reader, lines, files) : bytesOf(reader, files[0] ?? null));
      return bytes && (await import("../parse/data-file.ts")).parseDataFile(path, bytes);
    },

    async showable(path, content, related) {
      const { entry } = content;
      if (entry !== undefined && (!isRegularFile(entry) || (await objects.read(oidOf(entry), 0))))
        return entry;
      const earlier = async () =>
        (await history())
          .flatMap(({ diffs }) => diffs[0]?.find((delta) => delta.path === path)?.new ?? [])
          .reverse();
      return (
        (await rebuild(reader, content, related)) ??
        rebuild(reader, content, [...related, ...(await earlier())])
      );
    },
  };
}

async function bytesOf({ repo, objects }: Reader, entry: Entry): Promise<Buffer | undefined> {
  await fetchFiles(repo, [entry]);
  const blob = isRegularFile(entry)
    ? await objects.read(oidOf(entry), LIMITS.shownBytes)
    : undefined;
  return blob && blob.size <= LIMITS.shownBytes ? blob.body : undefined;
}

async function textLines(reader: Reader, entry: Entry): Promise<string[] | undefined> {
  const bytes = await bytesOf(reader, entry);
  return bytes && splitLines(bytes.toString("latin1"));
}

/** Makes a blob, in memory, of a content's lines, if these files hold them all. */
async function rebuild(
  reader: Reader,
  content: Content,
  sources: readonly Entry[],
): Promise<Entry | undefined> {
  const lines = await content.lines();
  const bytes = lines && (await spell(reader, lines, sources));
  return bytes && `${content.mode} ${reader.objects.add("blob", bytes)}`;
}

/** The text of lines that are known by their digests, if these files hold them all. */
async function spell(
  reader: Reader,
  lines: readonly Line[],
  sources: readonly Entry[],
): Promise<Buffer | undefined> {
  const texts = new Map<Line, string>();
  for (const source of new Set(sources)) {
    for (const text of (await textLines(reader, source)) ?? []) texts.set(digestLine(text), text);
    if (lines.every((line) => texts.has(line)))
      return Buffer.from(lines.map((line) => texts.get(line)).join(""), "latin1");
  }
  return undefined;
}
