// The files that agents write, as their schemas describe them.

export interface Question {
  id: string;
  question: string;
  impact?: "high" | "medium" | "low";
  /** True unless it says otherwise. */
  blocking?: boolean;
  source?: string;
  why?: string;
  fallback?: string;
  options?: string[];
  answer?: string;
}

export interface Spec {
  request?: string;
  decisions?: Record<string, { selected?: unknown }>;
  questions?: Question[];
}

export interface CheckDetails {
  run: string;
  cwd?: string;
  /** The check applies only to a change that touches one of these. */
  paths?: string[];
  /** In seconds. */
  timeout?: number;
}

export type Check = string | CheckDetails;

export interface Scope {
  scope?: string[];
  checks?: Check[];
}

export interface TodoItem {
  text: string;
  ticked: boolean;
  /** Counted from 1, in the whole file. */
  line: number;
}

export interface Todo extends Scope {
  items: TodoItem[];
}

export interface Task {
  id: string;
  title?: string;
  todo?: number[];
  depends_on?: string[];
  files?: string[];
  produces?: string[];
  acceptance?: string[];
  verification?: Check[];
}

export interface Plan {
  bound_to?: Record<string, string>;
  layers?: Record<string, { touched: boolean; note: string }>;
  tasks: Task[];
}

export interface ReviewFinding {
  title: string;
  blocking: boolean;
  status: "open" | "resolved";
  [field: string]: unknown;
}

export interface Review {
  summary: string;
  findings: ReviewFinding[];
}

export interface ArtifactValues {
  spec: Spec;
  todo: Todo;
  scope: Scope;
  plan: Plan;
  review: Review;
}

export interface ScopeRequest {
  paths: string[];
  reason: string;
}

const IMPACT_ORDER = ["high", "medium", "low"];

export const isBlocking = (question: Question) => question.blocking !== false;

/** Unanswered questions, most important first. */
export function openQuestions(spec: Spec | undefined): Question[] {
  const rank = (question: Question) =>
    (isBlocking(question) ? 0 : 3) + IMPACT_ORDER.indexOf(question.impact ?? "medium");
  return (spec?.questions ?? [])
    .filter(({ answer }) => !answer?.trim())
    .sort((a, b) => rank(a) - rank(b));
}

export function checkDetails(check: Check): CheckDetails {
  return typeof check === "string" ? { run: check } : check;
}

export function describeCheck({ run, cwd }: CheckDetails): string {
  return cwd ? `${run} (in ${cwd})` : run;
}
