import { useState } from "preact/hooks";
import { keep, kept } from "../storage.ts";

interface Props {
  /** What it is about. Under this, the tab keeps the text through a reload. */
  subject: string;
  label: string;
  action: string;
  onSend(text: string): void;
}

/** One line of text, and its button. */
export function LineForm({ subject, label, action, onSend }: Props) {
  const name = `typed ${subject}`;
  const [text, setText] = useState(() => kept("sessionStorage", name) ?? "");
  const type = (typed: string) => {
    setText(typed);
    keep("sessionStorage", name, typed);
  };
  const send = (event: Event) => {
    event.preventDefault();
    keep("sessionStorage", name, undefined);
    onSend(text.trim());
  };
  return (
    <form class="line-form" onSubmit={send}>
      <input
        aria-label={label}
        placeholder={label}
        value={text}
        onInput={({ currentTarget }) => type(currentTarget.value)}
      />
      <button type="submit" disabled={!text.trim()}>
        {action}
      </button>
    </form>
  );
}
