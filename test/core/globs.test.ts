import fc from "fast-check";
import picomatch from "picomatch";
import { expect, test } from "vitest";
import { matcher, mayOverlap, patternProblem } from "../../lib/workflow/globs.ts";

test.each([
  [["src"], ["src", "src/a/b.js"], ["src2/a.js", "lib/src"]],
  [["./src/", "/lib"], ["src/a", "lib/a"], ["a/lib"]],
  [["src/*"], ["src/a.js", "src/.env"], ["src/a/b.js"]],
  [["*.md"], ["a.md"], ["docs/a.md", "a.MD"]],
  [["**/*.test.{js,ts}"], ["a.test.js", ".a/b/c.test.ts"], ["a.test.tsx"]],
  [["packages/*/src"], ["packages/a/src/b/c.js"], ["packages/a/b/src/c.js"]],
  [["{src,lib/{a,b}}"], ["src/x", "lib/b/x"], ["lib/c/x"]],
  [["src", "!src/secret"], ["src/a"], ["src/secret/a"]],
  [
    ["app/(shop)/[id]/*.tsx", "{{name}}/$a+b"],
    ["app/(shop)/[id]/page.tsx", "{{name}}/$a+b"],
    ["app/shop/i/page.tsx"],
  ],
  [["café/?.txt"], ["cafe\u0301/𠮷.txt"], ["cafe/a.txt", "café/ab.txt"]],
  [["src/**"], ["src/a\nb"], []],
])("%j", (patterns, named, others) => {
  expect(patterns.map(patternProblem).filter(Boolean)).toEqual([]);
  expect([...named, ...others].filter(matcher(patterns))).toEqual(named);
});

test.each([
  ["src\\a", "use /"],
  ["{src,..}/a", "leaves the repository"],
  ["src/**.js", "** must stand alone"],
  ["src/**, test/**", "** must stand alone"],
  ["src/./a", "folder name"],
  ["src ", "a space at one end"],
  ["*.@(js|ts)", "{a,b}"],
  ["{a,b}".repeat(7), "limit of 64"],
  ["*a".repeat(17), "limit of 16"],
])("%j is refused", (pattern, problem) => {
  expect(patternProblem(pattern)).toContain(problem);
});

test("a pattern that would stall a regular expression gets its answer", () => {
  const matches = matcher([`**/${"*a".repeat(7)}/**/${"*a".repeat(7)}b`]);
  const path = Array(20).fill("a".repeat(200)).join("/");
  expect([matches(path), matches(`${path}b`)]).toEqual([false, true]);
});

test("wildcards mean what they do to picomatch", () => {
  const joined = (...names) =>
    fc
      .array(fc.constantFrom(...names), { minLength: 1, maxLength: 4 })
      .map((list) => list.join("/"));
  const patterns = fc.tuple(
    joined("a", "*", "**", "a*", "?b", "{a,b}"),
    fc.constantFrom("*", "*.x", "a*b*", "?"),
  );
  const property = fc.property(
    patterns,
    joined("a", "b", "ab", ".x", "a.x", "abab"),
    ([folders, name], path) => {
      expect(matcher([`${folders}/${name}`])(path)).toBe(
        picomatch(`${folders}/${name}`, { dot: true })(path),
      );
    },
  );
  fc.assert(property, { seed: 7, numRuns: 2000 });
});

test.each([
  ["src/a.js", "./src/*.js", true],
  ["src/a/", "src/**/*.js", true],
  ["src", "src/a.js", true],
  ["src/a.js", "src/*.ts", false],
  ["src/**", "test/**", false],
])("%s and %s overlap: %s", (a, b, expected) => {
  expect([mayOverlap([a], [b]), mayOverlap([b], [a])]).toEqual([expected, expected]);
});

test("a pattern that excludes overlaps nothing, and one overlap among several is enough", () => {
  expect(mayOverlap(["!src"], ["!src"])).toBe(false);
  expect(mayOverlap(["*"], ["!src"]) || mayOverlap(["!src"], ["*"])).toBe(false);
  expect(mayOverlap(["lib", "{docs,src}/a"], ["test", "src/a"])).toBe(true);
});

test("a wildcard in a folder's name takes all that is in the folder", () => {
  expect(["src/a", "src/a/b", "src/a/b/c"].filter(matcher(["src/*/"]))).toEqual([
    "src/a/b",
    "src/a/b/c",
  ]);
  expect(["src/a", "src/a/b/c"].filter(matcher(["src/*/**"]))).toEqual(["src/a/b/c"]);
  expect(["a", "a/b"].filter(matcher(["."]))).toEqual(["a", "a/b"]);
});

test("a leading or trailing dot is part of a name, and a question mark joins a star", () => {
  expect([".env", "env", "a.", "a"].filter(matcher([".env", "a."]))).toEqual([".env", "a."]);
  expect(["a", "abc"].filter(matcher(["a?*"]))).toEqual(["abc"]);
  expect(patternProblem(" src")).toContain("a space at one end");
});

test("a stray comma between braces names nothing", () => {
  const matches = matcher(["**", "!{docs,notes,}"]);
  expect(["src/a.js", "docs/a.md"].map(matches)).toEqual([true, false]);
  expect(["test/a", "tests/a"].map(matcher(["test{,s}"]))).toEqual([true, true]);
});
