// Check boxes as people type them, which is more widely than Markdown knows them.

/** Blank, a tick or one symbol. Other letters and digits are labels, as in [P] and [1]. */
const INSIDE =
  "\\s{0,3}(?:[xXｘＸхХvVoO√]|[^\\s\\w\\\\\\[\\]］】\\u00c0-\\u1fff\\u3040-\\ud7ff]\\uFE0F?|\\\\?_)?\\s{0,3}";
const NOT_A_LINK = "(?!(?:\\(|: )(?:https?:|[./#]))";
const BOX = `\\\\?[[［【]${INSIDE}\\\\?[\\]］】]${NOT_A_LINK}|[☐☑☒]\\uFE0F?`;
const BULLETS = "[\\s>*+\\-\\d.)－＊＋０-９．）]*?";

/** After any indentation, quote marks and bullets: where an item's box stands. */
export const LEADING_BOX = new RegExp(`^(${BULLETS})(${BOX})`, "u");

const MAY_HOLD_BOX = /[[［【☐☑☒<]/;
let anyBox: RegExp | undefined;

/** Replaces every box that starts a line, heading, cell or element, or follows a bullet, whatever numbering or markup leads up to it. */
export function replaceBoxes(text: string, replace: (box: string) => string): string {
  // The expression takes a millisecond to compile.
  if (!MAY_HOLD_BOX.test(text)) return text;
  anyBox ??= new RegExp(
    `(^[^\\p{L}\`]*?(?:[a-z]{1,3}[.)] )?|[|>][ *_]{0,9}|\\s[-*－]\\s)(?:${BOX})|<input[^<>]{0,99}checkbox`,
    "giu",
  );
  return text.replace(anyBox, (found, before = "") => before + replace(found.slice(before.length)));
}

export const isTicked = (box: string) => /[xｘхv√✓✔✅☑☒]/iu.test(box);

/** Whether nobody would write this but to mean a box. A stray [?] is only text. */
export const isPlainBox = (box: string) => /[\sxｘ~✓✔☐☑☒]/i.test(box);

/** Sets the boxes on these lines, and keeps every other byte. */
export function withTicks(text: string, ticks: ReadonlyMap<number, boolean>): string {
  const tick = (line: string, ticked: boolean | undefined) =>
    ticked === undefined
      ? line
      : line.replace(
          LEADING_BOX,
          (found, lead) =>
            `${lead}[${ticked ? "x" : " "}]${/\S/.test(line[found.length] ?? "") ? " " : ""}`,
        );
  return text
    .split(/(?<=\n|\r(?!\n))/)
    .map((line, index) => tick(line, ticks.get(index + 1)))
    .join("");
}
