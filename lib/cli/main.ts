import { onSaved } from "../disk/saved.ts";
import { errorCode, errorMessage, Undecided, UsageError } from "../errors.ts";
import { packageVersion } from "../package.ts";
import {
  print,
  printAside,
  printError,
  printJson,
  printRefusal,
  stopProgress,
} from "../report/text/print.ts";
import { formatSaved } from "../report/text/restored.ts";
import { isRefusal, type Refusal } from "../workflow/finding.ts";
import { type Command, invocationOf, type Outcome, type PlainCommand } from "./command.ts";
import type { Parsed } from "./parse.ts";
import { commands, findCommand } from "./registry.ts";

const HELP = ["help", "--help", "-h"];
const VERSION = ["version", "--version", "-v"];

export async function main(argv: string[]): Promise<void> {
  onSaved((saved) => printAside(formatSaved(saved)));
  process.exitCode = await dispatch(argv).catch((error) =>
    reportFailure(error, argv.includes("--json")),
  );
}

async function dispatch([name = "help", ...words]: string[]): Promise<number> {
  // The completion scripts call this with the words typed so far.
  if (name === "--complete") return printCompletions(words);
  if (VERSION.includes(name)) return report(version(), words.includes("--json"));
  if (HELP.includes(name)) {
    const topic = words.find((word) => !word.startsWith("-") && word !== "help");
    return report(await help(topic), words.includes("--json"));
  }

  const command = await loadCommand(name);
  const { action, invocation } = await understand(name, command, words);
  if (!action) return report(await help(name), invocation.json);

  const { progress } = command;
  if (progress) (await import("./progress.ts")).showProgress(() => progress);
  const result = await action.run(invocation).finally(stopProgress);
  return typeof result === "number" ? result : report(result, invocation.json);
}

async function loadCommand(name: string): Promise<Command> {
  const command = await findCommand(name);
  if (command) return command;
  throw (await import("./help/usage.ts")).unknownCommand(name, Object.keys(commands));
}

async function understand(name: string, command: Command, words: string[]): Promise<Parsed> {
  if (command.raw) return unparsed(name, command, words);
  if (leavesNothingToParse(command, words)) {
    const given = new Map<string, string[]>(words.map((word) => [word.slice("--".length), []]));
    return { action: command, invocation: invocationOf([name, ...words], [], given) };
  }
  return (await import("./parse.ts")).parse(name, command, words);
}

/** `next --json`, `status` and `approve --yes` run all day, so these are spared the parser. */
function leavesNothingToParse(command: Command, words: string[]): command is PlainCommand {
  if (command.subcommands || !words.every((word) => isPlainFlag(command, word))) return false;
  return (command.args ?? []).every(({ optional }) => optional);
}

function isPlainFlag(command: Command, word: string): boolean {
  return word === "--json" || (word === "--yes" && command.options?.yes !== undefined);
}

function unparsed(name: string, command: PlainCommand, words: string[]): Parsed {
  const invocation = invocationOf([name, ...words], words);
  if (words[0] !== "--help" && words[0] !== "-h") return { action: command, invocation };
  return { invocation: { ...invocation, json: words.includes("--json") } };
}

async function printCompletions(words: string[]): Promise<number> {
  const { complete } = await import("./help/complete.ts");
  const candidates = await complete(process.cwd(), words);
  print(candidates.join("\n"));
  return 0;
}

function version(): Outcome {
  const version = packageVersion();
  return { data: { version }, text: version };
}

async function help(topic: string | undefined): Promise<Outcome> {
  const { commandHelp, overview } = await import("./help/help.ts");
  return topic ? commandHelp(topic, await loadCommand(topic)) : overview();
}

/** Prints the result, and returns the exit code. */
function report(result: Outcome | Refusal, json: boolean): number {
  if (isRefusal(result)) {
    if (json) printJson({ ok: false, ...result });
    else printRefusal(result);
    return 1;
  }
  const { data, text, exitCode = 0 } = result;
  if (json) printJson({ ok: exitCode === 0, ...data });
  else if (exitCode === 0) print(text);
  else printAside(text);
  return exitCode;
}

function reportFailure(error: unknown, json: boolean): number {
  const message = describeFailure(error);
  if (json) printJson({ ok: false, error: message });
  else printError(message);
  return error instanceof UsageError ? 2 : 3;
}

function describeFailure(error: unknown): string {
  const fromSystem = errorCode(error) !== undefined;
  if (error instanceof UsageError || error instanceof Undecided || fromSystem)
    return errorMessage(error);
  return `Internal error: ${error instanceof Error ? error.stack : error}`;
}
