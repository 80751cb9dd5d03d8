import { Marked, type Token } from "marked";
import type { Scope, Todo, TodoItem } from "../workflow/artifacts.ts";
import { digestOf } from "../workflow/digest.ts";
import { readYamlText } from "./documents.ts";
import { LIMITS } from "./limits.ts";
import { failed, type Parsed } from "./parsed.ts";

/** A box at the start of a line, after any quote marks and bullets, but not a link such as [x](url). */
const BOX = /^([\s>*+\-\d.)•－]*?)[[［【](\s*|\s*[^\s\]］】]\uFE0F?\s*)[\]］】](?![(:]|\[[^\]]*\](?!\())/u;
const TICKS = /^[xXｘＸ✓✔✅√☑]/u;
/** The parser gives no positions, so each box carries its line number through it, between private-use characters. */
const MARK = /\uE000(\d+)\uE001/g;

export function splitFrontMatter(text: string): { frontMatter: string; body: string } {
  const match = /^\s*---[ \t]*\n([\s\S]*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|$)/.exec(text);
  if (!match) return { frontMatter: "", body: text };
  // Blank lines stand in for the other part, so that line numbers stay true.
  const blanked = (part: string) => part.replace(/[^\n]/g, "");
  const opening = match[0].slice(0, match[0].indexOf("---") + 3);
  return {
    frontMatter: `${blanked(opening)}\n${match[1] ?? ""}`,
    body: blanked(match[0]) + text.slice(match[0].length),
  };
}

export async function parseTodo(text: string): Promise<Parsed<{ todo: Todo; digest: string }>> {
  const { frontMatter, body } = splitFrontMatter(text);
  if (!frontMatter && /^\s*---[ \t]*\n\s*(scope|checks):/.test(text))
    return failed('its front matter has no closing "---" line', 1);
  const scope = await readYamlText<Scope>(frontMatter, "scope");
  if (scope.problems) return scope;

  const lines = body.replace(/[\uE000\uE001]/g, "").split("\n");
  const deep = lines.findIndex(
    (line) => (/^[\s>*+\-\d.)]*/.exec(line)?.[0].length ?? 0) > LIMITS.nesting * 4 && /[^\s\-*]/.test(line),
  );
  if (deep >= 0) return failed(`it nests deeper than the limit of ${LIMITS.nesting} levels`, deep + 1);
  const marked = lines.map((line, index) =>
    line.replace(BOX, (_, lead) => `${lead.replace(/[\u00a0\u3000]/g, " ")}\uE000${index}\uE001`),
  );
  const markdown = new Marked();
  const tokens = markdown.lexer(marked.join("\n"));

  const items: TodoItem[] = [];
  const strays: number[] = [];
  const visit = (token: Token) => {
    const [, index, rest = ""] =
      (token.type === "list_item" && /^\uE000(\d+)\uE001([\s\S]*)/.exec(token.tokens?.[0]?.raw ?? "")) || [];
    if (index) {
      const ticked = TICKS.test(BOX.exec(lines[Number(index)] ?? "")?.[2]?.trim() ?? "");
      items.push({ text: rest.replace(/\s+/g, " ").trim(), ticked, line: Number(index) + 1 });
    }
    const inner: Token[] | undefined =
      token.type === "list" ? token.items : "tokens" in token ? token.tokens : undefined;
    if (inner) inner.forEach(visit);
    else if (!isHidden(token)) for (const [, at] of token.raw.matchAll(MARK)) strays.push(Number(at) + 1);
  };
  tokens.forEach(visit);

  const listed = new Set(items.map(({ line }) => line));
  const isBox = (line: number) => /^[\sxX~]*$/.test(BOX.exec(lines[line - 1] ?? "")?.[2] ?? "");
  const dropped = strays.find((line) => !listed.has(line) && isBox(line));
  if (dropped)
    return failed('this box is not a list item; write it as "- [ ] text", indented under its parent at most', dropped);

  const digest = digestOf([scope.value, meaningOf(markdown.parser(tokens), lines, listed)]);
  return { value: { todo: { ...scope.value, items }, digest } };
}

/** Boxes in fenced code and in comments are examples or notes, not items. */
function isHidden(token: Token): boolean {
  if (token.type === "code") return token.codeBlockStyle !== "indented";
  return token.type === "codespan" || (token.type === "html" && token.raw.includes("<!--"));
}

/** The rendered page without its ticks, so that neither ticking nor a formatter counts as an edit. */
function meaningOf(html: string, lines: string[], listed: Set<number>): string {
  return html
    .replace(MARK, (_, index) => (listed.has(Number(index) + 1) ? "[]" : `[${BOX.exec(lines[index] ?? "")?.[2]}]`))
    .split(/(<pre>[\s\S]*?<\/pre>|<code>[\s\S]*?<\/code>)/)
    .map((part, index) =>
      index % 2
        ? part
        : part
            .replace(/<\/?p>/g, " ")
            .replace(/\s+/g, " ")
            .replace(/ ?(<\/?(?:li|ul|ol)>) ?/g, "$1"),
    )
    .join("")
    .trim();
}

/** Sets the boxes on these lines, and keeps every other byte. */
export function withTicks(text: string, ticks: ReadonlyMap<number, boolean>): string {
  const tick = (line: string, ticked: boolean | undefined) =>
    ticked === undefined ? line : line.replace(BOX, `$1[${ticked ? "x" : " "}]`);
  return text
    .split(/(?<=\n|\r(?!\n))/)
    .map((line, index) => tick(line, ticks.get(index + 1)))
    .join("");
}
