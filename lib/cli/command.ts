// How a command is declared. The parser, the help, the reference and completion all read this.
import { UsageError } from "../errors.ts";
import type { Names } from "../ops/status/completions.ts";
import { isRefusal, type Refusal } from "../workflow/finding.ts";

/** What an argument, or the value of an option, can be. */
export interface Values {
  /** The only words that are accepted. */
  choices?: readonly string[];
  /** What Tab offers, though other words are accepted: fixed words, or the repository's names. */
  offers?: readonly string[] | keyof Names;
}

export interface Argument extends Values {
  name: string;
  optional?: boolean;
  /** Takes all the remaining words. */
  multiple?: boolean;
}

export interface Option extends Values {
  /** The placeholder shown in help. An option with neither this nor choices is a flag. */
  value?: string;
  short?: string;
  multiple?: boolean;
  /** The one subcommand that takes it. */
  only?: string;
  help: string;
}

export interface Invocation {
  cwd: string;
  /** The whole command line, from the command's name on. */
  argv: string[];
  /** The positional arguments, after any subcommand. */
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

/** A command without subcommands, or one subcommand. */
export interface Action {
  summary: string;
  args?: Argument[];
  /** Returns a number when it has done its own printing: that is the exit code. */
  run(invocation: Invocation): Promise<Outcome | Refusal | number>;
}

interface Page {
  summary: string;
  /** Paragraphs, with an empty line between them. */
  description?: string;
  /** Subcommands share them, so that they may stand before the subcommand's name too. */
  options?: Record<string, Option>;
  examples: string[];
  /** What to call the work, if the command can work for a while in silence. */
  progress?: string;
}

export interface PlainCommand extends Page, Action {
  /** Takes its arguments unparsed, for commands that pass them on or must not fail on bad usage. */
  raw?: boolean;
  subcommands?: undefined;
}

export interface ParentCommand extends Page {
  subcommands: Record<string, Action>;
  /** Runs when no subcommand is named. */
  byDefault?: Action;
  raw?: undefined;
}

export type Command = PlainCommand | ParentCommand;

export const commonOptions: Record<string, Option> = {
  json: { help: "Print one JSON document on stdout" },
  change: {
    value: "NAME",
    offers: "changes",
    help: "The change to act on, when more than one fits",
  },
  help: { short: "h", help: "Show this help" },
};

/** Every option that a command takes. */
export function optionsOf(command: Command): Record<string, Option> {
  return command.raw ? {} : { ...command.options, ...commonOptions };
}

export function placeholderOf({ value, choices }: Option): string | undefined {
  return value ?? choices?.join("|");
}

/** `given` has each option's values in order. A flag has none. */
export function invocationOf(
  argv: string[],
  args: string[],
  given = new Map<string, string[]>(),
): Invocation {
  const values = (name: string) => given.get(name) ?? [];
  const value = (name: string) => values(name).at(-1);
  const flag = (name: string) => given.has(name);
  const cwd = process.cwd();
  return { cwd, argv, args, json: flag("json"), change: value("change"), flag, value, values };
}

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
