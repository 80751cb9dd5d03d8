// What a report says, apart from how it looks. Every string here is plain text and may come from an
// agent, so each format escapes all of them, in one place.

import type { DiffReport } from "../../ops/review/code.ts";
import type { StageNode } from "../../ops/review/graph.ts";
import type { CommandLine } from "../../workflow/command-line.ts";

export type Tone = "good" | "bad" | "waiting" | "plain";

export interface Badge {
  label: string;
  tone: Tone;
}

/** A label and its values. */
export interface Fact {
  label: string;
  values: string[];
  /** The values are paths, commands or digests. */
  code?: boolean;
  /** A command of ours. The terminal fits it to this install; a page is read elsewhere. */
  command?: CommandLine;
}

export interface Item {
  badge: Badge;
  title: string;
  code?: boolean;
  /** A few quiet words after the title. */
  aside?: string;
  blocks?: Block[];
}

export interface Moment {
  at: string;
  title: string;
  tone: Tone;
  detail?: string;
}

export type Block =
  | { kind: "note"; text: string }
  | { kind: "prose"; title: string; body: string }
  /** A file or a command's output. What is `folded` is shown on request. */
  | { kind: "verbatim"; title: string; body: string; folded: boolean }
  | {
      kind: "diff";
      diff: Omit<DiffReport, "path" | "added" | "removed"> & Partial<DiffReport>;
      folded: boolean;
    }
  | { kind: "facts"; facts: Fact[] }
  | { kind: "items"; items: Item[] }
  | { kind: "workflow"; stages: StageNode[] }
  | { kind: "timeline"; moments: Moment[] };

export interface Part {
  title?: string;
  blocks: Block[];
}

export interface Card {
  title: string;
  aside?: string;
  badge?: Badge;
  parts: Part[];
}

export interface Page {
  title: string;
  verdict: Badge;
  headline: string;
  facts: Fact[];
  notices: string[];
  cards: Card[];
}

export const count = (number: number, noun: string) =>
  `${number} ${noun}${number === 1 ? "" : "s"}`;

/** In UTC, so that a report reads the same wherever it is made. */
export function formatTime(at: string): string {
  const time = new Date(at);
  return Number.isNaN(time.getTime())
    ? "unknown time"
    : `${time.toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

export function diffSize({ added, removed }: Partial<DiffReport>): string {
  return added || removed ? `+${added} -${removed}` : "";
}

/** What happens in a stage, in a few words each. */
export function stageDetails({ artifacts, gates, writes }: StageNode): string[] {
  return [
    artifacts.length > 0 && `writes ${artifacts.join(", ")}`,
    writes && "code and checks",
    gates.length > 0 && `a person approves ${gates.join(", ")}`,
  ].filter((detail) => typeof detail === "string");
}
