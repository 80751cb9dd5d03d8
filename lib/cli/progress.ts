import { onProgress, write } from "../report/text/print.ts";
import { printableLine } from "../report/text/printable.ts";
import { terminalAt } from "../report/text/terminal.ts";
import { wrap } from "../report/text/wrap.ts";

const TICK_MS = 500;
const ERASE_LINE = "\r\x1b[K";

/** On a terminal, keeps one line up to date with the time taken, until anything else is printed. */
export function showProgress(label: () => string): void {
  const { live, columns, paint } = terminalAt(2);
  if (!live) return;
  const started = performance.now();
  let drawn = false;
  const timer = setInterval(() => {
    const line = `${Math.round((performance.now() - started) / 1000)} s: ${printableLine(label())}`;
    write(2, ERASE_LINE + paint("dim", wrap(line, columns - 1)[0] ?? ""));
    drawn = true;
  }, TICK_MS).unref();
  onProgress(() => {
    clearInterval(timer);
    if (drawn) write(2, ERASE_LINE);
  });
}
