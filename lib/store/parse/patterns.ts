import { isBroad, patternProblem } from "../../workflow/globs.ts";
import { LIMITS } from "./limits.ts";
import type { Parsed, Problem } from "./parsed.ts";

export function patternProblems(patterns: readonly string[]): Problem[] {
  const distinct = [...new Set(patterns)];
  if (
    distinct.length > LIMITS.patterns ||
    distinct.filter(isBroad).length > LIMITS.wildcardPatterns
  )
    return [
      {
        text: `it names more than the limit of ${LIMITS.patterns} paths, or ${LIMITS.wildcardPatterns} with wildcards`,
      },
    ];
  const problems = distinct.flatMap((pattern) => {
    const problem = patternProblem(pattern);
    return problem ? [{ text: `the pattern "${pattern}" cannot be used: ${problem}` }] : [];
  });
  return problems.slice(0, LIMITS.problemsPerFile);
}

/** Adds the limits on path patterns, which a schema cannot state. */
export function withSoundPatterns<T>(
  parsed: Parsed<T>,
  patternsOf: (value: T) => string[],
): Parsed<T> {
  const problems = parsed.problems ?? patternProblems(patternsOf(parsed.value));
  return problems.length > 0 ? { problems } : parsed;
}
