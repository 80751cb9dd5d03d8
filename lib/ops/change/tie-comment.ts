import { UsageError } from "../../errors.ts";
import { fileAt } from "../../git/trees.ts";
import { LIMITS } from "../../store/parse/limits.ts";
import { artifactValue } from "../../workflow/change.ts";
import { isRegularFile, oidOf } from "../../workflow/manifest.ts";
import type { Point } from "../../workflow/trace/comments.ts";
import { tagsIn, tracedRequirements } from "../../workflow/trace/requirements.ts";
import type { Work } from "../work/work.ts";

const ON_ITEM = /^todo:(\d+)\b/i;
const ON_LINE = /^(?:\.\/)?(.+?):([1-9]\d{0,8})\b/;
const MOST_QUOTED = 200;

const shortened = (text: string) => [...text.trim()].slice(0, MOST_QUOTED).join("") || undefined;

/** Ties a comment to what it starts with: `#requirement`, `todo:2` or `path:line`. Its text stays whole. */
export async function tieComment(work: Work, text: string): Promise<Point> {
  const tie = onRequirement(work, text) ?? onItem(work, text) ?? (await onLine(work, text));
  return { text, ...tie };
}

type Tie = Omit<Point, "text"> | undefined;

function onRequirement({ change }: Work, text: string): Tie {
  const [tag] = text.startsWith("#") ? tagsIn(text) : [];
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

/** Only a file's name makes it a place: "10:30 is too late" is prose. */
async function onLine({ session, draft, code }: Work, text: string): Promise<Tie> {
  const [, path, number] = ON_LINE.exec(text) ?? [];
  if (!path) return undefined;
  const { objects } = session.reader;
  const deleted = code?.manifest.find((delta) => delta.path === path)?.old ?? null;
  const entry = (await fileAt(objects, draft.tree, path)) ?? deleted;
  if (!isRegularFile(entry)) return undefined;
  const line = Number(number);
  const blob = await objects.read(oidOf(entry), LIMITS.textBytes);
  return { path, line, quote: shortened(blob?.body.toString().split("\n")[line - 1] ?? "") };
}
