// One landing of one group of paths: from covered content, through the edits that are new, to what is there.

import { type Entry, oidOf } from "../../workflow/manifest.ts";
import type { Applying, Files } from "./apply.ts";
import { isSame, storedContent } from "./apply.ts";
import { staysInKeys } from "./bot-keys.ts";
import type { Group, Rename, SignedEdit } from "./edits.ts";
import { groupsOf, reachedFrom, supersededBy } from "./edits.ts";
import type { Content, Lookups } from "./facts.ts";
import { FileNames } from "./file-names.ts";
import type { Outcome } from "./order.ts";
import { applyAll } from "./order.ts";
import type { TargetHistory } from "./target-history.ts";

export interface Landing {
  /** The commit that the target was at. It shows what was covered earlier. */
  start: string | undefined;
  origin: Files;
  edits: readonly SignedEdit[];
  /** What each path must come to. One that is left out is no longer code, and may hold anything. */
  landed: ReadonlyMap<string, Entry>;
  /** More contents that were covered once. */
  coveredBefore?: readonly Entry[];
  /** What was there before this landing. It is left out when earlier content is only being traced. */
  target?: {
    gainedSinceSigning(edit: SignedEdit): Promise<SignedEdit[]>;
    landedAt(path: string): Promise<Entry>;
  };
}

export interface Setting
  extends Omit<Applying, "wasCovered" | "mayBeAnother" | "isForSuccessor" | "mayMake"> {
  editsBetween: TargetHistory["editsBetween"];
}

export async function judgeGroup(landing: Landing, setting: Setting): Promise<Outcome> {
  const { lookups } = setting;
  const isSuperseded = supersededBy(landing.edits.map(({ signed }) => signed));
  const edits = landing.edits.filter((edit) => !isSuperseded(edit));

  const fits = async ({ contents }: Files) => {
    for (const [path, entry] of landing.landed)
      if (!(await isSame(contents.get(path) as Content, entry, lookups))) return false;
    return true;
  };
  const applying: Applying = {
    ...setting,
    wasCovered: onceCovered(landing, setting),
    mayBeAnother: sharedNames({ ...landing, edits }),
    isForSuccessor: (edit) => comesAfterRename(edit, landing),
    mayMake: async (edit, contents) =>
      !edit.signed.bot || staysInKeys(edit, contents, filesAtHand(landing), lookups),
  };

  const fresh = edits.filter((edit) => !mayBeSkipped(edit, landing.origin));
  const outcome = await applyAll(landing.origin, edits, fits, applying);
  if (outcome.fits || fresh.length === edits.length) return outcome;
  const wasCovered = onceCovered({ ...landing, edits: fresh }, setting);
  const without = await applyAll(landing.origin, fresh, fits, { ...applying, wasCovered });
  return without.fits || !outcome.files ? without : outcome;
}

/**
 * A vouch for what had already landed is for the audit. A target that holds that content has no use for it.
 * One from another branch must take effect, since that branch may go on from the target's tip.
 */
function mayBeSkipped({ signed, delta }: SignedEdit, origin: Files): boolean {
  if (!delta.landed) return false;
  return !signed.isNewToTarget || origin.contents.get(delta.path)?.entry === delta.new;
}

/** The blobs that every copy of the target has, whatever a squash has lost. */
function filesAtHand({ origin, edits, landed }: Landing): Entry[] {
  const copied = edits.flatMap(({ signed, old, delta }) =>
    [old, delta.new].filter((entry) => entry && signed.bot?.copies.includes(oidOf(entry))),
  );
  const atStart = [...origin.contents.values()].map(({ entry }) => entry ?? null);
  return [...atStart, ...landed.values(), ...copied];
}

/** All that has happened since an edit was signed: on the target, and in this landing. */
async function editsAround(edit: SignedEdit, { edits, target }: Landing): Promise<SignedEdit[]> {
  const gained = (await target?.gainedSinceSigning(edit)) ?? [];
  return [...gained, ...edits];
}

