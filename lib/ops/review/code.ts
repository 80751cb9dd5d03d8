import type { Repository } from "../../git/repository.ts";
import { isAtHand, readDiffs } from "../../store/history/diffs.ts";
import type { Delta, Manifest } from "../../workflow/manifest.ts";
import { WHY_PARTIAL } from "../sign/describe-code.ts";

const MOST_PER_FILE = 100_000;
const MOST_PER_MANIFEST = 1_000_000;

export interface DiffReport {
  path: string;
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
  diffs: DiffReport[];
}

export function filesOf(manifest: Manifest): CodeReport["files"] {
  return manifest.map((delta) => ({ path: delta.path, status: statusOf(delta) }));
}

function statusOf({ old, new: entry }: Delta): CodeReport["files"][number]["status"] {
  if (!old) return "added";
  return entry ? "modified" : "deleted";
}

/** A squash can lose the approved blobs. The difference that `arrived` then stands in for them. */
export async function reportCode(
  repo: Repository,
  manifest: Manifest,
  arrived: Manifest = [],
): Promise<CodeReport> {
  const deltas = [...new Map(manifest.map((delta) => [delta.path, delta])).values()];
  const whole = await Promise.all(deltas.map((delta) => isAtHand(repo, delta)));
  const lost = new Set(deltas.filter((_, index) => !whole[index]).map(({ path }) => path));
  const standIns = arrived.filter(({ path }) => lost.delete(path));
  const [exact = [], replayed = []] = await Promise.all(
    [deltas.filter((_, index) => whole[index]), standIns].map((list) => reportDiffs(repo, list)),
  );

  const gone = "The approved content is no longer in the history.";
  const bare = (path: string, note: string) => ({
    path,
    title: path,
    added: 0,
    removed: 0,
    patch: "",
    note,
  });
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

async function reportDiffs(repo: Repository, deltas: Delta[]): Promise<DiffReport[]> {
  const diffs = await readDiffs(
    repo,
    deltas.filter((delta) => delta.old !== delta.new),
  );
  return diffs.map(({ path, from, added, removed, patch, partial }) => ({
    path,
    title: from === undefined ? path : `${from} -> ${path}`,
    added,
    removed,
    // The title gives both names, and the list of files what is new.
    patch: patch.replace(/^(rename from .*\nrename to .*|new file)(\n|$)/, ""),
    note: partial && `Not shown whole: ${WHY_PARTIAL[partial]}.`,
  }));
}

function shortened(diffs: DiffReport[]): DiffReport[] {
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
