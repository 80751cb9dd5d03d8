import { useLayoutEffect, useRef } from "preact/hooks";
import { Pill } from "../../../report/formats/html/blocks.tsx";
import type { Comment } from "../../../workflow/trace/comments.ts";
import type { Draft } from "../../protocol.ts";
import { labels } from "../labels.ts";
import { learn, useTopic } from "../live.ts";
import { useGate, useScreen } from "./context.ts";
import { useNotes } from "./notes.ts";
import { asItStands, type Place } from "./places.ts";

/** The draft that has just been asked for, and where the focus was. One that a reload brings back takes no focus. */
let asked: { key: string; opener: Element | null; isFocused?: boolean } | undefined;

/** `replaced` is a draft whose words move to the new place. */
export function useStartDraft(): (place: Place, replaced?: string) => void {
  const gate = useGate();
  const { drafts, setDraft } = useNotes();
  return ({ key, about, quoted, from }, replaced = key) => {
    if (!gate) return;
    asked = { key, opener: document.activeElement };
    const texts = [...new Set([replaced, key])].map((place) => drafts.get(place)?.text);
    if (replaced !== key) setDraft(replaced, null);
    setDraft(key, { gate, about, quoted, from, text: texts.filter(Boolean).join("\n") });
  };
}

export function CommentButton({ place }: { place: Place }) {
  const startDraft = useStartDraft();
  if (!useGate()) return null;
  return (
    <button
      type="button"
      class="quiet add-comment"
      aria-label={labels.commentOn(nameOf(place))}
      onClick={() => startDraft(place)}
    >
      {labels.comment}
    </button>
  );
}

const nameOf = ({ about }: { about: string }) => about.replace(/:$/, "");

const inPlace = new Set<string>();

/** Tells the list of stray drafts that this one stands at its place. Returns the way to take that back. */
function noteInPlace(key: string): () => void {
  learn("inPlace", new Set(inPlace.add(key)));
  return () => {
    inPlace.delete(key);
    learn("inPlace", new Set(inPlace));
  };
}

/** What was said here at the last look, and the draft. */
export function Thread({ place: { key, holds } }: { place: Pick<Place, "key" | "holds"> }) {
  const { comments } = useScreen();
  const draft = useNotes().drafts.get(key);
  const earlier = holds ? comments.filter(holds) : [];
  const takesComments = useGate() !== undefined;
  useLayoutEffect(() => (draft && takesComments ? noteInPlace(key) : undefined), [key, !draft]);
  if (!takesComments || (!draft && earlier.length === 0)) return null;
  return (
    <div class="thread">
      {earlier.map((comment) => (
        <Exchange key={comment.id} comment={comment} />
      ))}
      {draft && <DraftEditor place={key} draft={draft} />}
    </div>
  );
}

export function Exchange({ comment, withQuote }: { comment: Comment; withQuote?: boolean }) {
  const { id, gate, text, quote, reply } = comment;
  return (
    <div class="exchange">
      <p class="eyebrow">
        {labels.comment} {id} · {gate}
      </p>
      {withQuote && quote && <blockquote dir="auto">{quote}</blockquote>}
      <p dir="auto">{text}</p>
      <div class="reply">
        {reply ? <p class="eyebrow">{labels.reply}</p> : <Pill label={labels.noReply} tone="bad" />}
        <p dir="auto">{reply}</p>
      </div>
    </div>
  );
}

export function DraftEditor({ place, draft }: { place: string; draft: Draft }) {
  const { setDraft } = useNotes();
  const name = nameOf(asItStands(useScreen(), place, draft));
  // What was typed now could not be kept.
  const isOffline = useTopic("offline");
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (asked?.key !== place || asked.isFocused) return;
    asked.isFocused = true;
    field.current?.focus();
  });

  function leave(discard: boolean): void {
    if (discard) setDraft(place, null);
    if (asked?.key === place && asked.opener instanceof HTMLElement) asked.opener.focus();
  }
  return (
    <div class="draft">
      <div>
        <Pill label={labels.draft} tone="waiting" />
        <code>{name}</code>
      </div>
      <textarea
        ref={field}
        dir="auto"
        aria-label={labels.commentOn(name)}
        placeholder={labels.placeholder}
        value={draft.text}
        readOnly={isOffline}
        onInput={({ currentTarget }) => setDraft(place, { ...draft, text: currentTarget.value })}
        onKeyDown={({ key, isComposing }) =>
          key === "Escape" && !isComposing && leave(!draft.text.trim())
        }
      />
      <button type="button" class="quiet" onClick={() => leave(true)}>
        {labels.discard}
      </button>
    </div>
  );
}
