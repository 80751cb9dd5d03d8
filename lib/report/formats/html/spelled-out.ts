import { printable } from "../../text/printable.ts";

/** All that a component is given passes through here, so no text in it can hide or move another. */
export function spelledOutJson(value: unknown): string {
  return JSON.stringify(value, (key, inner) => {
    if (typeof inner !== "string") return inner;
    // In code, how a line ends is content.
    return printable(key === "patch" ? inner.replace(/\r(?=\n|$)/g, "^M") : inner);
  });
}
