// The part of a screen that says what was asked, what was said, and what the review made of it.
import type { ReviewFinding, Screenshot } from "../../workflow/artifacts.ts";
import { artifactValue, type Change } from "../../workflow/change.ts";
import { escapedPath } from "../../workflow/diff/file-diff.ts";
import { screenOf } from "../../workflow/kinds/screenshots.ts";
import type { Comment } from "../../workflow/trace/comments.ts";
import {
  causeOf,
  judgedRequirements,
  type Requirement,
  requestOf,
  type Verdict,
} from "../../workflow/trace/requirements.ts";
import type { Entry } from "./detail.ts";
import { detailed, listed, type Section } from "./person.ts";

const detail = (label: string, value: unknown) => {
  if (value === undefined) return [];
  return [`  ${label}: ${typeof value === "string" ? value : JSON.stringify(value)}`];
};

export function describeComments(comments: readonly Comment[]): Section[] {
  const lines = comments.flatMap(({ id, gate, text, quote, reply }) => [
    `${id}, on ${gate}: ${text}`,
    ...detail("about", quote),
    reply ? `  reply: ${reply}` : "  NO REPLY",
  ]);
  const title = "Comments from the last look, and the agent's replies";
  const spelled = comments.map((one) => ({ ...one, path: one.path && escapedPath(one.path) }));
  return detailed(listed(title, lines), { kind: "comments", comments: spelled });
}

/** What the result is for, and whether the review finds each requirement met. */
export function describePurpose(change: Change): Section[] {
  const text = (title: string, body?: string): Section[] =>
    body ? [{ title, kind: "text", body }] : [];
  const requirements = judgedRequirements(change);
  return [
    ...text("Request", requestOf(change)),
    ...text("Cause", causeOf(change)),
    ...detailed(listed("Requirements", requirements.flatMap(requirementLines)), {
      kind: "entries",
      entries: requirements.map(requirementEntry),
    }),
  ];
}

export function verdictLabel({ met }: Verdict) {
  if (met === undefined) return "no verdict";
  return met ? "met" : "not met";
}

function requirementLines(requirement: Requirement & Verdict): string[] {
  const { id, text, example, replaces, by } = requirement;
  return [
    `[${verdictLabel(requirement)}] ${id}: ${text}`,
    ...detail("example", example),
    ...detail("replaces", replaces),
    ...detail("shown by", by),
  ];
}

/** The lines under a first one, which `detail` has indented. */
const laterLines = (lines: string[]) =>
  lines
    .slice(1)
    .map((line) => line.trimStart())
    .join("\n");

function requirementEntry(requirement: Requirement & Verdict): Entry {
  const { id, text } = requirement;
  return {
    id,
    text,
    status: verdictLabel(requirement),
    more: laterLines(requirementLines(requirement)),
  };
}

/** The findings that are open come first. */
export function describeFindings(change: Change): Section[] {
  const findings = artifactValue(change, "review")?.findings ?? [];
  const open = findings.filter(({ status }) => status === "open");
  const resolved = findings.filter(({ status }) => status !== "open");
  const ordered = [...open, ...resolved];
  const entries = ordered.map(findingEntry);
  return detailed(listed("Findings", ordered.flatMap(findingLines)), { kind: "entries", entries });
}

function findingEntry(finding: ReviewFinding): Entry {
  const { title: text, status, blocking } = finding;
  return { text, status, blocking, more: laterLines(findingLines(finding)) };
}

function findingLines({ title, blocking, status, ...rest }: ReviewFinding): string[] {
  const { path, line, ...others } = rest;
  const isPlace = path !== undefined && typeof line === "number";
  const fields = isPlace ? { at: `${path}:${line}`, ...others } : rest;
  return [
    `[${status}${blocking ? ", blocking" : ""}] ${title}`,
    ...Object.entries(fields).flatMap(([label, value]) => detail(label, value)),
  ];
}

export function screenshotLine(change: Change, picture: Screenshot): string {
  const { file, width, height } = picture;
  return `${change.folder}/${file} (${screenOf(picture) ?? "other"}, ${width} x ${height})`;
}
