import { saveIfDirty } from "../git/snapshots.ts";
import { fileAt } from "../git/trees.ts";
import { replay } from "../judge/replay.ts";
import { localContents } from "../store/contents.ts";
import { spanDeltas } from "../store/span.ts";
import { archiveFoldersIn } from "../store/steps.ts";
import { type Change, isChange } from "../workflow/change.ts";
import { ABANDONED } from "../workflow/definition.ts";
import { codeOf, lastValid } from "../workflow/evidence.ts";
import { impossible, isRefusal, listSome, type Refusal } from "../workflow/finding.ts";
import { baselineOf } from "../workflow/journal.ts";
import { type Entry, isRegularFile, type Manifest, oidOf, pathsOf } from "../workflow/manifest.ts";
import { isUnder } from "../workflow/paths.ts";
import { presentScope, statedScope } from "../workflow/scope.ts";
import { isNamed } from "./choose-change.ts";
import { keepHandEdits } from "./hand-commits.ts";
import { underAgent } from "./judge-local.ts";
import { prepareRevert, type Restored } from "./revert.ts";
import { type Session, transact, withReader } from "./session.ts";
import { Work } from "./work.ts";

/** The content to go back to can be a replay that exists only in memory, which no cache holds. */
function restoring<T>(cwd: string, work: (session: Session) => Promise<T>): Promise<T> {
  return withReader(cwd, "fresh", (reader) => transact(reader, work));
}

export function abandon(cwd: string, request: { change?: string; reason?: string }): Promise<Restored | Refusal> {
  const refused = "cannot abandon";
  return restoring(cwd, async (session) => {
    const work = await Work.choose(session, { name: request.change, refused }, { committedOnly: true });
    if (isRefusal(work)) return work;
    const { folder } = work.change;
    const restored = await restore(work, await baselineEntries(work), "baseline", folder);
    await work.record({ event: "abandon", stage: ABANDONED, reason: request.reason });
    const findings = await work.land("abandon");
    return findings.length > 0 ? { refused, findings } : restored;
  });
}

export function rollback(cwd: string, request: { change?: string; baseline?: boolean }): Promise<Restored | Refusal> {
  const refused = "cannot roll back";
  return restoring(cwd, async (session) => {
    const { change: name } = request;
    const open = await session.reader.openRecords(session.view, session.trust);
    if (name !== undefined && !open.some((record) => isNamed(record, name))) return prepareRevert(session, name);

    const work = await Work.choose(
      session,
      { name, refused, fits: ({ state }) => baselineOf(state) !== undefined },
      { committedOnly: true },
    );
    if (isRefusal(work)) return work;
    const entries = request.baseline ? await baselineEntries(work) : await lastValidEntries(work);
    if (typeof entries === "string") {
      return impossible(
        refused,
        entries,
        work.aimed({
          actor: "agent",
          repair: "To go back to before the change",
          command: "git-skill rollback --baseline",
        }),
      );
    }
    const restored = await restore(work, entries, request.baseline ? "baseline" : "last_valid");
    const findings = await work.land(`roll back to the ${request.baseline ? "baseline" : "last valid version"}`);
    return findings.length > 0 ? { refused, findings } : restored;
  });
}

/** Its manifest, less what another open change may have written. A change with a scope has the better claim. */
async function ownCode({ change, code, session }: Work): Promise<Manifest> {
  const { reader, view, trust } = session;
  const hasScope = (one: Change) => statedScope(one).scope.length > 0;
  const rivals = (await reader.openRecords(view, trust))
    .filter(isChange)
    .filter((other) => other.id !== change.id && baselineOf(other.state) && (hasScope(other) || !hasScope(change)))
    .map((other) => presentScope(other, trust));
  return codeOf(change, code?.manifest ?? []).filter(({ path }) => !rivals.some((claims) => claims(path)));
}

/** The code before the change wrote. After a rebase or a merge, that is the last covered content. */
async function baselineEntries(work: Work): Promise<Map<string, Entry>> {
  const { change, unlanded, session } = work;
  const { repo, reader, head } = session;
  const baseline = baselineOf(change.state);
  // Hand edits from before the baseline are not the change's to undo.
  const usable =
    baseline &&
    (await repo.isAncestor(baseline, head)) &&
    (!unlanded?.start || (await repo.isAncestor(unlanded.start, baseline)));
  const arrived = usable ? archiveFoldersIn(await spanDeltas(reader, baseline, head)) : [];
  const signedSince = new Set(
    unlanded?.manifests.flatMap(({ folder, grant }) => (arrived.includes(folder) ? pathsOf(grant.manifest ?? []) : [])),
  );
  const entries = (await ownCode(work)).map(
    async ({ path, old }) =>
      [path, usable && !signedSince.has(path) ? await fileAt(repo.objects, baseline, path) : old] as const,
  );
  return new Map(await Promise.all(entries));
}

/** The last valid version on today's base, or why there is none. */
async function lastValidEntries(work: Work): Promise<Map<string, Entry> | string> {
  const { change, code, session } = work;
  const valid = lastValid(change);
  if (!valid) return "No version of this change has passed all its checks.";
  const entries = new Map((await ownCode(work)).map(({ path, old }) => [path, old]));
  const covered = new Map(code?.manifest.map(({ path, old }) => [path, old]));
  const contents = localContents(session.reader);
  const lost: string[] = [];
  for (const delta of valid.manifest) {
    const base = covered.has(delta.path)
      ? (covered.get(delta.path) ?? null)
      : await contents.entryAt(session.head, delta.path);
    const entry = await replay(delta, base, () => [], contents);
    if (entry === undefined || (isRegularFile(entry) && !(await contents.has(oidOf(entry))))) lost.push(delta.path);
    else entries.set(delta.path, entry);
  }
  return lost.length > 0 ? `The last valid version of ${listSome(lost)} no longer fits the target.` : entries;
}

async function restore(
  work: Work,
  entries: Map<string, Entry>,
  to: Restored["to"],
  alsoClearing?: string,
): Promise<Restored> {
  const { session, draft } = work;
  // Content that a squash has lost cannot be restored, and a commit must not name it.
  for (const [path, entry] of entries)
    if (isRegularFile(entry) && !(await session.reader.objects.read(oidOf(entry), 0))) entries.delete(path);
  const kept = underAgent() ? await keepHandEdits(work, entries) : [];
  const { saved, dirty } = await saveIfDirty(
    session.repo,
    session.head,
    (path) => entries.has(path) || (alsoClearing !== undefined && isUnder(path, alsoClearing)),
  );
  const present = await Promise.all(
    [...entries.keys()].map((path) => fileAt(session.reader.objects, session.head, path)),
  );
  const paths = [...entries]
    .filter(([path, entry], index) => entry !== present[index] || dirty.includes(path))
    .map(([path]) => path);
  await draft.put([...entries]);
  draft.discardEdits(dirty);
  return { change: work.name, to, paths, saved, kept: kept.length > 0 ? kept : undefined };
}
