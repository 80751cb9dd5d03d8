import type { Screenshot } from "../artifacts.ts";
import type { Kind } from "./kind.ts";

/** In pixels. A whole-page picture of a page that overflows a phone is too wide to count as a phone's. */
const SCREENS = [
  { name: "phone", least: 320, most: 480 },
  { name: "tablet", least: 600, most: 1100 },
  { name: "desktop", least: 1200, most: 2560 },
];

export function screenOf({ width }: Screenshot): string | undefined {
  return SCREENS.find(({ least, most }) => width >= least && width <= most)?.name;
}

/** A folder of PNG files that show the result on each kind of screen. */
export const screenshots: Kind<Screenshot[]> = {
  syntax: "image",
  joined: (parts) => parts.flat(),
  gaps: (pictures) =>
    SCREENS.filter(({ name }) => !pictures.some((picture) => screenOf(picture) === name)).map(
      ({ name, least, most }) => `has no picture at a ${name}'s width, ${least} to ${most} pixels`,
    ),
};
