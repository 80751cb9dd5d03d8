// What to say about a wrong command line. Loaded only when there is one.
import type { CommanderError } from "commander";
import { UsageError } from "../../errors.ts";
import { spelled } from "../../runnable.ts";
import { type Argument, type Option, optionsOf, placeholderOf } from "../command.ts";
import type { Reading } from "../parse.ts";
import { didYouMean } from "./suggest.ts";
import { actionSyntax, argumentSyntax, commandSyntax } from "./syntax.ts";

export function unknownCommand(name: string, known: string[]): UsageError {
  const hint = didYouMean(name.replace(/^-+/, ""), [...known, "help"]);
  const order = name.startsWith("-") ? " Options go after the command." : "";
  return new UsageError(`Unknown command "${name}".${hint || order}\nSee ${spelled("help")}.`);
}

export function valueMissing(reading: Reading, option: string): UsageError {
  const joined = `--${option}=-text`;
  return badUsage(
    reading,
    `--${option} needs a value. Write one that starts with a dash as ${joined}.`,
  );
}

export function misplacedOption(reading: Reading, option: string, { only }: Option): UsageError {
  return badUsage(reading, `Only ${reading.name} ${only} takes --${option}.`);
}

export function subcommandMissing(reading: Reading): UsageError {
  return badUsage(reading, `Missing <action>. ${expected(subcommandNames(reading))}.`);
}

export function notParsed(reading: Reading, error: CommanderError): UsageError {
  return badUsage(reading, explain(reading, error.code) ?? error.message);
}

function badUsage(reading: Reading, mistake: string): UsageError {
  const usage = `Usage: ${spelled()} ${syntaxOf(reading)}`;
  return new UsageError(`${mistake}\n${usage}\nSee ${spelled("help", reading.name)}.`);
}

function syntaxOf({ name, command, subcommand = "" }: Reading): string {
  const action = command.subcommands?.[subcommand];
  return action ? actionSyntax(`${name} ${subcommand}`, action) : commandSyntax(name, command);
}

function explain(reading: Reading, code: string): string | undefined {
  switch (code) {
    case "commander.unknownOption":
      return unknownOption(reading);
    case "commander.optionMissingArgument":
      return `Option "${reading.words.at(-1)}": argument missing.`;
    case "commander.missingArgument":
      return missingArgument(reading);
    case "commander.excessArguments":
      return excessArgument(reading);
    case "commander.invalidArgument":
      return wrongChoice(reading);
    default:
      return undefined;
  }
}

function unknownOption({ command, words, parser }: Reading): string {
  const unknown = parser.args.find((word) => /^-./s.test(word)) ?? "";
  // Of "-yes", commander understands "-y" and is left with "-es".
  const whole = words.includes(unknown)
    ? unknown
    : words.find((word) => /^-[^-]/.test(word) && word.endsWith(unknown.slice(1)));
  const [written = ""] = (whole ?? unknown).split("=");
  const name = written.replace(/^-+/, "");

  const options = optionsOf(command);
  const known = Object.hasOwn(options, name) ? options[name] : undefined;
  if (known && !placeholderOf(known) && written === `--${name}`)
    return `${written} takes no value.`;
  return `Unknown option "${written}".${didYouMean(name, Object.keys(options), "--")}`;
}

function missingArgument(reading: Reading): string | undefined {
  const missing = declaredArguments(reading)[reading.parser.args.length];
  return missing && `Missing ${argumentSyntax({ ...missing, multiple: false })}.`;
}

function excessArgument(reading: Reading): string {
  const extra = reading.parser.args[declaredArguments(reading).length] ?? "";
  if (!reading.command.subcommands || reading.subcommand) return `Unexpected argument "${extra}".`;
  const names = subcommandNames(reading);
  return `Unknown action "${extra}". ${expected(names)}.${didYouMean(extra, names)}`;
}

function wrongChoice(reading: Reading): string | undefined {
  const { command, given, parser } = reading;
  const ofOptions = Object.entries(optionsOf(command)).map(([key, { choices }]) => ({
    choices,
    word: given.get(key)?.at(-1),
  }));
  const ofArguments = declaredArguments(reading).map(({ choices }, at) => ({
    choices,
    word: parser.args[at],
  }));
  for (const { choices, word } of [...ofOptions, ...ofArguments]) {
    if (choices && word !== undefined && !choices.includes(word))
      return `${expected(choices)}, found "${word}".${didYouMean(word, choices)}`;
  }
  return undefined;
}

function declaredArguments({ command, subcommand = "" }: Reading): Argument[] {
  const action = command.subcommands ? command.subcommands[subcommand] : command;
  return action?.args ?? [];
}

const subcommandNames = ({ command }: Reading) => Object.keys(command.subcommands ?? {});

function expected(words: readonly string[]): string {
  return `Expected ${words.slice(0, -1).join(", ")} or ${words.at(-1)}`;
}
