import type { CheckListener } from "../../evidence/run-check.ts";
import type { Authenticator } from "../../trust/passkey.ts";
import type { CommandLine } from "../../workflow/command-line.ts";

/** A part of what a person reads before signing. Title and body may hold an agent's text. */
export interface Section {
  title: string;
  kind: "text" | "diff" | "warning";
  body: string;
  /** It belongs to several gates, and is shown above them all. */
  shared?: boolean;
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
}

/** Exactly what one signature would cover. */
export interface Proposal {
  title: string;
  gates: ProposedGate[];
  notices: string[];
  /** It asks to run unread code with the person's rights. A yes that was given to all questions does not answer it. */
  leavesSandbox?: boolean;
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
  /** Shows the proposal and returns the gates that they accept. */
  decide(proposal: Proposal): Promise<Decision[]>;
  /** They read the screen before they answer, so checks can run meanwhile. */
  reads?: boolean;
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
