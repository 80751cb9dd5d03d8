// How arguments and options are written in help, in errors and in the reference.
import {
  type Action,
  type Argument,
  type Command,
  type Option,
  placeholderOf,
} from "../command.ts";

export function argumentSyntax({ name, choices, optional, multiple }: Argument): string {
  const word = choices?.join("|") ?? name;
  const bracketed = optional ? `[${word}]` : `<${word}>`;
  return multiple ? `${bracketed}...` : bracketed;
}

/** Such as `add <name> <key>...`. */
export function actionSyntax(name: string, { args = [] }: Action): string {
  return [name, ...args.map(argumentSyntax)].join(" ");
}

export function commandSyntax(name: string, command: Command): string {
  if (!command.subcommands) return actionSyntax(name, command);
  return `${name} ${command.byDefault ? "[action]" : "<action>"} [args]...`;
}

/** Such as `-m, --message MSG`. */
export function optionSyntax(name: string, option: Option): string {
  const spellings = option.short ? `-${option.short}, --${name}` : `--${name}`;
  const placeholder = placeholderOf(option);
  if (!placeholder) return spellings;
  return `${spellings} ${placeholder}${option.multiple ? "..." : ""}`;
}

export function optionMeaning({ only, help }: Option): string {
  return only ? `${only}: ${help}` : help;
}
