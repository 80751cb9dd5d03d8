const PLAIN = /^[ -~\n\t]*$/;

let hidden: RegExp | undefined;

/** Built on first need: Unicode classes are slow to compile, and most text is plain. */
function hiddenCharacters(): RegExp {
  const joiner = String.raw`[\u200c\u200d]`;
  const selector = String.raw`[\ufe0e\ufe0f]`;
  const script = String.raw`[^\0-\x7f\u200c\u200d]`;
  const kinds = [
    // Controls, line separators, direction overrides and whatever else is drawn as nothing.
    String.raw`(?![\n\t]|${joiner}|${selector})[\p{Cc}\p{DI}\u2028\u2029\u2800\ufff9-\ufffb]`,
    // Emoji and several scripts need these, but only singly and next to their own characters.
    `(?<!${script})${joiner}`,
    String.raw`(?<!\p{Emoji})${selector}`,
    // A tall pile of accents paints over the lines around it.
    String.raw`\p{M}(?<=\p{M}{5})`,
  ];
  hidden ??= new RegExp(kinds.join("|"), "gu");
  return hidden;
}

/** Makes text from a user or an agent safe for a terminal: whatever could hide or move text is spelled out. */
export function printable(text: string): string {
  if (PLAIN.test(text)) return text;
  return text
    .replaceAll("\r\n", "\n")
    .replace(
      hiddenCharacters(),
      (one) => `<U+${one.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`,
    );
}

/** The same, for text that must not start a line of its own. */
export function printableLine(text: string): string {
  return printable(text).replace(/[\n\t]+/g, " ");
}
