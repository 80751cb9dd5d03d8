// Path patterns. Agents write them, and as regular expressions a few wildcards can take hours on one path,
// so they are matched directly, in time proportional to the pattern's length times the path's.
import { isUnder, withReadableNames } from "./paths.ts";

export type Matcher = (path: string) => boolean;

const WILDCARD = /[*?{]/;
const ALTERNATIVES = /\{([^{}]*,[^{}]*)\}/;
const MOST_ALTERNATIVES = 64;
const MOST_WILDCARDS = 16;
const matchers = new Map<string, Matcher>();

/** Matches a path that some pattern names and no `!pattern` does. A folder names all that is in it. */
export function matcher(patterns: readonly string[]): Matcher {
  const key = patterns.join("\0");
  let matches = matchers.get(key);
  if (!matches) {
    const compileAll = (list: string[]) =>
      list.flatMap((pattern) => expand(plain(pattern))).map(compile);
    const included = compileAll(patterns.filter((pattern) => pattern[0] !== "!"));
    const excluded = compileAll(
      patterns.filter((pattern) => pattern[0] === "!").map((pattern) => pattern.slice(1)),
    );
    matches = (written) => {
      const path = composed(written);
      return included.some((test) => test(path)) && !excluded.some((test) => test(path));
    };
    matchers.set(key, matches);
  }
  return matches;
}

/** macOS and Linux spell accents differently. */
const composed = (text: string) =>
  /^[ -~]*$/.test(text) ? text : withReadableNames(text).normalize();

const plain = (pattern: string) => composed(pattern).replace(/^(\.?\/)+|^\.$/, "");

/** Spells out {a,b}, and stops once there are too many. */
export function expand(pattern: string): string[] {
  const spellings = new Set([pattern]);
  for (const spelling of spellings) {
    const group = ALTERNATIVES.exec(spelling);
    if (!group) continue;
    if (spellings.size > MOST_ALTERNATIVES) break;
    spellings.delete(spelling);
    for (const choice of (group[1] as string).split(","))
      spellings.add(spelling.replace(group[0], () => choice));
  }
  // A stray comma, as in {a,b,}, must not name the whole repository.
  return [...spellings].filter((spelling) => spelling !== "" || pattern === "");
}

function compile(pattern: string): Matcher {
  if (pattern === "**" || pattern === "") return () => true;
  const folder = pattern.replace(/\/(\*\*)?$/, "");
  const wildcard = folder.search(/[*?]/);
  if (wildcard < 0) return (path) => isUnder(path, folder);

  const names = folder.split("/");
  // src/* stops at the files in src, while src/*/ and */src name folders.
  if (folder !== pattern) names.push("*", "**");
  else if (!/[*?]/.test(names.at(-1) as string)) names.push("**");
  const start = folder.slice(0, wildcard);
  const longest = folder.split(/[*?/]/).reduce((a, b) => (b.length > a.length ? b : a));
  return (path) =>
    path.startsWith(start) &&
    path.includes(longest) &&
    fits(names, path.split("/"), "**", nameFits);
}

function nameFits(pattern: string, name: string): boolean {
  if (!pattern.includes("?")) return fits(pattern, name, "*", (wanted, found) => wanted === found);
  return fits([...pattern], [...name], "*", (wanted, found) => wanted === found || wanted === "?");
}

/** `star` stands for any run of elements. Only the latest one ever needs to take more. */
function fits(
  pattern: ArrayLike<string>,
  subject: ArrayLike<string>,
  star: string,
  same: (wanted: string, found: string) => boolean,
): boolean {
  let [next, afterStar, resume] = [0, -1, 0];
  for (let at = 0; at < subject.length; ) {
    if (pattern[next] === star) [afterStar, resume] = [++next, at];
    else if (next < pattern.length && same(pattern[next] as string, subject[at] as string))
      [next, at] = [next + 1, at + 1];
    else if (afterStar < 0) return false;
    else [next, at] = [afterStar, ++resume];
  }
  while (pattern[next] === star) next++;
  return next === pattern.length;
}

/** Whether a pattern can name more than the one path that it spells. */
export const isBroad = (pattern: string) => /[*?{]|\/$/.test(pattern);

/** Why a pattern cannot be used. */
export function patternProblem(pattern: string): string | undefined {
  if (pattern.includes("\\")) return "use / between folders, not \\";
  if (/\p{Cc}|^!?\s|\s$/u.test(pattern))
    return "it holds a control character, or a space at one end";
  if ((pattern.match(/\*+|\?|\{/g)?.length ?? 0) > MOST_WILDCARDS)
    return `it has more than the limit of ${MOST_WILDCARDS} wildcards`;
  const spellings = expand(plain(pattern.replace(/^!/, "")));
  if (spellings.length > MOST_ALTERNATIVES)
    return `its braces make more than the limit of ${MOST_ALTERNATIVES} patterns`;
  const names = spellings.flatMap((spelling) => spelling.split("/"));
  if (names.includes("..")) return "it leaves the repository";
  if (names.includes(".") || pattern.includes("//"))
    return "it has an empty folder name, or . as one";
  if (names.some((name) => name.includes("**") && name !== "**"))
    return "** must stand alone between slashes, as in src/**/*.js";
  return /[@+!?*]\([^)]*\|/.test(pattern) ? "write alternatives as {a,b}" : undefined;
}

interface Outline {
  path: string;
  /** What every path that it names starts with. */
  stem: string;
  broad: boolean;
  matches: Matcher;
}

/** A plan's patterns are compared in pairs, so each is worked out once. */
const outlines = new Map<string, Outline>();

function outlineOf(pattern: string): Outline {
  let outline = outlines.get(pattern);
  if (!outline) {
    const path = plain(pattern);
    const tests = expand(path).map(compile);
    const matches = (other: string) => tests.some((test) => test(other));
    outline = {
      path,
      stem: path.split(WILDCARD, 1)[0] as string,
      broad: isBroad(pattern),
      matches,
    };
    outlines.set(pattern, outline);
  }
  return outline;
}

/** Whether two lists of patterns may name one file. It errs towards yes. */
export function mayOverlap(a: readonly string[], b: readonly string[]): boolean {
  return a.some(
    (x) => x[0] !== "!" && b.some((y) => y[0] !== "!" && meet(outlineOf(x), outlineOf(y))),
  );
}

function meet(x: Outline, y: Outline): boolean {
  if (!x.stem.startsWith(y.stem) && !y.stem.startsWith(x.stem)) return false;
  return (x.broad && y.broad) || x.matches(y.path) || y.matches(x.path);
}
