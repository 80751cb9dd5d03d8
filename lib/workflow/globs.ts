import picomatch from "picomatch";
import { isUnder } from "./paths.ts";

export type Matcher = (path: string) => boolean;

const WILDCARD = /[*?{]/;
const matchers = new Map<string, Matcher>();

/** Matches a path that some pattern names and no `!pattern` does. A folder names all that is in it. */
export function matcher(patterns: readonly string[]): Matcher {
  const key = patterns.join("\0");
  let matches = matchers.get(key);
  if (!matches) {
    const included = patterns.filter((pattern) => pattern[0] !== "!").map(compile);
    const excluded = patterns.filter((pattern) => pattern[0] === "!").map((pattern) => compile(pattern.slice(1)));
    matches = (path) => included.some((test) => test(path)) && !excluded.some((test) => test(path));
    matchers.set(key, matches);
  }
  return matches;
}

function compile(written: string): Matcher {
  const pattern = written.normalize().replace(/^\.?\//, "");
  if (pattern === "**" || pattern === "." || pattern === "") return () => true;
  // macOS and Linux spell accents differently.
  const composed = (path: string) => (/^[ -~]*$/.test(path) ? path : path.normalize());
  const folder = pattern.replace(/\/(\*\*)?$/, "");
  if (!WILDCARD.test(folder)) return (path) => isUnder(composed(path), folder);
  // Brackets and parentheses are ordinary in file names, as in app/(shop)/[id]/page.tsx.
  const escaped = pattern.replace(/\/$/, "/**").replace(/[()[\]|+@!]/g, "\\$&");
  const expression = picomatch.makeRe(escaped, { dot: true, noextglob: true, flags: "s" });
  return (path) => expression.test(composed(path));
}

/** Why a pattern cannot be used. The bounds keep matching fast on any path. */
export function patternProblem(pattern: string): string | undefined {
  const count = (text: string, expression: RegExp) => text.match(expression)?.length ?? 0;
  if (pattern.includes("\\")) return "use / between folders, not \\";
  if (pattern.split("/").includes("..")) return "it leaves the repository";
  const tooMany =
    count(pattern, /\*\*/g) > 3 ||
    count(pattern, /\*+/g) > 6 ||
    count(pattern, /\{/g) > 3 ||
    pattern.split("/").some((part) => count(part, /\*+/g) > 3);
  return tooMany ? "it has more than 6 wildcards, 3 in one name, 3 ** or 3 brace groups" : undefined;
}

/** Whether two lists of patterns may name one file. It errs towards yes. */
export function mayOverlap(a: readonly string[], b: readonly string[]): boolean {
  const stems = (patterns: readonly string[]) =>
    patterns
      .filter((pattern) => pattern[0] !== "!")
      .map((pattern) => ({ pattern, stem: pattern.split(WILDCARD)[0] ?? "" }));
  return stems(a).some((x) =>
    stems(b).some((y) => {
      if (x.stem === x.pattern || y.stem === y.pattern)
        return matcher([x.pattern])(y.pattern) || matcher([y.pattern])(x.pattern);
      return x.stem.startsWith(y.stem) || y.stem.startsWith(x.stem);
    }),
  );
}
