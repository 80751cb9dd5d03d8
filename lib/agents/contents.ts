// Puts our part into a file's text and takes it out again. The user's part keeps its bytes.
import { isDeepStrictEqual } from "node:util";
import {
  applyEdits,
  type JSONPath,
  modify,
  type ParseError,
  parse,
  printParseErrorCode,
  visit,
} from "jsonc-parser";
import { Undecided } from "../errors.ts";
import { formatJson } from "../store/parse/json.ts";
import { lineAt } from "../store/parse/parsed.ts";
import { MARK, SCRIPT_NAME } from "./conventions.ts";
import type { Content, ListItem } from "./runtime.ts";

const BEGIN = "<!-- git-skill: begin. git-skill agents install replaces this block. -->";
const END = "<!-- git-skill: end -->";
const BLOCK = /<!-- git-skill: begin(?:(?!<!-- git-skill: begin)[\s\S])*?<!-- git-skill: end -->/;

type Settings = Record<string, unknown>;

/** Whether a file that we would own whole is somebody else's. */
export const isForeign = (content: Content, text: string | undefined) =>
  "text" in content && text !== undefined && !text.includes(MARK);

export function withContent(content: Content, text: string | undefined): string | undefined {
  if ("text" in content) return isForeign(content, text) ? text : content.text;
  if ("block" in content) {
    const lines = `${BEGIN}\n${content.block.trim().replaceAll("\r\n", "\n")}\n${END}`;
    const newline = text?.includes("\r\n") ? "\r\n" : "\n";
    const block = lines.replaceAll("\n", newline);
    if (text && BLOCK.test(text)) return text.replace(BLOCK, () => block);
    return `${text ? text + newline : ""}${block}${newline}`;
  }
  if ("link" in content) return text;

  let edited = text?.trim() ? text : formatJson(content.emptyFile ?? {});
  for (const item of content.items) {
    const list = listAt(edited, item.at);
    const value = JSON.parse(JSON.stringify(item.value));
    if (list.some((one) => isDeepStrictEqual(one, value))) continue;
    edited = withoutItem(edited, item);
    edited = edit(edited, [...item.at, -1], value);
  }
  return edited;
}

/** Undefined when nothing of the user's is left. */
export function withoutContent(content: Content, text: string | undefined): string | undefined {
  if (text === undefined || "link" in content) return text;
  if ("text" in content) return isForeign(content, text) ? text : undefined;
  if ("block" in content) {
    if (!BLOCK.test(text)) return text;
    const atEnd = new RegExp(`(\\r?\\n)?${BLOCK.source}(\\r?\\n)?$`);
    return (
      text.replace(atEnd.test(text) ? atEnd : new RegExp(`${BLOCK.source}(\\r?\\n)?`), "") ||
      undefined
    );
  }

  const edited = text.trim() ? content.items.reduce(withoutItem, text) : text;
  const squeezed = (json: string) => json.replace(/\s/g, "");
  return edited !== text && squeezed(edited) === JSON.stringify(content.emptyFile ?? {})
    ? undefined
    : edited;
}

/** Whether our part is there, but not as we write it: somebody has edited it, or another version wrote it. */
export function isAltered(content: Content, text: string | undefined): boolean {
  return withoutContent(content, text) !== text && withContent(content, text) !== text;
}

/** Taking an item out of JSON also takes the comments in and beside it. */
export function losesComments(content: Content, before = "", after = ""): boolean {
  const count = (json: string) => {
    let comments = 0;
    visit(json, { onComment: () => void comments++ });
    return comments;
  };
  return "items" in content && count(after) < count(before);
}

export function parseSettings(text: string): Settings {
  const errors: ParseError[] = [];
  const value = parse(text.replace(/^\uFEFF/, " "), errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error)
    throw new Undecided(
      `line ${lineAt(text, error.offset)} is not valid JSON (${printParseErrorCode(error.error)})`,
    );
  if (!isObject(value)) throw new Undecided("it is not a JSON object");
  return value;
}

const isObject = (value: unknown): value is Settings =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function valueAt(text: string, at: string[]): unknown {
  return at.reduce<unknown>((value, key, depth) => {
    if (value !== undefined && !isObject(value))
      throw new Undecided(`"${at[depth - 1]}" is not an object`);
    return value?.[key];
  }, parseSettings(text));
}

function listAt(text: string, at: string[]): unknown[] {
  const list = valueAt(text, at);
  if (list !== undefined && !Array.isArray(list))
    throw new Undecided(`"${at.join(".")}" is not a list`);
  return list ?? [];
}

function withoutItem(text: string, { at, value, keepsList }: ListItem): string {
  const isOurs = (one: unknown) => one === value || JSON.stringify(one).includes(SCRIPT_NAME);
  const places = listAt(text, at).flatMap((one, index): JSONPath[] => {
    // The user may have put a hook of their own into our group.
    const group: unknown[] = isObject(one) && Array.isArray(one.hooks) ? one.hooks : [];
    if (group.every(isOurs)) return isOurs(one) ? [[...at, index]] : [];
    return group.flatMap((hook, inner) => (isOurs(hook) ? [[...at, index, "hooks", inner]] : []));
  });
  let edited = places.reduceRight((json, place) => edit(json, place, undefined), text);
  if (keepsList) return edited;
  for (let depth = at.length; places.length > 0 && depth > 0; depth--) {
    const parent = at.slice(0, depth);
    if (Object.keys(valueAt(edited, parent) ?? {}).length === 0)
      edited = edit(edited, parent, undefined);
  }
  return edited;
}

function edit(text: string, place: JSONPath, value: unknown): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = {
    insertSpaces: indent[0] === " ",
    tabSize: indent[0] === " " ? indent.length : 4,
  };
  return applyEdits(text, modify(text, place, value, { formattingOptions }));
}
