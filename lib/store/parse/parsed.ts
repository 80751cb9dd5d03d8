import type { Finding, NextStep } from "../../workflow/finding.ts";

export interface Problem {
  line?: number;
  text: string;
  /** What sets it apart from the line's other problems. */
  about?: string;
  /** The file may be sound, but a later git-skill wrote it. */
  code?: "newer-format";
}

export type Parsed<T> =
  { value: T; problems?: undefined } | { value?: undefined; problems: Problem[] };

/** The way from a document's top to one of its values. */
export type Place = (string | number)[];

export interface Document {
  value: unknown;
  lineOf(place: Place): Promise<number | undefined>;
}

export function failed(text: string, line?: number): { problems: Problem[] } {
  return { problems: [{ text, line }] };
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

export function describeProblem(path: string, { line, text }: Problem): string {
  return `${path}${line ? `:${line}` : ""}: ${text}`;
}

export function fileFindings(
  path: string,
  problems: readonly Problem[] = [],
  actor: NextStep["actor"] = "agent",
): Finding[] {
  return problems.map((problem) => ({
    rule: "file-valid",
    path,
    line: problem.line,
    about: problem.about,
    message: `${describeProblem(path, problem)}.`,
    next: { actor, repair: "Correct the file" },
  }));
}
