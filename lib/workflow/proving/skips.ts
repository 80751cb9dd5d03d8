// Ways of not running a test. No test framework is parsed, so these are signs only.

const SKIP_MARKER = new RegExp(
  [
    /\b(it|test|\w+Test|describe|suite|context|specify)(\.\w+)*\.(skip|skipIf|todo|only|fails|failing|fixme)\s*(\((?!\d)|\.\w+[(`])/,
    // Whatever it is called on, a title and a function make it a test.
    /\.(skip|todo|only|fails|failing|fixme)\(\s*["'`].*["'`]\s*,\s*(async\b|function\b|\(?\w*\)?\s*=>)/,
    /\b(t|ctx|this)\.(skip|todo)\((?!\d)|\b(xit|xtest|xdescribe|fdescribe)\s*[(.]/,
    /\bskip\s*:\s*(true|["'`])|\b(it|test|describe|suite)\([^(){]*\{[^(){}]*\btodo\s*:/,
    /\b(mark|pytest|unittest)\.(skip|xfail|importorskip|expectedFailure)|\bskipTest\(|\bSkipTest\b/,
    /\bcollect_ignore|--(deselect|ignore)\b/,
    /#\[ignore|\bt\.Skip(f|Now)?\(|go:build ignore|@(Disabled|Ignore)\b/,
    /\b(process|sys|os)\._?[eE]xit\(0?\)/,
  ]
    .map(({ source }) => source)
    .join("|"),
);
const BARE_RETURN = /^\s*return;?\s*$/;

const indentOf = (line: string) => line.search(/\S/);

/** Whether a patch adds more ways of not running a test than it removes. */
export function addsSkip(patch: string): boolean {
  return countSkips(patch, "+") > countSkips(patch, "-");
}

function countSkips(patch: string, sign: "+" | "-"): number {
  const rows = patch
    .split("\n")
    .filter((row) => [sign, " ", "@"].includes(row.charAt(0)) && row.slice(1).trim());
  return rows.filter((row, index) => {
    if (row[0] !== sign) return false;
    const [line, next] = [row.slice(1), rows[index + 1]?.slice(1) ?? ""];
    const cutsOffTheRest = BARE_RETURN.test(line) && indentOf(next) === indentOf(line);
    return cutsOffTheRest || SKIP_MARKER.test(line);
  }).length;
}

const DEFINITION = /^\s*(?:async )?(?:def|class|function) +([\w.]+)/;
const OPENS_BLOCK = /(\{|\bdo)\s*$/;

/** Whether a file defines one of its old names once more in the same scope, which hides the first. */
export function redefines(before: string, after: string): boolean {
  const now = countDefinitions(after);
  return [...countDefinitions(before)].some(([name, count]) => (now.get(name) ?? 0) > count);
}

/** By name, with the blocks around it: a method counts as `Cart test_sum`. */
function countDefinitions(text: string): Map<string, number> {
  const counts = new Map<string, number>();
  let scopes: { indent: number; name: string }[] = [];
  for (const line of text.split("\n")) {
    const defined = DEFINITION.exec(line)?.[1];
    if (!defined && !OPENS_BLOCK.test(line)) continue;
    const indent = indentOf(line);
    scopes = scopes.filter((scope) => scope.indent < indent);
    scopes.push({ indent, name: defined ?? line.trim() });
    const fullName = scopes.map(({ name }) => name).join(" ");
    if (defined) counts.set(fullName, (counts.get(fullName) ?? 0) + 1);
  }
  return counts;
}
