// What a Markdown text says, apart from how it is laid out. Approvals hold digests of this, so it must never change.
import type { MarkedToken, Token } from "marked";

/** These scripts put no space between words, so a formatter may wrap or pad them anywhere. */
const UNSPACED = "[\\u2e80-\\u30ff\\u3400-\\u9fff\\uf900-\\ufaff\\uff00-\\uff9f]";
const PADDING = new RegExp(` (?=${UNSPACED})|(?<=${UNSPACED}) `, "g");

type Meaning = string | number | Meaning[];

export const oneLine = (text: string) => text.replace(/\s+/g, " ");

/** `source` turns a piece of the parser's input back into the text that it stands for. */
export function meaningOf(tokens: Token[], source: (text: string) => string): Meaning[] {
  const blocks = (inner: Token[]): Meaning[] =>
    (inner as MarkedToken[]).filter(({ type }) => type !== "space").map(block);

  function block(token: MarkedToken): Meaning {
    switch (token.type) {
      case "paragraph":
      case "text":
        return inline(token.tokens ?? [token]);
      case "heading":
        return [token.type, token.depth, inline(token.tokens)];
      case "blockquote":
        return [token.type, blocks(token.tokens)];
      case "list":
        return [token.type, token.start, token.items.map((item) => blocks(item.tokens))];
      case "table":
        return [
          token.type,
          [token.header, ...token.rows].map((row) => row.map((cell) => inline(cell.tokens))),
        ];
      case "code":
        return [token.type, token.lang ?? "", codeMeaning(source(token.text), token.lang)];
      case "def":
        return [token.type, token.tag, source(token.href), source(token.title ?? "")];
      case "hr":
        return token.type;
      default:
        return [token.type, oneLine(source(token.raw)).trim()];
    }
  }

  /** Runs of plain text, with a span between each two. */
  function inline(inner: Token[]): Meaning[] {
    const parts: Meaning[] = [];
    let text = "";
    const endRun = () => {
      parts.push(oneLine(source(parts.length > 0 ? text : text.trimStart())).replace(PADDING, ""));
      text = "";
    };
    for (const token of inner as MarkedToken[]) {
      if (token.type === "text") text += token.raw;
      else if (token.type === "escape") text += token.raw.slice(1);
      else if (token.type === "br") text += " ";
      else {
        endRun();
        parts.push(span(token));
      }
    }
    text = text.trimEnd();
    endRun();
    return parts;
  }

  function span(token: MarkedToken): Meaning {
    if (token.type === "link" || token.type === "image") {
      // A reference's definition is a block of its own, and need not be repeated for each use.
      const target = token.raw.endsWith("]")
        ? oneLine(token.raw.slice(token.raw.lastIndexOf("[")))
        : `${token.href}\n${token.title ?? ""}`;
      return [token.type, source(target), inline(token.tokens)];
    }
    if (token.type === "codespan") return [token.type, source(token.text)];
    return [
      token.type,
      "tokens" in token && token.tokens ? inline(token.tokens) : oneLine(source(token.raw)),
    ];
  }

  return blocks(tokens);
}

/** Formatters lay out fenced code too. Only for JSON can we tell that from an edit. */
function codeMeaning(code: string, language: string | undefined): string {
  if (language === "json") return code.replace(/("(?:[^"\\\n]|\\.)*"?)|\s+/g, "$1");
  return code
    .split("\n")
    .map((line) => line.trimEnd())
    .join("\n")
    .trimEnd();
}
