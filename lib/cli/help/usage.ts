// What to say about a wrong command line. Loaded only when there is one.
import { parseArgs } from "node:util";
import { errorCode, errorMessage, UsageError } from "../../errors.ts";
import { type Command, commonOptions } from "../command.ts";
import { didYouMean } from "./suggest.ts";

export const usageLine = (name: string, { args = "" }: Command) =>
  `git-skill ${name} ${args}`.trim();

export function unknownCommand(name: string, known: string[]): UsageError {
  const hint = didYouMean(name.replace(/^-+/, ""), [...known, "help"]);
  const order = name.startsWith("-") ? " Options go after the command." : "";
  return new UsageError(`Unknown command "${name}".${hint || order}\nSee git-skill help.`);
}

export function badArguments(
  name: string,
  command: Command,
  args: string[],
  cause: unknown,
): UsageError {
  const problem =
    errorCode(cause) === "ERR_PARSE_ARGS_UNKNOWN_OPTION"
      ? unknownOption(command, args, errorMessage(cause))
      : `${errorMessage(cause).split(/\.\s/)[0]}.`;
  return new UsageError(
    `${problem}\nUsage: ${usageLine(name, command)}\nSee git-skill help ${name}.`,
    { cause },
  );
}

function unknownOption(command: Command, args: string[], message: string): string {
  const { tokens } = parseArgs({ args, strict: false, tokens: true });
  const token = tokens.find((one) => one.kind === "option" && message.includes(`'${one.rawName}'`));
  const written = args[token?.index ?? 0]?.split("=")[0] ?? "";
  const known = Object.keys({ ...commonOptions, ...command.options });
  return `Unknown option "${written}".${didYouMean(written.replace(/^-+/, ""), known, "--")}`;
}
