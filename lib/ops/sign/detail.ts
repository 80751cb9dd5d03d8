// What a section says, as data. A terminal prints the section's body. A page can lay this out instead, so it must say no less.
import type { ReviewFinding } from "../../workflow/artifacts.ts";
import type { FileDiff } from "../../workflow/diff/file-diff.ts";
import type { Comment } from "../../workflow/trace/comments.ts";

/** A requirement or a finding. */
export interface Entry {
  text: string;
  /** The requirement's id, to which a comment can be tied. */
  id?: string;
  status?: "met" | "not met" | "no verdict" | ReviewFinding["status"];
  blocking?: boolean;
  /** Its other fields. */
  more: string;
}

export interface ListedItem {
  /** Its line in the body, counted from 0. */
  line: number;
  /** What follows its box on that line. */
  text: string;
  ticked: boolean;
}

export type Detail =
  | { kind: "entries"; entries: Entry[]; rest?: string }
  /** The body is Markdown, with these items in it. */
  | { kind: "checklist"; items: ListedItem[] }
  /** Each line of the body is a path or a command. */
  | { kind: "literal" }
  | { kind: "comments"; comments: readonly Comment[] }
  /** Previews or screenshots, by their paths in the change's folder. */
  | { kind: "files"; files: { name: string; oid: string }[] }
  /** `since` compares with an earlier look, and not with what the code replaces. It leaves out the `incomparable` paths. */
  | { kind: "code"; diffs: readonly FileDiff[]; since?: boolean; incomparable?: string[] }
  /** An earlier section's detail holds all of it. */
  | { kind: "repeated" };
