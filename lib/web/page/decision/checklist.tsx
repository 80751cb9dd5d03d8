// The TODO is drawn line by line, and the marks of emphasis and code are only dimmed. So Markdown can hide nothing that
// is signed: a comment, a link's target and raw HTML all stay as they were written.
import type { Token } from "marked";
import type { ComponentChild } from "preact";
import type { ListedItem } from "../../../ops/sign/detail.ts";
import { usePainters } from "../use-painters.ts";
import { CommentButton, Thread } from "./comments.tsx";
import { itemPlace } from "./places.ts";

const HEADING = /^(#{1,6}\s+)(.*)$/;
const FENCE = /^\s*(```|~~~)/;
/** The parser is slow on a long line of marks. */
const LONGEST_PARSED = 2000;

export function Checklist({ markdown, items }: { markdown: string; items: ListedItem[] }) {
  const byLine = new Map(items.map((item, index) => [item.line, { ...item, number: index + 1 }]));
  let isFenced = false;
  const rows = markdown.split("\n").map((line, index) => {
    const isFence = FENCE.test(line);
    if (isFence) isFenced = !isFenced;
    const item = byLine.get(index);
    if (item) return <Item {...item} isNested={/^\s/.test(line)} />;
    if (isFence || isFenced) return <pre>{line || " "}</pre>;
    const [, hashes = "", heading] = HEADING.exec(line) ?? [];
    if (!heading) return <p class="words">{inline(line)}</p>;
    return <p class="words heading">{[dimmed(hashes), inline(heading)]}</p>;
  });
  return <div class="checklist">{rows}</div>;
}

function Item({
  text,
  ticked,
  number,
  isNested,
}: ListedItem & { number: number; isNested: boolean }) {
  const place = itemPlace(number, text);
  return (
    <div class={isNested ? "item nested" : "item"}>
      <div class="commentable">
        <span class="box">{ticked ? "✓" : number}</span>
        <p class="words">{inline(text)}</p>
        <CommentButton place={place} />
      </div>
      <Thread place={place} />
    </div>
  );
}

const inline = (text: string) => <Inline text={text} />;

function Inline({ text }: { text: string }) {
  const painters = usePainters();
  const tokens = text.length > LONGEST_PARSED ? undefined : painters?.Lexer.lexInline(text);
  const isWhole = tokens?.map(({ raw }) => raw).join("") === text;
  return <>{isWhole ? tokens?.map(drawn) : text}</>;
}

function drawn({ type, raw }: Token): ComponentChild {
  if (type === "strong") return <strong>{betweenMarks(raw, 2, inline)}</strong>;
  if (type === "em") return <em>{betweenMarks(raw, 1, inline)}</em>;
  return type === "codespan" ? <code>{betweenMarks(raw, 1, String)}</code> : raw;
}

const dimmed = (marks: string) => <span class="marks">{marks}</span>;

/** What looks like a mark may be part of a glob, a name or a product. */
const betweenMarks = (raw: string, width: number, draw: (text: string) => ComponentChild) => [
  dimmed(raw.slice(0, width)),
  draw(raw.slice(width, -width)),
  dimmed(raw.slice(-width)),
];
