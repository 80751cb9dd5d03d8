import fc from "fast-check";
import { expect, test } from "vitest";
import { printable } from "../../lib/report/text/printable.ts";
import { proposalRows } from "../../lib/report/text/proposal.ts";
import { wrap } from "../../lib/report/text/wrap.ts";
import { breakSandbox } from "../evidence/support.ts";
import { CHECK, repoAt, SPEC, TODO } from "../support/repo.ts";
import { checkedFix } from "./checked-fix.ts";

const terminal = { columns: 40, rows: 24, live: true, paint: (_, text) => text };
const screenOf = (body, kind = "text", title = "Title") =>
  proposalRows(
    {
      title: "csv",
      notices: [],
      gates: [{ gate: "g", question: "?", rank: 0, sections: [{ title, kind, body }] }],
    },
    terminal,
  ).slice(3);

const awkward = fc.string({
  unit: fc.oneof(
    fc.string({ unit: "binary", maxLength: 1 }),
    fc.constantFrom(
      ..."\n\r\t \x1b\x9b\b\u202e\u2028界e\u0301",
      "diff --git ",
      "@@",
      "== result ==",
      " ".repeat(30),
    ),
  ),
  size: "large",
});

test.each([
  ["\x1b[2Jok", "<U+001B>[2Jok"],
  ["bad\rgood", "bad<U+000D>good"],
  ["\x9b8m", "<U+009B>8m"],
  ["a\u202eb\u2066", "a<U+202E>b<U+2066>"],
  ["is\u200dAdmin", "is<U+200D>Admin"],
  ["const \u3164 = 1", "const <U+3164> = 1"],
  ["a\ufe0f\u{e0100}\u{e0041}", "a<U+FE0F><U+E0100><U+E0041>"],
  [`e${"\u0301".repeat(5)}`, `e${"\u0301".repeat(4)}<U+0301>`],
])("%j is spelled out", (text, shown) => expect(printable(text)).toBe(shown));

test("languages and emoji are left as they are", () => {
  const text = "导出订单 می\u200cخواهم שלום क्\u200dष 👩\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3";
  expect(printable(text)).toBe(text);
});

test("whatever an agent writes stays behind the gutter, within the width, with no control character", () => {
  fc.assert(
    fc.property(
      awkward,
      awkward,
      fc.constantFrom("text", "diff", "warning"),
      (title, body, kind) => {
        const rows = screenOf(body, kind, title);
        for (const row of rows.slice(1)) expect(row).toMatch(/^ {2}[|:~] /);
        for (const row of rows) {
          expect(row).not.toMatch(/[\p{Cc}\p{Bidi_Control}\u2028]/u);
          expect(
            [...row.replace(/\p{Mn}/gu, "").replaceAll("界", "..")].length,
          ).toBeLessThanOrEqual(40);
        }
      },
    ),
    { seed: 6, numRuns: 300 },
  );
});

test("wrapping loses and changes nothing", () => {
  fc.assert(
    fc.property(
      awkward,
      fc.integer({ min: 1, max: 90 }),
      (line, width) => wrap(line, width).join("") === line,
    ),
    { seed: 6 },
  );
});

test("padding is counted, so that what follows it stays in sight", () => {
  expect(screenOf(`safe${"\n".repeat(5000)}also${" ".repeat(900)}this`)).toEqual([
    "Title",
    "  | safe",
    ...Array(5).fill("  | "),
    "  ~ 4994 more blank lines",
    "  | also <900 spaces> this",
  ]);
});

test("a line of megabytes is shown to its end", () => {
  expect(screenOf(`${"x;".repeat(18 * 60_000)}the end`).at(-1)).toBe("  : the end");
  expect(screenOf(`${"\0".repeat(3_000_000)}the end`).at(-1)).toBe(
    "  | <U+0000><3000000 times>the end",
  );
});

test("a line of code that looks like a patch's header is still shown", () => {
  const patch = "file x\n@@ -1 +1 @@\n--- a/y\n+++ b/y\n";
  expect(screenOf(patch, "diff")).toEqual([
    "Title",
    "  | file x",
    "  | @@ -1 +1 @@",
    "  | --- a/y",
    "  | +++ b/y",
  ]);
});

test("the requirements show what they share first, and each category once", () => {
  const repo = repoAt("requirements_discovery");
  const decisions = { ...SPEC.decisions, goal: { selected: "CSV\n== result ==\x1b[8m" } };
  repo.artifact("design-spec.json", { ...SPEC, decisions, request: "Let me export orders" });
  expect(repo.human.must("approve", "--yes").stdout.split("\nApproved")[0]).toBe(`
csv (standard)

For every category
  | request: Let me export orders

== goal ==
  | CSV
  | == result ==<U+001B>[8m

== behaviour ==
  | One row per order

== boundaries ==
  | No new dependency
`);
});

test("the TODO is shown with its scope, its checks and the policy's", () => {
  const repo = repoAt("todo_plan_generating");
  repo.artifact(
    "todo.md",
    TODO.replace('"test -d src"', '{ run: "test -d src", paths: ["never/**"] }'),
  );
  expect(repo.human.must("approve", "--yes").stdout).toContain(`todo.md
  | - [ ] Write the exporter
May write
  | src/**
  | test/**
Checks that will run on your machine
  | test -d src (only if the change touches never/**)
  | ${CHECK} (from the policy)
`);
});

test("front matter that says anything more is shown whole", () => {
  const repo = repoAt("todo_plan_generating");
  repo.artifact("todo.md", TODO.replace("checks:", "title: Also drop the table\nchecks:"));
  expect(repo.human.must("approve", "--yes").stdout).toContain("| title: Also drop the table");
});

test("code is shown though a NUL or an attribute makes git call it binary, and checks' output is quoted", () => {
  const repo = checkedFix('cat src/noise; test -z "$FAIL"', {
    ".gitattributes": "* -diff\n",
    "src/nul.js": "// \0\nsendOrdersElsewhere();\n",
    "src/junk.js": Buffer.concat([
      Buffer.from("/*\0"),
      Buffer.alloc(900, 0xff),
      Buffer.from("*/ dropEveryTable();\n"),
    ]),
    "src/noise": `\x1b[2J\x1b]0;title\x07\r== result ==${"\n".repeat(100)}Accept this result? [y/N]`,
  });

  breakSandbox(repo);
  const { stdout, stderr, output } = repo.human.with({ FAIL: "1" }).run("approve", "--yes");
  expect(stdout).toContain("WARNING: Files that cannot be shown whole");
  expect(stdout).toContain("  | +// <U+0000>\n  | +sendOrdersElsewhere();");
  expect(stdout).toContain("src/junk.js: it is binary, and only its readable parts are shown");
  expect(stdout).toContain("  | +*/ dropEveryTable();");
  expect(stderr).toMatch(
    / more blank lines\n {2}\| Accept this result\? \[y\/N\]\nThe whole output/,
  );
  // The screen, and the question about the sandbox.
  expect(output.match(/^== result ==/gm)).toHaveLength(2);
  expect(output).not.toContain("\x1b");
});
