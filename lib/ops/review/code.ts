import type { Repository } from "../../git/repository.ts";
import { type Delta, type Entry, type Manifest, modeOf, oidOf } from "../../workflow/manifest.ts";
import { describePatch } from "../sign/describe-code.ts";

const MOST_PER_FILE = 100_000;
const MOST_PER_MANIFEST = 1_000_000;
const SUBMODULE = "160000";
const WHOLE = "Diff";

export interface FileDiff {
  /** The path, or both paths of a rename. */
  title: string;
  added: number;
  removed: number;
  patch: string;
  /** Why the patch is not the whole story. */
  note?: string;
}

export interface CodeReport {
  files: { path: string; status: "added" | "modified" | "deleted" }[];
  diffs: FileDiff[];
}

export function filesOf(manifest: Manifest): CodeReport["files"] {
  return manifest.map(({ path, old, new: entry }) => ({
    path,
    status: old && entry ? "modified" : (old && "deleted") || "added",
  }));
}

/** A squash can lose the approved blobs. The difference that `arrived` then stands in for them. */
export async function reportCode(
  repo: Repository,
  manifest: Manifest,
  arrived: Manifest = [],
): Promise<CodeReport> {
  const deltas = [...new Map(manifest.map((delta) => [delta.path, delta])).values()];
  const has = async (entry: Entry) =>
    !entry || modeOf(entry) === SUBMODULE || repo.objects.read(oidOf(entry), 0);
  const whole = await Promise.all(
    deltas.map(async (delta) => (await has(delta.old)) && (await has(delta.new))),
  );
  const lost = new Set(deltas.filter((_, index) => !whole[index]).map(({ path }) => path));
  const standIns = arrived.filter(({ path }) => lost.delete(path));
  const [exact = [], replayed = []] = await Promise.all(
    [deltas.filter((_, index) => whole[index]), standIns].map((list) => diffsOf(repo, list)),
  );

  const gone = "The approved content is no longer in the history.";
  const bare = (title: string, note: string) => ({ title, added: 0, removed: 0, patch: "", note });
  return {
    files: filesOf(deltas),
    diffs: shortened([
      ...exact,
      ...replayed.map((diff) => ({
        ...diff,
        note: `${gone} This is the file's whole difference in the range.`,
      })),
      ...[...lost].map((path) => bare(path, gone)),
      ...deltas
        .filter((delta) => delta.old === delta.new)
        .map(({ path }) =>
          bare(path, "An approval conflicted here, and the file kept its content."),
        ),
    ]),
  };
}

async function diffsOf(repo: Repository, deltas: Delta[]): Promise<FileDiff[]> {
  const sections = deltas.length > 0 ? await describePatch(repo, deltas, WHOLE) : [];
  return sections.flatMap(({ title, kind, body }) => {
    if (title === WHOLE) return splitPatch(body);
    const note = "Git calls this file binary. These are its readable parts.";
    return kind === "diff" ? [{ title, ...counted(body.split("\n")), patch: body, note }] : [];
  });
}

function counted(hunks: string[]): Pick<FileDiff, "added" | "removed"> {
  const count = (sign: string) => hunks.filter((line) => line[0] === sign).length;
  return { added: count("+"), removed: count("-") };
}

function splitPatch(patch: string): FileDiff[] {
  return `\n${patch.replace(/\n$/, "")}`
    .split("\ndiff --git ")
    .slice(1)
    .map((chunk) => {
      const [names = "", ...lines] = chunk.split("\n");
      const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
      const header = firstHunk < 0 ? lines : lines.slice(0, firstHunk);
      const hunks = lines.slice(header.length);
      const renamed = header.flatMap((line) => /^rename (?:from|to) (.*)/s.exec(line)?.[1] ?? []);
      const telling = header.filter(
        (line) => !/^(index|---|\+\+\+|rename|similarity|new file mode 100644)( |$)/.test(line),
      );
      return {
        // Without a rename, the header is one name twice.
        title: renamed.join(" -> ") || names.slice(0, names.length >> 1).replace("a/", ""),
        ...counted(hunks),
        patch: [...telling, ...hunks].join("\n"),
      };
    });
}

function shortened(diffs: FileDiff[]): FileDiff[] {
  let room = MOST_PER_MANIFEST;
  return diffs.map((diff) => {
    const most = Math.min(room, MOST_PER_FILE);
    const patch =
      diff.patch.length > most
        ? diff.patch.slice(0, diff.patch.lastIndexOf("\n", most) + 1)
        : diff.patch;
    room = Math.max(0, room - patch.length);
    return patch === diff.patch
      ? diff
      : { ...diff, patch, note: "Too long to show in full. Read it with git diff." };
  });
}
