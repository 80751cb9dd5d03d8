import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../disk/atomic.ts";
import { digestOf, shortDigest } from "../../workflow/digest.ts";
import type { Notes, NotesEdit } from "../protocol.ts";
import type { Board } from "./board.ts";
import { notesEditIn } from "./requests.ts";

/**
 * A change's drafts and viewed marks. They lie in the clone, because the next server has another port, and so
 * another storage in the browser. An agent can write them, so nothing in them hides any code.
 */
export class NoteBook {
  private readonly file: string;
  private readonly ownMarks: NotesEdit = {};

  constructor(
    folder: string,
    private readonly change: string,
    private readonly board: Board,
  ) {
    this.file = join(folder, "drafts", `${shortDigest(digestOf(change), 16)}.json`);
    board.publishAsTyped(`notes/${change}`, this.read());
  }

  /** It reads them afresh, since another server may have written. */
  edit(edit: NotesEdit): void {
    const notes = withoutNulls({ ...this.read(), ...edit });
    writeAtomically(this.file, JSON.stringify(notes), { mode: 0o600 });
    for (const [key, note] of Object.entries(edit))
      if (key.startsWith("viewed ")) this.ownMarks[key] = note;
    this.board.publishAsTyped(`marks/${this.change}`, this.ownMarks);
    this.board.publishAsTyped(`notes/${this.change}`, notes);
  }

  discardDrafts(gates: string[]): void {
    const sent = Object.entries(this.read()).filter(
      ([, note]) => typeof note === "object" && gates.includes(note.gate),
    );
    if (sent.length > 0) this.edit(Object.fromEntries(sent.map(([key]) => [key, null])));
  }

  private read(): Notes {
    if (!existsSync(this.file)) return {};
    try {
      return withoutNulls(notesEditIn(JSON.parse(readFileSync(this.file, "utf8"))));
    } catch {
      // A damaged file must not keep anyone from deciding.
      return {};
    }
  }
}

const withoutNulls = (edit: NotesEdit) =>
  Object.fromEntries(Object.entries(edit).filter(([, note]) => note !== null)) as Notes;
