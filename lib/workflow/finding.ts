import type { CommandLine } from "./command-line.ts";

/** Each id has a heading in docs/rules.md. */
export type RuleId =
  | "file-valid"
  | "artifact-complete"
  | "question-answered"
  | "requirement-traced"
  | "requirement-met"
  | "comment-answered"
  | "plan-valid"
  | "gate-approved"
  | "evidence-passing"
  | "tests-prove"
  | "findings-resolved"
  | "size-limit"
  | "code-in-stage"
  | "code-in-scope"
  | "one-writer"
  | "journal-grows"
  | "transition-legal"
  | "approval-signed"
  | "records-kept"
  | "policy-approved"
  | "policy-current"
  | "ref-unambiguous"
  | "root-pinned"
  | "code-covered"
  | "key-attended"
  | "signers-sufficient"
  | "work-committed"
  | "untracked-kept"
  | "action-possible";

export interface NextStep {
  actor: "agent" | "human";
  /** The repair, in words. */
  repair?: string;
  command?: CommandLine;
}

export interface Finding {
  rule: RuleId;
  message: string;
  path?: string;
  /** All of them, where it concerns several. */
  paths?: readonly string[];
  line?: number;
  /** What sets it apart from the rule's other findings in the same place: a task's id, say, or a field. */
  about?: string;
  commit?: string;
  next: NextStep;
}

/** The findings that are not among `known`, however either is worded. */
export function newAmong(findings: readonly Finding[], known: readonly Finding[]): Finding[] {
  const identity = ({ rule, path, paths, line, about, commit }: Finding) =>
    JSON.stringify([rule, path, paths, line, about, commit]);
  const identities = new Set(known.map(identity));
  return findings.filter((finding) => !identities.has(identity(finding)));
}

/** Refusals are return values; exceptions mean that we could not decide. */
export interface Refusal {
  /** What stopped, such as "cannot enter implementation". */
  refused: string;
  findings: Finding[];
  /** Where things stand now. */
  note?: string;
  /** The agent has done its part, and a person is next. */
  waiting?: true;
}

export function isRefusal(value: unknown): value is Refusal {
  return typeof value === "object" && value !== null && "refused" in value;
}

/** A refusal of a request that makes no sense in the present state. */
export function impossible(
  refused: string,
  message: string,
  next: NextStep,
  about?: string,
): Refusal {
  return { refused, findings: [{ rule: "action-possible", message, about, next }] };
}

/** Lists a few names and counts the rest. */
export function listSome(names: readonly string[], most = 5): string {
  const rest = names.length - most;
  return rest > 0 ? `${names.slice(0, most).join(", ")} and ${rest} more` : names.join(", ");
}
