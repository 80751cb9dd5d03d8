import type { Kind } from "./kind.ts";

export const text: Kind<boolean> = {
  syntax: "prose",
  repeatable: true,
  mayBeFolder: true,
  gaps: (saysAnything) => (saysAnything ? [] : ["is empty"]),
};
