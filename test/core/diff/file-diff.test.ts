import { expect, test } from "vitest";
import { decodePath } from "../../../lib/git/tree-format.ts";
import { describeRuns, escapedPath } from "../../../lib/workflow/diff/file-diff.ts";
import { matcher } from "../../../lib/workflow/globs.ts";
import { edit, executable, lines, link } from "../facts.ts";
import { diffOf } from "../runs.ts";

/** The patch, with a bar for each line's end. */
const patchOf = (old, now) => diffOf(old, now).patch.replaceAll("\n", "|");
const TEXT = lines("a b c d e f g h i j k l m n");

test("hunks whose context meets are shown as one", () => {
  expect(patchOf(TEXT, lines("A A b c d e f g h i j k l m"))).toBe(
    "@@ -1,4 +1,5 @@|-a|+A|+A| b| c| d|@@ -11,4 +12,3 @@| k| l| m|-n",
  );
  expect(patchOf(TEXT, lines("a b c d E E f g h i j k m n"))).toBe(
    "@@ -2,13 +2,13 @@| b| c| d|-e|+E|+E| f| g| h| i| j| k|-l| m| n",
  );
});

test("an empty side, a single line and a missing newline are shown as git shows them", () => {
  expect(patchOf("", "a")).toBe("@@ -0,0 +1 @@|+a|\\ No newline at end of file");
  expect(patchOf("a\r\n", "")).toBe("@@ -1 +0,0 @@|-a\r");
  expect(patchOf("", Buffer.from("é\n").toString("latin1"))).toContain("+é");
});

test("every heading that is signed is shown", () => {
  const body = (indent) => [..."abcd"].map((line) => `${indent}${line}\n`).join("");
  const old = `class A \r\n  def f\n${body("    ")}`;
  expect(patchOf(old, `${old}    new\n`)).toMatch(/^@@ -4,3 \+4,4 @@ class A > def f\|/);

  // The first hunk is a blank line, which needs no heading, and the second lies under two.
  const [first] = patchOf(`${old}    e\n`, `${old}\n    e\n    new\n`).split("|");
  expect(first).toBe("@@ -4,4 +4,6 @@ class A > def f");
});

test.each([
  [edit("a", null, "x"), "new file"],
  [edit("a", "x", null), "deleted file"],
  [edit("a", null, executable("x")), "new file mode 100755"],
  [edit("a", link("x"), null), "deleted file mode 120000"],
  [edit("a", "x", executable("x")), "old mode 100644\nnew mode 100755"],
  [edit("b\nc", "x", "x", { from: "a" }), "rename from a\nrename to b\\nc"],
])("%j is headed %j", (fileEdit, header) => {
  expect(diffOf("", "", fileEdit).patch).toBe(header);
});

test("a long line counts as several against a limit", () => {
  const now = `a\n${"x".repeat(1000)}\ny\nc\n`;
  expect(diffOf(lines("a b c"), now)).toMatchObject({ added: 2, removed: 1, lines: 5 });
});

test("runs that leave out a difference are refused", () => {
  const run = { oldStart: 0, oldCount: 1, newStart: 0, newCount: 1 };
  const describing = () => describeRuns(edit("f", "a\nb\n", "A\nB\n"), ["a\nb\n", "A\nB\n"], [run]);
  expect(describing).toThrow("does not match its content");
});

test("bytes that are not UTF-8 are spelled out, a link is called one, and no path passes for another", () => {
  expect(diffOf("\xe0\xff\n", "caf\xc3\xa9\n").patch).toContain("-<0xE0><0xFF>\n+café");
  const link = { path: "a", old: "120000 1", new: "120000 2" };
  expect(diffOf("b", "c", link).patch).toMatch(/^mode 120000\n@@/);
  expect(["a\nb", "a\\nb"].map(escapedPath)).toEqual(["a\\nb", "a\\\\nb"]);
});

test("a name that is not UTF-8 keeps its ending, on the screen and for patterns", () => {
  const path = decodePath("src/a\xff.sql");
  expect(escapedPath(path)).toBe(`${path} (src/a\ufffd.sql)`);
  for (const pattern of ["**/*.sql", path]) expect(matcher([pattern])(path)).toBe(true);
  expect(matcher(["**/*.js"])(path)).toBe(false);
});
