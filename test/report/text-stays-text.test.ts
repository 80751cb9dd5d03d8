import fc from "fast-check";
import { marked } from "marked";
import { beforeAll, expect, test } from "vitest";
import { html } from "../../lib/report/formats/html.ts";
import { markdown } from "../../lib/report/formats/markdown.ts";
import { terminalText } from "../../lib/report/formats/terminal.ts";
import { hostileRepo, MARKUP_FIELDS } from "./showcase.ts";

let repo;
beforeAll(() => {
  repo = hostileRepo();
});

test.each(["terminal", "markdown", "html"])(
  "%s shows every field, and no control character",
  (format) => {
    const { stdout } = repo.agent.must("review", "HEAD", "--format", format, "--full");
    for (const field of MARKUP_FIELDS) expect(stdout).toContain(`${field}:`);
    expect(stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
    const page = format === "markdown" ? marked.parse(stdout) : stdout;
    expect(page).not.toMatch(
      format === "terminal" ? /^\s*# FORGED/m : /<script|<img|<a href="[^#]|<b>|<h1>FORGED/,
    );
  },
);

test("log shows a rejection's reason on one line", () => {
  expect(repo.agent.must("log", "csv").stdout).toMatch(
    /goal was rejected.*rejection:.*<U\+001B>.* # FORGED/,
  );
});

/** Every kind of block, with this text wherever a string can go. */
function pageOf(text) {
  const badge = { label: "open", tone: "bad" };
  const facts = [false, true].map((code) => ({ label: text, values: [text, text], code }));
  const blocks = [
    { kind: "note", text },
    { kind: "prose", title: text, body: text.replaceAll("\n", " ") },
    { kind: "verbatim", title: text, body: text, folded: false },
    { kind: "facts", facts },
    { kind: "timeline", moments: [{ at: text, title: text, detail: text, tone: "bad" }] },
  ];
  const items = [false, true].map((code) => ({ badge, title: text, code, aside: text, blocks }));
  const parts = [
    { title: text, blocks: [{ kind: "items", items }] },
    ...blocks.map((block) => ({ title: "Part", blocks: [block] })),
  ];
  return {
    title: text,
    verdict: badge,
    headline: text,
    facts,
    notices: [text],
    cards: [{ title: text, aside: text, badge, parts }],
  };
}

const PIECES = [
  ..."\n\r\t \\`*_~#>-+=|[]()!<&:@$.1aé，\u2028\u0085".split(""),
  "```",
  "~~~",
  "---",
  "1. ",
  "    ",
  "<b>",
  "</details>",
  "<!--",
  "www.a.test",
  "http://a.test",
  "a@a.test",
  "[x]",
  "\n\n",
];
const texts = fc
  .array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 12 })
  .map((pieces) => pieces.join(""))
  .filter((text) => text.trim());
const tagsOf = (page) => page.match(/<\/?(?!code\b)[a-z!][\w-]*/gi).join("");

test("no text changes the structure of the Markdown or of the HTML", () => {
  for (const render of [(page) => marked.parse(markdown(page)), html]) {
    const plain = tagsOf(render(pageOf("a")).replace(/<\/?time>/g, ""));
    const property = fc.property(texts, (text) => {
      expect(tagsOf(render(pageOf(text)).replace(/<\/?time>/g, ""))).toBe(plain);
    });
    fc.assert(property, { seed: 1, numRuns: 400 });
  }
});

test("in Markdown, what a forge would turn into a mention, a link or a picture is code", () => {
  expect(markdown(pageOf("ask @team on #12 :tada: $x$"))).toContain(
    "ask `@team` on `#12` `:tada:` `$x$`",
  );
});

test("in a terminal, a long line cannot put a verdict at the margin", () => {
  const screen = { columns: 60, paint: (_, text) => text };
  const rows = terminalText(pageOf(`${"x".repeat(40)}${" [Verified]".repeat(30)}`), screen).split(
    "\n",
  );
  expect(rows.filter((row) => row.length > 60 || /^\s*\[Verified/.test(row))).toEqual([]);
});
