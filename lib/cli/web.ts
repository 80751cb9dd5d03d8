import { createRequire } from "node:module";
import { launcherPath } from "../package.ts";

/** lib/web is in a bundle of its own, so that hooks and everyday commands never pay for it. */
export function web(): typeof import("../web/entry.ts") {
  return createRequire(launcherPath)("./load.js").loadWithWeb().web;
}
