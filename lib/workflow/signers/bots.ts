// A bot's key needs no person, so it may vouch for little: its own paths, and in some of those only certain keys.

import type { VouchGrant } from "../approval.ts";
import { matcher } from "../globs.ts";
import { modeOf } from "../manifest.ts";
import { foldersAbove, isUnder, KIT } from "../paths.ts";
import type { Settings } from "../policy.ts";

export type Bot = Settings["bots"][string];

const PLAIN_FILE = "100644";

export function botNamed({ bots }: Settings, name: string | undefined): Bot | undefined {
  return name !== undefined && Object.hasOwn(bots, name) ? bots[name] : undefined;
}

export const isAnyBots = ({ bots }: Settings, path: string) =>
  Object.values(bots).some(({ paths }) => isListed(paths, path));

/** What a vouch does that this bot may not. The keys inside a file are the landing judge's concern. */
export function beyondBot({ paths }: Bot, grant: VouchGrant): string | undefined {
  const { manifest, hunks, supersedes, excuses, strikes } = grant;
  if (!hunks) return "sign in format 1";
  if (supersedes) return "take the place of another approval";
  if (excuses || strikes || manifest.some(({ landed }) => landed)) return "excuse earlier commits";

  const rooted = paths.filter((pattern) => !pattern.startsWith("**/"));
  for (const { path, old, new: entry, from } of manifest) {
    if (isUnder(path, KIT) || !isListed(paths, path)) return `change ${path}`;
    // A new file in any folder could be a forge's workflow, or a test.
    if (!old && !isListed(rooted, path)) return `add ${path}`;
    if (from !== undefined) return `rename ${from}`;
    if (entry && modeOf(entry) !== (old ? modeOf(old) : PLAIN_FILE))
      return `change what kind of file ${path} is`;
    if (entry && !modeOf(entry).startsWith("100")) return `change the link or submodule ${path}`;
  }
  return undefined;
}

/** Elsewhere a pattern takes in a folder of its name. Here one named like a lockfile could hold any code. */
function isListed(patterns: readonly string[], path: string): boolean {
  const namesFolder = (pattern: string) => /(\/|\*\*)$/.test(pattern);
  const namesThisFile = (pattern: string) =>
    namesFolder(pattern) || !foldersAbove(path).some(matcher([pattern]));
  return matcher(patterns.filter((one) => one[0] === "!" || namesThisFile(one)))(path);
}

/** The keys that a bot may change in a file, once for each pattern that matches. None means the whole file. */
export function keyLists({ keys = {} }: Bot, path: string): string[][] {
  return Object.entries(keys).flatMap(([pattern, list]) =>
    matcher([pattern])(path) ? [list] : [],
  );
}

/** Whether an edit of this file could be within a bot's keys before, and beyond them after. */
export function losesKeys(before: Bot, after: Bot, path: string): boolean {
  const earlier = keyLists(before, path);
  const takesInAnEarlier = (list: string[]) =>
    earlier.some((keys) => keys.every((key) => list.includes(key)));
  return !keyLists(after, path).every(takesInAnEarlier);
}

/** The first place, as a dotted key, where two values differ outside the listed keys. Order counts: it does in `exports`. */
export function differenceOutside(
  listed: readonly string[],
  before: unknown,
  after: unknown,
): string | undefined {
  const allowed = listed.map((key) => key.split("."));

  function compare(old: unknown, now: unknown, place: string[]): string | undefined {
    const onTheWay = allowed.filter((key) => place.every((name, at) => name === key[at]));
    if (onTheWay.some((key) => key.length === place.length)) return undefined;
    const here = place.join(".") || "its top level";
    if (onTheWay.length === 0 || !isMap(old) || !isMap(now))
      return spelledOut(old) === spelledOut(now) ? undefined : here;

    for (const name of new Set([...Object.keys(old), ...Object.keys(now)])) {
      const found = compare(fieldOf(old, name), fieldOf(now, name), [...place, name]);
      if (found !== undefined) return found;
    }
    const order = (one: object, other: object) =>
      JSON.stringify(Object.keys(one).filter((name) => Object.hasOwn(other, name)));
    return order(old, now) === order(now, old) ? undefined : `the order of ${here}`;
  }
  return compare(before, after, []);
}

/** JSON alone would write TOML's `inf` and `nan` as null. */
function spelledOut(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(spelledOut)}]`;
  if (isMap(value)) return `{${Object.entries(value).map(spelledOut)}}`;
  const isNumeric = typeof value === "number" || typeof value === "bigint";
  return `${typeof value} ${isNumeric ? value : JSON.stringify(value)}`;
}

const isMap = (value: unknown): value is Record<string, unknown> =>
  Object.prototype.toString.call(value) === "[object Object]";

const fieldOf = (map: Record<string, unknown>, name: string) =>
  Object.hasOwn(map, name) ? map[name] : undefined;
