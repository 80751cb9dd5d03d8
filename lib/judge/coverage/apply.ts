// One signed edit, made to covered content.

import { applyAt, applyElsewhere } from "../../workflow/diff/hunks.ts";
import type { Line } from "../../workflow/diff/lines.ts";
import { digestOfLines } from "../../workflow/diff/lines.ts";
import { Outline } from "../../workflow/diff/outline.ts";
import type { Entry } from "../../workflow/manifest.ts";
import { isRegularFile, modeOf, oidOf } from "../../workflow/manifest.ts";
import type { Rename, SignedEdit } from "./edits.ts";
import type { Content, Lookups } from "./facts.ts";

/** A group's files after some edits, and the renames that a later edit may follow, in the order that they were made. */
export interface Files {
  contents: ReadonlyMap<string, Content>;
  renames: readonly Rename[];
}

/**
 * - `exact`: it starts from the very content that the signer saw.
 * - `placed`: each of its hunks has one place.
 * - `repeated`: another edit has already made all of it, or some of its hunks.
 */
export type Way = "exact" | "placed" | "repeated";

export interface Applying {
  lookups: Lookups;
  /** Whether what an edit starts from was covered once, rather than made up to mislead the signer. */
  wasCovered(edit: SignedEdit): Promise<boolean>;
  /** Whether the file at this path may be another than the one that an edit's signer read. */
  mayBeAnother(edit: SignedEdit, path: string): Promise<boolean>;
  /** Whether its signer knew that an earlier file had left this name, and so meant a new one. */
  isForSuccessor(edit: SignedEdit): Promise<boolean>;
  /** Whether the rules about this path let an edit follow a rename to it. */
  mayFollow(edit: SignedEdit, path: string): boolean;
  /** Whether its signer may make this of other content than they saw. */
  mayMake(edit: SignedEdit, beforeAndAfter: [Content, Content]): Promise<boolean>;
}

const ABSENT: Content = { entry: null, mode: "", lines: async () => [] };

export function storedContent(entry: Entry, lookups: Lookups): Content {
  return entry ? { entry, mode: modeOf(entry), lines: () => lookups.linesOf(entry) } : ABSENT;
}

export async function isSame(content: Content, entry: Entry, lookups: Lookups): Promise<boolean> {
  if (content.entry !== undefined) return content.entry === entry;
  if (!entry || modeOf(entry) !== content.mode) return false;
  const [expected, actual] = await Promise.all([content.lines(), lookups.linesOf(entry)]);
  return (
    expected?.length === actual?.length &&
    (expected?.every((line, at) => line === actual?.[at]) ?? false)
  );
}

/** Tries the path that the edit names, then where that file has gone. */
export async function applyEdit(
  files: Files,
  edit: SignedEdit,
  way: Way,
  applying: Applying,
): Promise<Files | undefined> {
  const isRename = edit.source !== edit.delta.path;
  for (const source of [edit.source, ...laterNames(edit, files)]) {
    // Two renames of one file conflict, unless they are the same.
    const mayFollow = async () =>
      (!isRename || source === edit.delta.path) &&
      applying.mayFollow(edit, source) &&
      !(await applying.isForSuccessor(edit));
    if (source !== edit.source && !(await mayFollow())) continue;
    const destination = isRename ? edit.delta.path : source;
    const moves = destination !== source;
    if (moves && files.contents.get(destination)?.entry !== null) continue;

    const content = files.contents.get(source) ?? ABSENT;
    const result = await WAYS[way](content, edit, applying);
    if (!result) continue;
    if (way !== "exact" && !(await applying.mayMake(edit, [content, result]))) continue;
    const needsTheSameFile = way !== "exact" && edit.delta.new !== null;
    if (needsTheSameFile && (await applying.mayBeAnother(edit, source))) continue;
    const contents = new Map(files.contents).set(source, ABSENT).set(destination, result);
    return { contents, renames: moves ? [...files.renames, [source, destination]] : files.renames };
  }
  return undefined;
}

