import { useState } from "preact/hooks";

interface Props {
  label: string;
  action: string;
  onSend(text: string): void;
}

/** One line of text, and its button. */
export function LineForm({ label, action, onSend }: Props) {
  const [text, setText] = useState("");
  const send = (event: Event) => {
    event.preventDefault();
    onSend(text.trim());
  };
  return (
    <form class="line-form" onSubmit={send}>
      <input
        aria-label={label}
        placeholder={label}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
      />
      <button type="submit" disabled={!text.trim()}>
        {action}
      </button>
    </form>
  );
}
