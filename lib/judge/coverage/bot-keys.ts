// In a file with listed keys, a bot's edit may change nothing else. That is compared twice: on what the bot signed, and
// on what its hunks make of other content. A squash loses blobs, so its record keeps copies of the two that it signed.

import { isVouch, type SignedDelta } from "../../workflow/approval.ts";
import { applyAt } from "../../workflow/diff/hunks.ts";
import { digestOfLines } from "../../workflow/diff/lines.ts";
import type { Delta, Entry } from "../../workflow/manifest.ts";
import { oidOf } from "../../workflow/manifest.ts";
import type { Policy } from "../../workflow/policy.ts";
import {
  type Bot,
  beyondBot,
  botNamed,
  differenceOutside,
  keyLists,
} from "../../workflow/signers/bots.ts";
import type { SignedEdit } from "./edits.ts";
import type { Content, Lookups } from "./facts.ts";
import type { SignedManifest } from "./signed-manifests.ts";

/** The contents of which a bot's record must hold copies. */
export function contentsToCopy(bot: Bot, manifest: readonly Delta[]): string[] {
  const keyed = manifest.filter(({ path }) => keyLists(bot, path).length > 0);
  return keyed.flatMap(({ old, new: entry }) => [old ?? [], entry ?? []].flat());
}

/** Holds a bot's own edits to its keys. An audit lets those of any `later` policy do. */
export async function weighKeys(
  signed: SignedManifest,
  later: readonly Policy[],
  lookups: Lookups,
): Promise<SignedManifest> {
  const { bot } = signed;
  const beyond = bot && (await beyondInManifest(signed, bot, lookups));
  if (!bot || !beyond) return signed;
  for (const limits of later.flatMap(({ settings }) => botNamed(settings, bot.name) ?? [])) {
    // A file that has left its paths has no keys either, which would otherwise mean all of it.
    if (!isVouch(signed.grant) || beyondBot(limits, signed.grant)) continue;
    const widened = { ...bot, keys: limits.keys };
    if (!(await beyondInManifest(signed, widened, lookups))) return { ...signed, bot: widened };
  }
  return { ...signed, flaw: { code: "bot-keys", text: `the bot ${bot.name} may not ${beyond}` } };
}

type SignedCode = Pick<SignedManifest, "grant" | "hunks">;

export async function beyondInManifest(
  signed: SignedCode,
  bot: Bot & { copies: readonly string[] },
  lookups: Lookups,
): Promise<string | undefined> {
  const valueIn = (path: string, entry: Entry) =>
    entry && bot.copies.includes(oidOf(entry)) ? lookups.valueIn(path, [entry]) : undefined;
  for (const delta of signed.grant.manifest) {
    const { path, old, new: entry } = delta;
    if (keyLists(bot, path).length === 0) continue;
    const beyond = beyondKeys(
      bot,
      path,
      await Promise.all([valueIn(path, old), valueIn(path, entry)]),
    );
    if (beyond) return beyond;
    if (!(await hasTrueHunks(signed, delta, lookups))) return `misstate its edit of ${path}`;
  }
  return undefined;
}

/** The judge takes a person's word that their hunks lead from one blob to the other. It does not take a bot's. */
async function hasTrueHunks(
  signed: SignedCode,
  delta: SignedDelta,
  lookups: Lookups,
): Promise<boolean> {
  const [shown, before, after] = await Promise.all([
    lookups.hunksOf(signed, delta),
    lookups.linesOf(delta.old ?? ""),
    lookups.linesOf(delta.new ?? ""),
  ]);
  if (!shown || !before || !after || shown.old !== digestOfLines(before)) return false;
  const made = applyAt(before, shown.hunks);
  return made !== undefined && digestOfLines(made) === digestOfLines(after);
}

/** Whether hunks that were placed in other content change only the bot's keys there. `known` may hold its lines. */
export async function staysInKeys(
  { signed: { bot }, delta, old }: SignedEdit,
  [before, after]: [Content, Content],
  known: readonly Entry[],
  lookups: Pick<Lookups, "valueIn">,
): Promise<boolean> {
  if (!bot || keyLists(bot, delta.path).length === 0) return true;
  const values = [before, after].map(async (content) => {
    const lines = await content.lines();
    return lines && lookups.valueIn(delta.path, [old, delta.new, ...known], lines);
  });
  return beyondKeys(bot, delta.path, await Promise.all(values)) === undefined;
}

function beyondKeys(
  bot: Bot,
  path: string,
  [before, after]: ({ value: unknown } | undefined)[],
): string | undefined {
  if (!before || !after)
    return `change ${path} unless it is plain JSON, YAML or TOML, both before and after`;
  const place = keyLists(bot, path)
    .map((listed) => differenceOutside(listed, before.value, after.value))
    .find((found) => found !== undefined);
  return place === undefined ? undefined : `change ${place} in ${path}`;
}