function sharedNames(landing: Landing): Applying["mayBeAnother"] {
  const { landed, target } = landing;
  const exists = async (path: string) =>
    Boolean(await (target?.landedAt(path) ?? landed.get(path)));
  return async (edit, path) => {
    const names = new FileNames(await editsAround(edit, landing), exists);
    return (await names.isShared(edit.source)) || names.isShared(path);
  };
}

/** The agent could hold back the approval that brought the new file, but an edit names those that came just before it. */
async function comesAfterRename(edit: SignedEdit, landing: Landing): Promise<boolean> {
  const { after } = edit.delta;
  if (!after) return false;
  return (await editsAround(edit, landing)).some(
    ({ signed, source, delta }) =>
      source === edit.source && delta.path !== source && after.includes(signed.key),
  );
}

export async function filesAt(
  paths: readonly string[],
  entryOf: (path: string) => Promise<Entry>,
  lookups: Lookups,
  renames: readonly Rename[] = [],
): Promise<Files> {
  const contents = paths.map(
    async (path) => [path, storedContent(await entryOf(path), lookups)] as const,
  );
  return { contents: new Map(await Promise.all(contents)), renames };
}

/**
 * The agent chooses what a screen starts from, so `old` alone proves nothing. It was covered if it is the origin, if
 * signed edits make it from something that was, or if the edits that have landed since lead from it to the target.
 */
function onceCovered(landing: Landing, setting: Setting): Applying["wasCovered"] {
  const { start, origin, edits, coveredBefore = [] } = landing;
  const seeds = [...coveredBefore, ...[...origin.contents.values()].map(({ entry }) => entry)];
  let near: Set<Entry | undefined> | undefined;
  let far: Promise<Set<Entry | undefined>> | undefined;

  const lookFurther = async () => {
    const forks = new Map(
      edits.map(({ signed, source }) => [
        `${signed.grant.base} ${source}`,
        { base: signed.grant.base, source },
      ]),
    );
    const found = [...forks.values()].map(({ base, source }) =>
      base && start && base !== start ? rememberedSince(base, start, source, setting) : [],
    );
    return reachedFrom([...seeds, ...(await Promise.all(found)).flat()], edits);
  };

  return async ({ signed, old }) => {
    // Format 1 counts only where it matches exactly.
    if (!signed.hunks) return false;
    near ??= reachedFrom(seeds, edits);
    if (near.has(old)) return true;
    far ??= lookFurther();
    return (await far).has(old);
  };
}

/** Each edit on the way may ask in turn, about forks that the others share. */
const answers = new WeakMap<Setting, Map<string, ReturnType<typeof coveredSince>>>();

const rememberedSince: typeof coveredSince = (base, start, path, setting) => {
  const known = answers.get(setting) ?? new Map();
  const key = `${base} ${start} ${path}`;
  if (!known.has(key))
    answers.set(setting, known.set(key, coveredSince(base, start, path, setting)));
  return known.get(key);
};

/** The contents that a path has had since `base`, provided that signed edits explain all that has happened to it. */
async function coveredSince(
  base: string,
  start: string,
  path: string,
  setting: Setting,
): Promise<(Entry | undefined)[]> {
  const { lookups } = setting;
  const since = await setting.editsBetween(base, start);
  if (!since) return [];

  const { paths, edits } = groupsOf([path], since).find((group) =>
    group.paths.includes(path),
  ) as Group;
  const origin = await filesAt(paths, (one) => lookups.entryAt(base, one), lookups);
  const landed = await Promise.all(
    paths.map(async (one) => [one, await lookups.entryAt(start, one)] as const),
  );
  const { fits } = await judgeGroup(
    { start: base, origin, edits, landed: new Map(landed) },
    setting,
  );
  return fits
    ? [
        ...reachedFrom(
          [...origin.contents.values()].map(({ entry }) => entry),
          edits,
        ),
      ]
    : [];
}
