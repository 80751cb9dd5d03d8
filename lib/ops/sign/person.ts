import type { CheckListener } from "../../evidence/run-check.ts";
import type { Objects } from "../../git/objects.ts";
import type { Authenticator } from "../../trust/passkey.ts";
import type { CommandLine } from "../../workflow/command-line.ts";
import type { Content } from "../work/what-changed.ts";
import type { Detail } from "./detail.ts";

/** A part of what a person reads before signing. Title and body may hold an agent's text. */
export interface Section {
  title: string;
  kind: "text" | "diff" | "warning";
  body: string;
  /** It belongs to several gates, and is shown above them all. */
  shared?: boolean;
  detail?: Detail;
}

export interface ProposedGate {
  gate: string;
  question: string;
  /** Gates with a higher rank build on this one, and are not offered if it is declined. */
  rank: number;
  choices?: string[];
  /** The choice that was named, made earlier, or is the default. */
  choice?: string;
  sections: Section[];
  /** What those show, to tell later whether it has changed. */
  content?: Content;
}

/** Exactly what one signature would cover. */
export interface Proposal {
  title: string;
  gates: ProposedGate[];
  notices: string[];
  /** It asks to run unread code with the person's rights. A yes that was given to all questions does not answer it. */
  leavesSandbox?: boolean;
  /** The id of the change whose gates these are. Only such gates can be rejected. */
  change?: string;
  /** Where the blobs that the details name can be read, until the decision is over. */
  objects?: Objects;
  /** Where the clone keeps its notes, such as drafts of comments. */
  notesFolder?: string;
}

export interface Decision {
  gate: string;
  choice?: string;
}

/** The edge's way to the person who signs. */
export interface Person {
  /** False when there is nobody to answer questions and none were waived. */
  canDecide: boolean;
  /** The command for them to run in another terminal, when they cannot be reached from here. */
  command: CommandLine;
  /** Where the gates are read before the person comes: whether they did. Their key is not tried, and no check runs, until then. */
  arrival?: Promise<boolean>;
  /** A gate waits for them, and is being read. Their browser can load meanwhile. */
  callAhead?(): void;
  /** Shows the proposal and returns the gates that they accept. */
  decide(proposal: Proposal): Promise<Decision[]>;
  /** They read the screen before they answer, so checks can run meanwhile. */
  reads?: boolean;
  /** Shows the proposal while its checks start. `decide` follows, with the whole of it. */
  readAhead?(proposal: Proposal): Promise<void>;
  /** Adds to the screen what was found after it, where that needs no answer. */
  show?(sections: Section[]): void;
  tell?(message: string): void;
  checks?: CheckListener;
  /** Absent where no browser can be opened for them. */
  authenticator?: Authenticator;
  /** They decide in a browser, where a passkey is nearer to hand than a passphrase. */
  prefersPasskey?: boolean;
  /** A key other than a passkey is about to ask for them, to sign this. */
  unlocking?(title: string): void;
}

export function listed(
  title: string,
  lines: readonly string[] | undefined,
  kind: Section["kind"] = "text",
): Section[] {
  return lines?.length
    ? [{ title, kind, body: lines.map((line) => line.replaceAll("\n", "\\n")).join("\n") }]
    : [];
}

export function detailed(sections: Section[], detail: Detail): Section[] {
  return sections.map((section) => ({ ...section, detail }));
}
