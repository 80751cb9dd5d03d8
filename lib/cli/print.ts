import { writeSync } from "node:fs";
import { errorCode } from "../errors.ts";
import type { Finding, NextStep, Refusal } from "../workflow/finding.ts";
import { printable, printableLine } from "./printable.ts";
import { runnable } from "./runnable.ts";

const MOST_FINDINGS_PER_REPAIR = 20;

/** Writes directly: setting up process.stdout costs more than the rest of a short answer. */
function write(fd: 1 | 2, text: string): void {
  const bytes = Buffer.from(text);
  for (let done = 0; done < bytes.length; ) {
    try {
      done += writeSync(fd, bytes, done);
    } catch (error) {
      if (errorCode(error) === "EPIPE") return;
      if (errorCode(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

export function print(text: string): void {
  if (text) write(1, `${text}\n`);
}

/** Progress and questions go to stderr, so that stdout stays one document. */
export function printAside(text: string, ending = "\n"): void {
  write(2, text + ending);
}

export function printError(message: string): void {
  printAside(printable(message));
}

export function printJson(document: object): void {
  const withRunnable = (key: string, value: unknown) =>
    key === "command" && typeof value === "string" ? runnable(value) : value;
  print(JSON.stringify(document, withRunnable, 2));
}

export function printRefusal(refusal: Refusal): void {
  printAside(formatRefusal(refusal));
}

export function formatRefusal({ refused, findings, note }: Refusal): string {
  return [`Refused: ${printableLine(refused)}.`, formatFindings(findings), note && printable(note)]
    .filter(Boolean)
    .join("\n\n");
}

/** Findings with the same repair share one "Next" line. */
export function formatFindings(findings: readonly Finding[]): string {
  const groups = new Map<string, string[]>();
  for (const { message, rule, commit, next } of findings) {
    const step = formatNextStep(next);
    const lines = groups.get(step) ?? [];
    lines.push(`  ${commit ? `${commit.slice(0, 8)}: ` : ""}${printableLine(message)} [${rule}]`);
    groups.set(step, lines);
  }
  return [...groups]
    .map(([step, lines]) => {
      const rest = lines.length - MOST_FINDINGS_PER_REPAIR;
      const shown = rest > 0 ? [...lines.slice(0, -rest), `  and ${rest} more like these`] : lines;
      return [...shown, `  ${step}`].join("\n");
    })
    .join("\n\n");
}

export function formatNextStep({ actor, repair, command }: NextStep): string {
  const words = [repair, command && runnable(command)].filter(Boolean).join(": ");
  return `Next (${actor}): ${printableLine(words)}`;
}
