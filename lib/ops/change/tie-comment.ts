import { UsageError } from "../../errors.ts";
import { fileAt } from "../../git/trees.ts";
import { LIMITS } from "../../store/parse/limits.ts";
import { artifactValue } from "../../workflow/change.ts";
import { escapedPath } from "../../workflow/diff/file-diff.ts";
import { listSome } from "../../workflow/finding.ts";
import { isRegularFile, oidOf } from "../../workflow/manifest.ts";
import type { Point } from "../../workflow/trace/comments.ts";
import { tagsIn, tracedRequirements } from "../../workflow/trace/requirements.ts";
import type { Work } from "../work/work.ts";

const ON_ITEM = /^todo:(\d+)\b/i;
const ON_LINE = /^(?:\.\/)?(.+?):([1-9]\d{0,8})\b/;
const LIKE_A_PATH = /^[^\s:]*(\/[^\s:/]+|\.[a-z]\w*)$/i;
const MOST_QUOTED = 200;

const shortened = (text: string) => [...text.trim()].slice(0, MOST_QUOTED).join("") || undefined;

export interface Tied {
  point: Point;
  /** For the person, where the comment names a place that does not exist. */
  notice?: string;
}

/** Ties a comment to what it starts with: `#requirement`, `todo:2` or `path:line`. Its text stays whole. */
export async function tieComment(work: Work, text: string): Promise<Tied> {
  const tie = onRequirement(work, text) ?? onItem(work, text) ?? (await onLine(work, text));
  if (tie) return { point: { text, ...tie } };
  const missing = missingPlace(work, text);
  return {
    point: { text },
    notice: missing && `A comment is kept, but tied to nothing: ${missing}.`,
  };
}

/** What an untied comment seems to point at. "#12" is an issue's number. */
function missingPlace({ change, name }: Work, text: string): string | undefined {
  const tag = leadingTag(text);
  if (tag && !/^\d+$/.test(tag)) {
    const ids = tracedRequirements(change).map(({ id }) => id);
    return `${name} has no requirement #${tag}. It has: ${listSome(ids, 20) || "none"}`;
  }
  const [, path = ""] = ON_LINE.exec(text) ?? [];
  if (!LIKE_A_PATH.test(path)) return undefined;
  return `there is no file ${path}. A path starts at the top of the repository`;
}

const leadingTag = (text: string) => (text.startsWith("#") ? tagsIn(text)[0] : undefined);

type Tie = Omit<Point, "text"> | undefined;

function onRequirement({ change }: Work, text: string): Tie {
  const tag = leadingTag(text);
  const requirement = tracedRequirements(change).find(({ id }) => id === tag);
  return requirement && { requirement: requirement.id, quote: shortened(requirement.text) };
}

function onItem({ change, name }: Work, text: string): Tie {
  const [, number] = ON_ITEM.exec(text) ?? [];
  if (!number) return undefined;
  const items = artifactValue(change, "todo")?.items ?? [];
  const item = items[Number(number) - 1];
  if (!item) throw new UsageError(`${name} has no TODO item ${number}. It has ${items.length}.`);
  return { item: Number(number), quote: shortened(item.text) };
}

/** Only a file's name makes it a place: "10:30 is too late" is prose. The name may be spelled as a screen spells it. */
async function onLine({ session, draft, code }: Work, text: string): Promise<Tie> {
  const [, written, number] = ON_LINE.exec(text) ?? [];
  if (!written) return undefined;
  const { objects } = session.reader;
  const edits = code?.manifest ?? [];
  const edit =
    edits.find(({ path }) => escapedPath(path) === written) ??
    edits.find(({ path }) => path === written);
  const path = edit?.path ?? written;
  const entry = (await fileAt(objects, draft.tree, path)) ?? edit?.old ?? null;
  if (!isRegularFile(entry)) return undefined;
  const line = Number(number);
  const blob = await objects.read(oidOf(entry), LIMITS.textBytes);
  return { path, line, quote: shortened(blob?.body.toString().split("\n")[line - 1] ?? "") };
}
