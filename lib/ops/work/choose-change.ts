import { UsageError } from "../../errors.ts";
import { folderId } from "../../git/trees.ts";
import { staleManifests } from "../../judge/coverage/gaps.ts";
import type { SignedManifest } from "../../judge/coverage/signed-manifests.ts";
import { canBeRenewed } from "../../judge/rules/code-covered.ts";
import { leftover } from "../../judge/rules/records-kept.ts";
import { spelled } from "../../runnable.ts";
import { readUnlanded } from "../../store/history/unlanded.ts";
import { type Change, isChange, type Signed } from "../../workflow/change.ts";
import { blank, skill } from "../../workflow/command-line.ts";
import { type Finding, impossible, type Refusal } from "../../workflow/finding.ts";
import { lowerInStack } from "../../workflow/ownership.ts";
import { ARCHIVE } from "../../workflow/paths.ts";
import type { Session } from "../transaction/session.ts";

export interface Choice {
  /** A name or an id, from `--change`. */
  name?: string | undefined;
  /** Picks among several changes when none is named. */
  fits?(change: Change): boolean;
  /** The command means to undo a sound result, so it may take a finished change that has not landed. */
  evenFinished?: boolean;
  /** What stops, should there be no change to act on. */
  refused: string;
}

export const isNamed = (record: Signed, name: string) =>
  [record.id, record.state?.name].includes(name.normalize());

/** The open changes, then the finished ones that cannot land until they are checked and approved again. */
export async function activeRecords(session: Session): Promise<Signed[]> {
  const { reader, view, trust, head } = session;
  const [open, unlanded] = await Promise.all([
    reader.openRecords(view, trust),
    readUnlanded(reader, head, trust),
  ]);
  const stale = staleManifests(unlanded).filter(({ signed }) => canBeRenewed(signed));
  const records = await Promise.all(
    stale.map(({ signed }) => reader.record(view, signed.folder, trust)),
  );
  return [...open, ...records.filter((record) => record !== undefined)];
}

export async function chooseChange(
  session: Session,
  { name, fits, refused, evenFinished }: Choice,
): Promise<Change | Refusal> {
  const { reader, view, trust } = session;
  const open = await reader.openRecords(view, trust);
  const named = (records: Signed[]) =>
    records.filter((record) => name === undefined || isNamed(record, name));
  let candidates = name === undefined ? topOfStack(open) : named(open);
  // Approving the newest stale change again covers those that it was stacked on.
  if (candidates.length === 0) candidates = named(await activeRecords(session)).slice(-1);
  if (candidates.length === 0 && name !== undefined) {
    const finished = await finishedChange(session, name);
    const record = finished && (await reader.record(view, finished.folder, trust));
    if (!record)
      throw new UsageError(`No open change is named "${name}". See ${spelled("status")}.`);
    if (!evenFinished)
      return impossible(refused, `${name} is approved and archived, and needs nothing more.`, {
        actor: "agent",
        command: skill("next"),
      });
    candidates = [record];
  }

  const fitting =
    candidates.length > 1 && fits
      ? candidates.filter((record) => isChange(record) && fits(record))
      : candidates;
  const [chosen, another] = fitting;
  if (another || (!chosen && candidates.length > 1)) {
    throw new UsageError(
      `Say which change, with --change: ${candidates.map(({ state, id }) => state?.name ?? id).join(", ")}.`,
    );
  }
  if (!chosen)
    return impossible(refused, "No change is open.", {
      actor: "agent",
      command: skill("start", blank("name")),
    });
  if (await reader.isLeftover(view, chosen)) return { refused, findings: [leftover(chosen)] };
  return isChange(chosen) ? chosen : { refused, findings: unreadable(chosen) };
}

function topOfStack(open: Signed[]): Signed[] {
  const below = lowerInStack(open.filter(isChange));
  return open.filter((record) => !below.some(({ id }) => id === record.id));
}

/** The newest change of this name that is finished and has not landed. */
export async function finishedChange(
  { reader, head, trust }: Session,
  name: string,
): Promise<SignedManifest | undefined> {
  const { manifests } = await readUnlanded(reader, head, trust);
  return manifests.findLast(
    (signed) => signed.name !== undefined && [signed.name, signed.id].includes(name.normalize()),
  );
}

export function unreadable(record: Signed): Finding[] {
  const next = {
    actor: "agent",
    repair: `Restore ${record.folder} from the last commit where it was sound`,
  } as const;
  return record.problems.map((problem) => ({ ...problem, next }));
}

/** The folders of archived changes with this name or id. */
export async function archivedFolders({ reader, view }: Session, name: string): Promise<string[]> {
  const shards = await reader.objects.tree(await reader.folderTree(view, ARCHIVE));
  const found = [...shards].map(async ([shard, entry]) => {
    const ids = [...(await reader.objects.tree(folderId(entry))).keys()];
    return ids
      .filter((id) => [id, id.slice(0, -9)].includes(name.normalize()))
      .map((id) => `${ARCHIVE}/${shard}/${id}`);
  });
  return (await Promise.all(found)).flat();
}
