import { printableLine } from "./printable.ts";

export function formatNotices(notices: readonly string[]): string {
  return notices.map((notice) => `Note: ${printableLine(notice)}`).join("\n");
}

/** Joins the parts that exist with blank lines. */
export function paragraphs(...parts: (string | false | undefined | null)[]): string {
  return parts.filter(Boolean).join("\n\n");
}
