import type { CheckListener } from "../evidence/run-check.ts";
import { describeCheck } from "../workflow/artifacts.ts";
import { printAside } from "./print.ts";
import { printable, printableLine } from "./printable.ts";

// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes are dropped rather than spelled out
const COLOUR = /\x1b\[[0-9;]*m/g;

/** Streams checks' output to stderr. It is an agent's text, so it gets no control of the terminal. */
export const checkOutput: CheckListener = {
  started: (check) => printAside(`$ ${printableLine(describeCheck(check))}`),
  output: (text) => printAside(printable(text.replace(COLOUR, "").replace(/\r(?!\n)/g, "\n")), ""),
  finished({ exit_code, timed_out, duration_ms, output_tail }) {
    const outcome = timed_out ? "ran out of time" : exit_code === 0 ? "passed" : `failed with exit code ${exit_code}`;
    printAside(`${/[^\n]$/.test(output_tail) ? "\n" : ""}-> ${outcome} (${(duration_ms / 1000).toFixed(1)} s)`);
  },
};
