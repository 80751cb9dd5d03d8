import { UsageError } from "../errors.ts";
import { isRefusal, type Refusal } from "../workflow/finding.ts";

export interface Option {
  /** The placeholder shown in help. An option without one is a flag. */
  value?: string;
  short?: string;
  multiple?: boolean;
  help: string;
}

export interface Invocation {
  cwd: string;
  /** The whole command line, from the command's name on. */
  argv: string[];
  /** The positional arguments. */
  args: string[];
  json: boolean;
  /** The value of `--change`. */
  change: string | undefined;
  flag(name: string): boolean;
  value(name: string): string | undefined;
  values(name: string): string[];
}

export interface Outcome {
  /** The `--json` document, described by schemas/output/<command>.schema.json. */
  data: object;
  /** What a person reads. Text from users or agents must have been through `printable`. */
  text: string;
  exitCode?: number;
}

export interface Command {
  summary: string;
  /** The positional arguments as shown in help, such as `<name>` or `[gate[=choice]]...`. */
  args?: string;
  description?: string;
  options?: Record<string, Option>;
  examples: string[];
  /** Takes its arguments unparsed, for commands that pass them on or must not fail on bad usage. */
  raw?: boolean;
  /** Returns a number when it has done its own printing: that is the exit code. */
  run(invocation: Invocation): Promise<Outcome | Refusal | number>;
}

export const commonOptions: Record<string, Option> = {
  json: { help: "Print one JSON document on stdout" },
  change: { value: "NAME", help: "The change to act on, when more than one fits" },
  help: { short: "h", help: "Show this help" },
};

/** Passes a refusal on, and gives anything else its text. */
export function outcome<T extends object>(
  result: T | Refusal,
  text: (result: T) => string,
): Outcome | Refusal {
  return isRefusal(result) ? result : { data: result, text: text(result) };
}

export function requiredMessage({ value }: Invocation): string {
  const message = value("message")?.trim();
  if (!message) throw new UsageError('Say why, with -m "<why>".');
  return message;
}
