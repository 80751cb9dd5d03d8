// Drafts and viewed marks. An edit shows at once, and stays over the server's copy until that has caught up.
import { createContext } from "preact";
import { useContext, useEffect, useMemo, useState } from "preact/hooks";
import { errorMessage } from "../../../errors.ts";
import type { Draft, NotesEdit } from "../../protocol.ts";
import { post } from "../api.ts";
import { useTopic } from "../live.ts";

const [DRAFT, VIEWED] = ["draft ", "viewed "];

export interface NoteKeeper {
  /** By place. */
  drafts: Map<string, Draft>;
  /** By path, the content that was marked. */
  viewed: Map<string, string>;
  /** An agent can write the marks that are kept. Only one made since the server started may hide a file. */
  isOwnMark(path: string, content: string): boolean;
  setDraft(place: string, draft: Draft | null): void;
  setViewed(path: string, content: string | null): void;
  error?: string;
}

export const NotesContext = createContext<NoteKeeper>(undefined as never);
export const useNotes = () => useContext(NotesContext);

const same = (a: unknown, b: unknown) => JSON.stringify(a ?? null) === JSON.stringify(b ?? null);

/** Outside a change there are no drafts, and marks last as long as the tab. */
export function useNoteKeeper(change: string | undefined): NoteKeeper {
  const saved = useTopic(`notes/${change}`);
  const ownMarks = useTopic(`marks/${change}`);
  const [unsaved, setUnsaved] = useState<NotesEdit>({});
  const [error, setError] = useState<string>();
  const save = useMemo(() => change && saver(change, setError), [change]);
  useEffect(() => {
    setUnsaved((edits) =>
      Object.fromEntries(Object.entries(edits).filter(([key, note]) => !same(note, saved?.[key]))),
    );
  }, [saved]);

  return useMemo(() => {
    function set(key: string, note: NotesEdit[string]): void {
      setUnsaved((edits) => ({ ...edits, [key]: note }));
      if (save) save({ [key]: note });
    }
    const [drafts, viewed] = [new Map<string, Draft>(), new Map<string, string>()];
    for (const [key, note] of Object.entries({ ...saved, ...unsaved })) {
      if (typeof note === "string") viewed.set(key.slice(VIEWED.length), note);
      else if (note) drafts.set(key.slice(DRAFT.length), note);
    }
    const own = { ...ownMarks, ...unsaved };
    return {
      drafts,
      viewed,
      isOwnMark: (path, content) => own[VIEWED + path] === content,
      error,
      setDraft: (place, draft) =>
        set(
          DRAFT + place,
          draft && {
            gate: draft.gate,
            about: draft.about,
            quoted: draft.quoted,
            text: draft.text,
            from: draft.from,
          },
        ),
      setViewed: (path, content) => set(VIEWED + path, content),
    };
  }, [saved, ownMarks, unsaved, error, save]);
}

/** Sends one request at a time, so that edits arrive in order, and whatever is left when the tab closes. */
function saver(change: string, report: (error?: string) => void) {
  const path = `notes/${encodeURIComponent(change)}`;
  let waiting: NotesEdit = {};
  let isSending = false;
  const isWaiting = () => Object.keys(waiting).length > 0;
  addEventListener("pagehide", () => isWaiting() && post(path, waiting, { keepalive: true }));

  return async (edit: NotesEdit) => {
    Object.assign(waiting, edit);
    while (isWaiting() && !isSending) {
      const sent = waiting;
      [waiting, isSending] = [{}, true];
      try {
        await post(path, sent);
        report(undefined);
      } catch (error) {
        waiting = { ...sent, ...waiting };
        return report(errorMessage(error));
      } finally {
        isSending = false;
      }
    }
  };
}
