const BRACKETS_AND_STOPS = /^[\s[(<*_【（]+|[\])>*_】）.。:!]{1,4}$/g;
const STAND_IN =
  /^(tb[acd]|fixme|x{3}|to be (decided|determined|confirmed)|placeholder|待定|待补充)$/i;
const ONLY_MARKS = /^[.…?？]+$/;

/** Whether a text is nothing but a stand-in. "Show TBD for a missing date" is not. */
export function isPlaceholder(text: unknown): text is string {
  if (typeof text !== "string") return false;
  const bare = text.trim().replace(BRACKETS_AND_STOPS, "");
  // In lower case, "todo" may well be the name of a thing.
  return bare === "TODO" || STAND_IN.test(bare) || ONLY_MARKS.test(text.trim());
}

/** Every text in a value, however deep it lies. */
export function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}
