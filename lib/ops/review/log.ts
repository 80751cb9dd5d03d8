import { UsageError } from "../../errors.ts";
import type { Signed } from "../../workflow/change.ts";
import { blank, skill } from "../../workflow/command-line.ts";
import { impossible, type Refusal } from "../../workflow/finding.ts";
import { trustNotices } from "../transaction/notices.ts";
import { reading, type Session } from "../transaction/session.ts";
import { archivedFolders, isNamed } from "../work/choose-change.ts";
import { lastArchived } from "./range.ts";
import { type StoryEvent, storyOf } from "./story.ts";

export interface Log {
  change: string;
  id: string;
  folder: string;
  /** Null for a vouch or a policy edit. */
  workflow: string | null;
  story: StoryEvent[];
  /** The ids of earlier changes with the same name. */
  namesakes: string[];
  notices: string[];
}

/** With no name: the open change, or else the one archived last. */
export function log(cwd: string, name?: string): Promise<{ log: Log; record: Signed } | Refusal> {
  return reading(cwd, async (session) => {
    const [record, ...namesakes] = await findRecords(session, name);
    if (!record)
      return impossible("there is no story to tell", "No change has been started.", {
        actor: "agent",
        command: skill("start", blank("name")),
      });
    const { id, folder, state, problems } = record;
    if (problems.length > 0 && !state) return { refused: `cannot read ${id}`, findings: problems };
    return {
      record,
      log: {
        change: state?.name ?? id,
        id,
        folder,
        workflow: state?.workflow ?? null,
        story: storyOf(record, session.trust),
        namesakes: namesakes.map((other) => other.id),
        notices: trustNotices(session.trust),
      },
    };
  });
}

/** The changes with this name or id: the open one first, then the archived ones, newest first. */
export async function findRecords(session: Session, name: string | undefined): Promise<Signed[]> {
  const { reader, view, trust, head } = session;
  const open = (await reader.openRecords(view, trust)).filter(
    (record) => name === undefined || isNamed(record, name),
  );
  if (name === undefined && open.length > 1)
    throw new UsageError(
      `Say which change: ${open.map(({ state, id }) => state?.name ?? id).join(", ")}.`,
    );
  if (name === undefined && open.length > 0) return open;

  const folders = await (name === undefined
    ? lastArchived(reader, head)
    : archivedFolders(session, name));
  const archived = await Promise.all(folders.map((folder) => reader.record(view, folder, trust)));
  const found = [...open, ...newestFirst(archived.filter((record) => record !== undefined))];
  if (name !== undefined && found.length === 0)
    throw new UsageError(`No change, open or archived, is named "${name}".`);
  return found;
}

export function newestFirst<T extends Signed>(records: T[]): T[] {
  const time = ({ state, approvals }: Signed) =>
    state?.journal.at(-1)?.at ?? approvals[0]?.statement?.signed_at ?? "";
  return records.toSorted((a, b) => time(b).localeCompare(time(a), "en"));
}
