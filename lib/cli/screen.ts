import type { ProposedGate, Section } from "../ops/person.ts";
import { printable, printableLine } from "./printable.ts";

/** Every line of content starts with this, so that no content can pass for a heading or a question. */
const GUTTER = "  | ";

export function formatGate({ gate, choice, sections }: ProposedGate): string {
  return [`== ${gate}${choice ? `: ${printableLine(choice)}` : ""} ==`, ...sections.map(formatSection)].join("\n");
}

function formatSection({ title, kind, body }: Section): string {
  const lines = printable(body).trimEnd().split("\n");
  return [
    `${kind === "warning" ? "WARNING: " : ""}${printableLine(title)}`,
    ...lines.map((line) => GUTTER + line),
  ].join("\n");
}

export function formatNotices(notices: readonly string[]): string {
  return notices.map((notice) => `Note: ${printableLine(notice)}`).join("\n");
}

/** Joins the parts that exist with blank lines. */
export function paragraphs(...parts: (string | false | undefined | null)[]): string {
  return parts.filter(Boolean).join("\n\n");
}
