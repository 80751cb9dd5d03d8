// What Tab offers, from the commands' declarations.
import { readNames } from "../../ops/status/completions.ts";
import {
  type Action,
  type Command,
  type Option,
  optionsOf,
  placeholderOf,
  type Values,
} from "../command.ts";
import { commands, findCommand } from "../registry.ts";

/** Names come from files that an agent writes, and a shell inserts them unquoted. */
const SAFE_WORD = /^[\p{L}\p{M}\p{N}_.=/:@+-]+$/u;

interface Line {
  cwd: string;
  /** The finished words after the command's name. */
  before: string[];
  /** The word under the cursor. */
  typed: string;
}

/** What the last of these words could become. */
export async function complete(cwd: string, words: string[]): Promise<string[]> {
  const [name, ...before] = words.slice(0, -1);
  const typed = words.at(-1) ?? "";
  const all = await candidates(name, { cwd, before, typed });
  return [...new Set(all)].filter((word) => word.startsWith(typed) && SAFE_WORD.test(word));
}

async function candidates(name: string | undefined, line: Line): Promise<readonly string[]> {
  const names = Object.keys(commands);
  if (name === undefined)
    return line.typed.startsWith("-") ? ["--help", "--version"] : [...names, "help"];
  if (name === "help") return line.before.length === 0 ? names : [];
  const command = await findCommand(name);
  return command ? afterCommand(command, line) : [];
}

async function afterCommand(command: Command, line: Line): Promise<readonly string[]> {
  const { before, typed } = line;
  const open = optionTakingValue(command, before.at(-1));
  if (open) return valuesFor(open, line);

  const [spelling] = typed.split("=");
  const joined = /^--.*=/.test(typed) && optionTakingValue(command, spelling);
  if (joined) return (await valuesFor(joined, line)).map((value) => `${spelling}=${value}`);

  const positional = before.filter(
    (word, at) => !word.startsWith("-") && !optionTakingValue(command, before[at - 1]),
  );
  if (typed.startsWith("-")) return optionNames(command, positional[0]);
  if (!command.subcommands) return nextArgument(command, positional, line);

  const [subcommand, ...given] = positional;
  if (subcommand === undefined) return Object.keys(command.subcommands);
  const action = command.subcommands[subcommand];
  return action ? nextArgument(action, given, line) : [];
}

function optionTakingValue(command: Command, word: string | undefined): Option | undefined {
  for (const [name, option] of Object.entries(optionsOf(command))) {
    const named = word === `--${name}` || (option.short && word === `-${option.short}`);
    if (named && placeholderOf(option)) return option;
  }
  return undefined;
}

function optionNames(command: Command, subcommand: string | undefined): string[] {
  return Object.entries(optionsOf(command))
    .filter(([, { only }]) => !only || only === subcommand)
    .map(([name]) => `--${name}`);
}

async function nextArgument({ args = [] }: Action, given: string[], line: Line) {
  const argument = args[given.length] ?? args.find(({ multiple }) => multiple);
  const values = argument ? await valuesFor(argument, line) : [];
  return values.filter((word) => !given.includes(word));
}

async function valuesFor({ choices, offers = [] }: Values, line: Line): Promise<readonly string[]> {
  if (choices) return choices;
  if (typeof offers !== "string") return offers;
  const { cwd, before, typed } = line;
  const change = before.find((_, at) => before[at - 1] === "--change");
  const kind = offers === "gates" && typed.includes("=") ? "choices" : offers;
  try {
    return (await readNames(cwd, change))[kind];
  } catch {
    // Outside a repository there are no names, and the rest still completes.
    return [];
  }
}
