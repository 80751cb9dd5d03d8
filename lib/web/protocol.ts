// What the server and the page say to each other. Bytes travel as base64url.
import type { ChangeOverview } from "../ops/review/overview.ts";
import type { Detail } from "../ops/sign/detail.ts";
import type { Decision, ProposedGate, Section } from "../ops/sign/person.ts";
import type { FileDiff } from "../workflow/diff/file-diff.ts";
import type { Lacking } from "../workflow/signers/missing.ts";

export type { TaskState } from "../store/clone/drive-progress.ts";

/** The latest value of each topic reaches every tab, as it changes. */
export interface Topics {
  /** The one sitting that this server is for, or else the inbox. */
  start: { sitting?: string };
  home: Home;
  /** By the change's id. Null if it has never been driven. */
  [drive: `drive/${string}`]: Drive | null;
  [sitting: `sitting/${string}`]: SittingState;
  [screen: `screen/${string}`]: Screen;
  [notes: `notes/${string}`]: Notes;
  /** The viewed marks that were made through this server, and so not by an agent. */
  [marks: `marks/${string}`]: NotesEdit;
  /** The server is done, and its silence is no fault. */
  closed: true;
}

export interface Home {
  repository: string;
  places: Place[];
  problems: string[];
}

/** A worktree. */
export interface Place {
  key: string;
  name: string;
  changes: ChangeOverview[];
  waiting: Waiting[];
}

export interface Drive {
  /** False once the driver has ended, or died. */
  live: boolean;
  note?: string;
  tasks: DriveRow[];
}

export interface DriveRow {
  id: string;
  title?: string;
  state: string;
  attempt: number;
  /** In milliseconds since 1970. */
  started?: number;
  ended?: number;
  /** In US dollars. */
  cost?: number;
  /** The model as reported, or else the agent. */
  by?: string;
  note?: string;
}

/** A decision that can be opened, under its key. */
export type Waiting = { key: string; lacking?: Lacking[] } & (
  | { kind: "gates"; change: string; gates: string[] }
  | { kind: "policy"; paths: readonly string[] }
  /** It has a message where someone has signed it already. */
  | { kind: "vouch"; paths: string[]; message?: string }
);

export interface ShownPreview {
  name: string;
  /** Its part of an address. The name is no use for that, since its hidden characters arrive spelled out. */
  path: string;
}

export type ShownFile = Omit<FileDiff, "signed" | "lines">;

export type ShownDetail =
  | Exclude<Detail, { kind: "code" | "files" | "repeated" }>
  | { kind: "files"; files: ShownPreview[] }
  /** Little code comes with the screen. More is fetched by this id, once for all the screens that hold it. */
  | { kind: "code"; id: string; files?: ShownFile[]; since?: boolean; incomparable?: string[] };

/** A diff has its `patch`, and no body. */
export type ShownSection = Omit<Section, "detail"> & { detail?: ShownDetail; patch?: string };
export type ShownGate = Omit<ProposedGate, "rank" | "sections" | "content"> & {
  /** The gates that must be accepted before this one can be. */
  after: string[];
  sections: ShownSection[];
};

export interface Screen {
  title: string;
  notices: string[];
  /** What stands above all the gates. */
  shared: ShownSection[];
  gates: ShownGate[];
  /** The id of the change, where the gates can be sent back. */
  change?: string;
  /** Where its previews are served. They must not learn the page's own address. */
  previews: string;
}

/** A preview's markup, with hidden characters spelled out. */
export interface PreviewSource {
  text: string;
  /** The numbers of the lines that hold any, or a reference to one. */
  hiddenIn: number[];
}

/** What the operation waits for. A reply names the step, so that it can answer no other. */
export type Prompt = { step: number } & Asked;
export type Asked =
  | { kind: "decide"; screen: string }
  | { kind: "confirm"; question: string; sections: ShownSection[] }
  | { kind: "create-passkey"; name: string; host: string }
  | { kind: "use-passkey"; challenge: string; credential?: string; host: string };

export interface Rejection {
  gates: string[];
  comments: string[];
}

/** An empty reply is a no. */
export interface Reply {
  accepted?: Decision[];
  rejection?: Rejection;
  confirmed?: boolean;
  /** The fields of a NewCredential or an Assertion. */
  passkey?: Record<string, string>;
}

export interface CheckState {
  command: string;
  purpose?: string;
  status: "running" | "passed" | "failed";
  /** The last line while it runs, and the lines that name a failure. */
  output?: string;
  seconds?: number;
}

export type Outcome =
  | { kind: "done"; commit?: string; sentBack?: string[]; notices?: string[] }
  | { kind: "left" }
  /** It moved on while it was open. `names` say where. */
  | { kind: "outdated"; names: string[]; stillWaits: boolean }
  | { kind: "refused"; text: string };

export interface SittingState {
  /** The id of its screen's topic. */
  screen?: string;
  prompt?: Prompt;
  /** What the person said to the screen, in whichever tab. */
  decision?: Reply;
  /** A key is asking for the person, in the terminal or in its own dialog. */
  unlocking?: boolean;
  checks: CheckState[];
  /** What was found after the screen. */
  found: ShownSection[];
  outcome?: Outcome;
}

export interface Draft {
  gate: string;
  /** What the comment will start with, so that `reject` ties it to its place. */
  about: string;
  /** Stands in for that once the place has changed: it quotes what was there. */
  quoted?: string;
  text: string;
  /** For a range of lines, the place of the first. */
  from?: string;
}

/** Drafts under `draft PLACE`, and the content that was marked as viewed under `viewed PATH`. */
export type Notes = Record<string, Draft | string>;
export type NotesEdit = Record<string, Draft | string | null>;
