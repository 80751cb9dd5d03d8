// Turns a command's declaration into a commander parser.
import * as commander from "commander";
import {
  type Action,
  type Argument,
  type Command,
  type Option,
  optionsOf,
  placeholderOf,
} from "./command.ts";

/** It prints nothing and never exits: a wrong command line is thrown as a CommanderError. */
export function parserFor(name: string, command: Command): commander.Command {
  const parser = new commander.Command(name)
    .summary(command.summary)
    .exitOverride()
    .configureOutput({ outputError() {} })
    .showSuggestionAfterError(false)
    .helpOption(false)
    .helpCommand(false);
  for (const [key, option] of Object.entries(optionsOf(command)))
    parser.addOption(commanderOption(key, option));

  if (!command.subcommands) return withArguments(parser, command);
  for (const [key, action] of Object.entries(command.subcommands))
    withArguments(parser.command(key).summary(action.summary), action);
  return parser;
}

function withArguments(parser: commander.Command, { args = [] }: Action): commander.Command {
  for (const argument of args) parser.addArgument(commanderArgument(argument));
  return parser;
}

function commanderArgument({ name, optional, multiple, choices }: Argument): commander.Argument {
  const word = multiple ? `${name}...` : name;
  const argument = new commander.Argument(optional ? `[${word}]` : `<${word}>`);
  return choices ? argument.choices(choices) : argument;
}

function commanderOption(name: string, declared: Option): commander.Option {
  const { short, choices, help } = declared;
  const spellings = short ? `-${short}, --${name}` : `--${name}`;
  const flags = placeholderOf(declared) ? `${spellings} <value>` : spellings;
  const option = new commander.Option(flags, help);
  return choices ? option.choices(choices) : option;
}
