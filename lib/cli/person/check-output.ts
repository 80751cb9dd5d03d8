import { stripVTControlCharacters } from "node:util";
import { excerptOf } from "../../evidence/excerpt.ts";
import type { CheckListener, Purpose, Result } from "../../evidence/run-check.ts";
import { printAside } from "../../report/text/print.ts";
import { printableLine } from "../../report/text/printable.ts";
import { heading, quote } from "../../report/text/quote.ts";
import { terminalAt } from "../../report/text/terminal.ts";
import { type CheckDetails, describeCheck } from "../../workflow/artifacts.ts";
import type { Run } from "../../workflow/evidence.ts";
import { showProgress } from "../progress.ts";

/** All that one command quotes from failing checks. Each failure gets three quarters of what is left. */
const QUOTED_BYTES = { onTerminal: 4400, forAgent: 1600 };
/** Off a terminal, where an agent pays for each. */
const MOST_PASSES = 3;
const LONGEST_COMMAND = 200;

const LABELS: Record<Purpose, string> = {
  setup: " (setup)",
  "old tests": " (with the old tests)",
  "old code": " (on the old code)",
};

function label(check: CheckDetails, purpose?: Purpose): string {
  return describeCheck(check).slice(0, LONGEST_COMMAND) + (purpose ? LABELS[purpose] : "");
}

function verdict({ exit_code, timed_out, duration_ms, reused }: Run): string {
  if (reused) return "passed on this code already";
  const failure = timed_out ? "ran out of time" : `failed with exit code ${exit_code}`;
  return `${exit_code === 0 ? "passed" : failure} (${(duration_ms / 1000).toFixed(1)} s)`;
}

/**
 * A line for each check, and for a failure the lines that name it. A terminal also gets progress.
 * Output is an agent's text, so it is quoted and gets no control of the terminal.
 */
export function checkOutput(): CheckListener {
  let latest = "";
  let room = terminalAt(2).live ? QUOTED_BYTES.onTerminal : QUOTED_BYTES.forAgent;
  let passes = 0;

  function explain({ output, log }: Result): void {
    if (!output.trim()) return;
    const lines = excerptOf(output, (room * 3) / 4).map((text) => ({ text }));
    const rows: string[] = [];
    // Escapes and wrapping can make a row longer than its line.
    for (const row of quote(lines, terminalAt(2))) {
      room -= Buffer.byteLength(row) + 1;
      if (room > 0) rows.push(row);
    }
    if (log) rows.push(`The whole output: ${printableLine(log)}`);
    if (rows.length > 0) printAside(rows.join("\n"));
  }

  return {
    started(check, purpose) {
      latest = "";
      showProgress(() => latest || label(check, purpose));
    },
    output(text) {
      const lastLine =
        text
          .slice(-500)
          .trim()
          .split(/[\r\n]/)
          .at(-1) ?? "";
      latest = stripVTControlCharacters(lastLine) || latest;
    },
    finished(result, purpose) {
      const { run } = result;
      const terminal = terminalAt(2);
      const isTrial = purpose !== undefined && purpose !== "setup";
      const failed = run.exit_code !== 0 && !isTrial;
      if (!failed && !terminal.live && (isTrial || ++passes > MOST_PASSES)) {
        if (!isTrial && passes === MOST_PASSES + 1) printAside("Further passes are not listed.");
        return;
      }
      const line = `$ ${label(run, purpose)} -> ${verdict(run)}`;
      const colour = failed ? "red" : "green";
      printAside(heading(line, isTrial ? "dim" : colour, terminal).join("\n"));
      if (failed) explain(result);
    },
  };
}
