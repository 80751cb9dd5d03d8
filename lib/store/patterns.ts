import { type Check, checkDetails } from "../workflow/artifacts.ts";
import { patternProblem } from "../workflow/globs.ts";
import type { Parsed, Problem } from "./parsed.ts";

export function patternProblems(patterns: readonly string[]): Problem[] {
  return patterns.flatMap((pattern) => {
    const problem = patternProblem(pattern);
    return problem ? [{ text: `the pattern "${pattern}" cannot be used: ${problem}` }] : [];
  });
}

export function pathsOfChecks(checks: readonly Check[] = []): string[] {
  return checks.flatMap((check) => checkDetails(check).paths ?? []);
}

/** Adds the limits on path patterns, which a schema cannot state. */
export function withSoundPatterns<T>(parsed: Parsed<T>, patternsOf: (value: T) => string[]): Parsed<T> {
  const problems = parsed.problems ?? patternProblems(patternsOf(parsed.value));
  return problems.length > 0 ? { problems } : parsed;
}
