// Controls, direction overrides, zero-width characters, line separators and tag characters.
// The joiners U+200C and U+200D stay: emoji and several scripts need them.
const HIDDEN =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
  /[\x00-\x08\x0b-\x1f\x7f-\x9f\u00ad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ufff9-\ufffb\u{e0000}-\u{e007f}]/gu;

/** Makes text from a user or an agent safe for a terminal: whatever could hide or move text is spelled out. */
export function printable(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(HIDDEN, (character) => `<U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`);
}

/** The same, for text that must not start a line of its own. */
export function printableLine(text: string): string {
  return printable(text).replace(/[\n\t]+/g, " ");
}
