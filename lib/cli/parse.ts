// Reads a command line. Hooks and bare commands load neither this nor commander.
import { CommanderError, type Command as Parser } from "commander";
import {
  type Action,
  type Command,
  type Invocation,
  invocationOf,
  type Option,
  optionsOf,
} from "./command.ts";
import { parserFor } from "./parser.ts";

/** What has been understood of a command line so far. */
export interface Reading {
  name: string;
  command: Command;
  /** The words after the command's name. */
  words: string[];
  /** The parser of the subcommand if one is named, or else of the command. */
  parser: Parser;
  subcommand?: string;
  /** The values of each option that is given. */
  given: Map<string, string[]>;
}

export interface Parsed {
  /** Absent when the command line asks for help. */
  action?: Action;
  invocation: Invocation;
}

const usage = () => import("./help/usage.ts");

export async function parse(name: string, command: Command, words: string[]): Promise<Parsed> {
  const { reading, error } = read(name, command, words);
  const { parser, given, subcommand } = reading;
  const options = Object.entries(optionsOf(command));

  const starved = options.find(([key, option]) => tookAnOption(reading, key, option));
  if (starved) throw (await usage()).valueMissing(reading, starved[0]);

  const invocation = invocationOf([name, ...words], parser.args, given);
  if (asksForHelp(reading, error)) return { invocation };
  if (error) throw (await usage()).notParsed(reading, error);

  const misplaced = options.find(
    ([key, { only }]) => only && only !== subcommand && given.has(key),
  );
  if (misplaced) throw (await usage()).misplacedOption(reading, ...misplaced);

  const action = actionOf(reading);
  if (!action) throw (await usage()).subcommandMissing(reading);
  return { action, invocation };
}

function read(name: string, command: Command, words: string[]) {
  const parser = parserFor(name, command);
  const reading: Reading = { name, command, words, parser, given: new Map() };
  for (const key of Object.keys(optionsOf(command))) {
    // Listening first, we also hear a value that commander goes on to refuse.
    (parser as Parser & NodeJS.EventEmitter).prependListener(`option:${key}`, (...value) => {
      reading.given.set(key, [...(reading.given.get(key) ?? []), ...value]);
    });
  }
  parser.hook("preSubcommand", (_, named) => {
    reading.parser = named;
    reading.subcommand = named.name();
  });
  // Without an action of its own, a parent would print its help when no subcommand is named.
  parser.action(() => {});

  try {
    parser.parse(words, { from: "user" });
    return { reading };
  } catch (error) {
    if (error instanceof CommanderError) return { reading, error };
    throw error;
  }
}

function asksForHelp({ given, words }: Reading, error: CommanderError | undefined): boolean {
  // commander reads no further than a wrong choice.
  const stoppedEarly = error?.code === "commander.invalidArgument";
  return given.has("help") || (stoppedEarly && (words.includes("--help") || words.includes("-h")));
}

function actionOf({ command, subcommand }: Reading): Action | undefined {
  if (!command.subcommands) return command;
  return subcommand ? command.subcommands[subcommand] : command.byDefault;
}

/**
 * commander takes any next word as a value, so `vouch -m --help` would sign with that message.
 * A value that starts with a dash has to be joined to its option.
 */
function tookAnOption({ words, given }: Reading, key: string, { short }: Option): boolean {
  const dashed = given.get(key)?.filter((value) => /^-./s.test(value)) ?? [];
  if (dashed.length === 0) return false;
  // It may end a group of short options, as in -ym.
  const endsInOption = (word: string) =>
    /^-[\w-]+$/.test(word) && (word.endsWith(`-${key}`) || word.at(-1) === short);
  return words.some((word, at) => endsInOption(word) && dashed.includes(words[at + 1] ?? ""));
}
