// What the bundle exports.
import { onSaved } from "./disk/saved.ts";
import { printAside } from "./report/text/print.ts";
import { formatSaved } from "./report/text/restored.ts";

onSaved((saved) => printAside(formatSaved(saved)));

export { main } from "./cli/main.ts";
export * as library from "./library.ts";