/** Where each file that has had the edit's name is now. If the name is in use again, nothing says which one the signer meant. */
function laterNames(edit: SignedEdit, { contents, renames }: Files): string[] {
  const isNewFile = edit.old === null;
  if (isNewFile || wasFolded(edit) || contents.get(edit.source)?.entry !== null) return [];
  let names: string[] = [];
  for (const [from, to] of renames) {
    names = names.map((name) => (name === from ? to : name));
    if (from === edit.source) names.push(to);
  }
  return names;
}

/** The screen showed no line of it, because of its name and mode. So it holds for no other. */
const wasFolded = ({ signed, delta }: SignedEdit) => signed.grant.folded?.includes(delta.path);

type Apply = (
  content: Content,
  edit: SignedEdit,
  applying: Applying,
) => Promise<Content | undefined>;

const exact: Apply = async (content, edit, { lookups }) => {
  const { signed, delta, old } = edit;
  if (!(await isWhatWasShown(content, edit, lookups))) return undefined;
  if (!delta.new) return ABSENT;

  // Its blob may be lost to a squash, and the verdict must not depend on that. So its lines come from the hunks.
  let lines: Promise<Line[] | undefined> | undefined;
  const derive = async () => {
    const hunks = keepsBytes(old, delta.new) ? [] : (await lookups.hunksOf(signed, delta))?.hunks;
    const before = hunks && (await content.lines());
    return before && applyAt(before, hunks);
  };
  return { entry: delta.new, mode: modeOf(delta.new), lines: () => (lines ??= derive()) };
};

async function isWhatWasShown(
  content: Content,
  { signed, delta, old }: SignedEdit,
  lookups: Lookups,
): Promise<boolean> {
  if (content.entry !== undefined) return content.entry === old;
  if (content.mode !== modeOf(old ?? "")) return false;
  const [shown, lines] = await Promise.all([lookups.hunksOf(signed, delta), content.lines()]);
  return lines !== undefined && shown?.old === digestOfLines(lines);
}

const placed: Apply = (content, edit, applying) => byHunks(content, edit, applying, false);

const repeated: Apply = async (content, edit, applying) => {
  // Otherwise a signed revert could be spent before the edit that it reverts.
  if (!(await applying.wasCovered(edit))) return undefined;
  return content.entry === edit.delta.new ? content : byHunks(content, edit, applying, true);
};

const WAYS: Record<Way, Apply> = { exact, placed, repeated };

async function byHunks(
  content: Content,
  edit: SignedEdit,
  applying: Applying,
  alreadyMade: boolean,
): Promise<Content | undefined> {
  const { signed, delta, old } = edit;
  // Additions, deletions, links and submodules match exactly or not at all. So does all that format 1 signed.
  if (
    !isRegularFile(old) ||
    !isRegularFile(delta.new) ||
    !isRegularFile(content.mode) ||
    !signed.hunks
  )
    return undefined;

  if (wasFolded(edit) && content.mode !== modeOf(old)) return undefined;

  const mode = modeOf(old) === modeOf(delta.new) ? content.mode : modeOf(delta.new);
  if (keepsBytes(old, delta.new))
    return { ...content, mode, entry: content.entry && `${mode} ${oidOf(content.entry)}` };

  const hunks = (await applying.lookups.hunksOf(signed, delta))?.hunks;
  const outline = hunks && (await outlineOf(content));
  if (!hunks || !outline) return undefined;

  const strictly = applyElsewhere(outline, hunks, { alreadyMade });
  const loosely = strictly
    ? undefined
    : applyElsewhere(outline, hunks, { alreadyMade, nearContext: true });
  const lines = strictly ?? (loosely && (await applying.wasCovered(edit)) ? loosely : undefined);
  return lines && { entry: undefined, mode, lines: async () => lines };
}

const keepsBytes = (old: Entry, entry: Entry) =>
  old !== null && entry !== null && oidOf(old) === oidOf(entry);

/** Several edits are tried on one content. */
const outlines = new WeakMap<Content, Outline>();

async function outlineOf(content: Content): Promise<Outline | undefined> {
  const lines = outlines.has(content) ? undefined : await content.lines();
  if (lines) outlines.set(content, new Outline(lines));
  return outlines.get(content);
}
