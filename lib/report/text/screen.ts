import { printableLine } from "./printable.ts";
import { withRunnable } from "./runnable.ts";

export function formatNotices(notices: readonly string[]): string {
  return notices.map((notice) => `Note: ${withRunnable(printableLine(notice))}`).join("\n");
}

/** Joins the parts that exist with blank lines. */
export function paragraphs(...parts: (string | false | undefined | null)[]): string {
  return parts.filter(Boolean).join("\n\n");
}
