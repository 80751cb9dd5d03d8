/** The open changes, as `git-skill status --json` reports them. */
export function status(options?: StatusOptions): Promise<Status>;

/** Judges commits and landing, as `git-skill verify --json` does. A failed verification resolves, with `ok: false`. */
export function verify(options?: VerifyOptions): Promise<Verification>;

/** JSON Schemas (draft-07) by name: of the files in `.skill/`, and of each command's `--json` output. */
export const schemas: { files: Record<string, Schema>; output: Record<string, Schema> };

/** An option was wrong, such as a range that names no commit. */
export class UsageError extends Error {}

/** Something needed for a verdict is missing or broken. The message says what to do. */
export class Undecided extends Error {}

export type Schema = Record<string, unknown>;

export interface StatusOptions {
  /** Any folder in the repository. Defaults to the current one. */
  cwd?: string;
  /** Reports this change alone. */
  change?: string;
}

export interface VerifyOptions {
  /** Any folder in the repository. Defaults to the current one. */
  cwd?: string;
  /** `base..head`, or one commit for everything from the root to it. Defaults to HEAD. */
  range?: string;
  /** The root to trust, in place of this clone's pin. */
  root?: string;
  /** Allows code whose result is not approved yet. */
  draft?: boolean;
  /** Runs the approved checks again, which are the repository's own commands. */
  rerun?: boolean;
}

export type Actor = "agent" | "human";

export interface Finding {
  rule: string;
  message: string;
  path?: string;
  paths?: readonly string[];
  commit?: string;
  next: { actor: Actor; repair?: string; command?: string };
}

export interface Status {
  branch: string | null;
  root: string;
  manual: boolean;
  changes: ChangeStatus[];
  /** Changes whose state cannot be read. */
  problems: Finding[];
  /** Code that neither an approval nor an open change accounts for. */
  uncovered: string[];
  notices: string[];
}

export interface ChangeStatus {
  name: string;
  id: string;
  workflow: string;
  /** The earliest stage whose proof fails. */
  stage: string;
  recorded_stage: string;
  actor: Actor;
  command: string | null;
  blockers: Finding[];
  gates: {
    gate: string;
    status: "approved" | "pending" | "stale" | "rejected";
    people: string[];
    choice?: string;
    reason?: string;
  }[];
  stale: { what: string; why: string }[];
  tasks: { id: string; status: "done" | "failed" | "ready" | "waiting" }[];
  files: string[];
  baseline: string | null;
  last_valid: string | null;
}

export interface Verification {
  ok: boolean;
  root: string;
  base: string | null;
  head: string;
  commits: number;
  /** The results and vouches that cover the range. */
  approvals: { id: string; gate: string; people: string[] }[];
  runs: {
    run: string;
    cwd?: string;
    exit_code: number;
    timed_out?: boolean;
    duration_ms: number;
    output_tail: string;
  }[];
  findings: Finding[];
  notices: string[];
}
