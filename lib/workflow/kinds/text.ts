import type { Kind } from "./kind.ts";

export const text: Kind<boolean> = {
  syntax: "prose",
  repeatable: true,
  joined: (parts) => parts.every(Boolean),
  gaps: (saysAnything) => (saysAnything ? [] : ["is empty"]),
};
