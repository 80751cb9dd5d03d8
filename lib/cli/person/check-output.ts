import { stripVTControlCharacters } from "node:util";
import type { CheckListener } from "../../evidence/run-check.ts";
import { printAside } from "../../report/text/print.ts";
import { heading, plainLines, quote, quoter } from "../../report/text/quote.ts";
import { terminalAt } from "../../report/text/terminal.ts";
import { type CheckDetails, describeCheck } from "../../workflow/artifacts.ts";
import type { Run } from "../../workflow/evidence.ts";
import { showProgress } from "../progress.ts";

/** A line that never ends is shown in pieces of this length. */
const LONGEST_LINE = 1 << 16;

const withoutRedraws = (text: string) =>
  stripVTControlCharacters(text).replace(/\r(?!\n|$)/g, "\n");

function announce(check: CheckDetails): void {
  printAside(heading(`$ ${describeCheck(check)}`, "bold", terminalAt(2)).join("\n"));
}

function conclude({ exit_code, timed_out, duration_ms }: Run): void {
  const failure = timed_out ? "ran out of time" : `failed with exit code ${exit_code}`;
  const outcome = exit_code === 0 && !timed_out ? "passed" : failure;
  printAside(
    terminalAt(2).paint(
      exit_code ? "red" : "green",
      `-> ${outcome} (${(duration_ms / 1000).toFixed(1)} s)`,
    ),
  );
}

function streamed(): CheckListener {
  let lines: ReturnType<typeof quoter>;
  let unfinished = "";
  const rows: string[] = [];
  const flush = () => rows.length > 0 && printAside(rows.splice(0).join("\n"));
  const add = (line: string) => {
    for (const text of withoutRedraws(line.replace(/\r$/, "")).split("\n")) lines.add({ text });
  };
  return {
    started(check) {
      announce(check);
      lines = quoter(terminalAt(2), (row) => rows.push(row));
      showProgress(() => "running");
    },
    output(text) {
      const complete = (unfinished + text).split("\n");
      unfinished = (complete.at(-1)?.length ?? 0) < LONGEST_LINE ? (complete.pop() ?? "") : "";
      for (const line of complete) add(line);
      flush();
    },
    finished(run) {
      if (unfinished) add(unfinished);
      unfinished = "";
      lines.end();
      flush();
      conclude(run);
    },
  };
}

/** Streams checks' output to stderr. It is an agent's text, so it is quoted and gets no control of the terminal. */
export const checkOutput = streamed();

/** For a person about to decide: one line of progress, and the end of the output only if the check fails. */
export function checkProgress(): CheckListener {
  let latest = "";
  return {
    started(check) {
      announce(check);
      latest = "running";
      showProgress(() => latest);
    },
    output(text) {
      latest = withoutRedraws(text.slice(-500)).trim().split("\n").at(-1) || latest;
    },
    finished(run) {
      if (run.exit_code !== 0 && run.output_tail)
        printAside(quote(plainLines(withoutRedraws(run.output_tail)), terminalAt(2)).join("\n"));
      conclude(run);
    },
  };
}
