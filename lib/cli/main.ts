import { parseArgs } from "node:util";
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
import { isRefusal } from "../workflow/finding.ts";
import { type Command, commonOptions, type Invocation } from "./command.ts";
import { commands } from "./registry.ts";

/** The commands that can work for a while in silence, and what to call that work. */
const LONG_WORK: Record<string, string> = {
  verify: "verifying",
  review: "reading the history",
  log: "reading the history",
  vouch: "finding what no approval covers",
};

export async function main(argv: string[]): Promise<void> {
  process.exitCode = await dispatch(argv).catch((error) =>
    reportFailure(error, argv.includes("--json")),
  );
}

async function dispatch([name, ...argv]: string[]): Promise<number> {
  if (name === "--version" || name === "-v" || name === "version") return printed(packageVersion());
  // The completion scripts call this with the words typed so far.
  if (name === "--complete")
    return printed(
      (await (await import("./help/complete.ts")).complete(process.cwd(), argv)).join("\n"),
    );
  if (name === undefined || ["help", "--help", "-h"].includes(name)) {
    const help = await import("./help/help.ts");
    const topic = argv.find((word) => !word.startsWith("-") && word !== "help");
    return printed(
      topic ? help.commandHelp(topic, await loadCommand(topic)) : await help.overview(),
    );
  }

  const command = await loadCommand(name);
  const invocation = await parseInvocation(name, command, argv);
  if (invocation.flag("help"))
    return printed((await import("./help/help.ts")).commandHelp(name, command));

  const work = LONG_WORK[name];
  if (work) (await import("./progress.ts")).showProgress(() => work);
  const outcome = await command.run(invocation).finally(stopProgress);
  if (typeof outcome === "number") return outcome;
  if (isRefusal(outcome)) {
    if (invocation.json) printJson({ ok: false, ...outcome });
    else printRefusal(outcome);
    return 1;
  }
  if (invocation.json) printJson({ ok: !outcome.exitCode, ...outcome.data });
  else (outcome.exitCode ? printAside : print)(outcome.text);
  return outcome.exitCode ?? 0;
}

function printed(text: string): number {
  print(text);
  return 0;
}

async function loadCommand(name: string): Promise<Command> {
  const load = Object.hasOwn(commands, name) ? commands[name] : undefined;
  if (load) return (await load()).command;
  throw (await import("./help/usage.ts")).unknownCommand(name, Object.keys(commands));
}

async function parseInvocation(
  name: string,
  command: Command,
  argv: string[],
): Promise<Invocation> {
  const { values, positionals } = command.raw
    ? { values: { help: argv[0] === "--help" || argv[0] === "-h" }, positionals: argv }
    : await parseOptions(name, command, argv);
  const given: Record<string, unknown> = values;
  const value = (option: string) => given[option] as string | undefined;
  return {
    cwd: process.cwd(),
    argv: [name, ...argv],
    args: positionals,
    json: given.json === true,
    change: value("change"),
    flag: (option) => given[option] === true,
    value,
    values: (option) => (given[option] as string[] | undefined) ?? [],
  };
}

async function parseOptions(name: string, command: Command, args: string[]) {
  const options = Object.fromEntries(
    Object.entries({ ...commonOptions, ...command.options }).map(
      ([option, { value, short, multiple = false }]) => [
        option,
        {
          type: value ? ("string" as const) : ("boolean" as const),
          multiple,
          ...(short && { short }),
        },
      ],
    ),
  );
  try {
    const parsed = parseArgs({ args, options, allowPositionals: true });
    const expected = command.args?.split(" ") ?? [];
    const extra = command.args?.includes("...") ? undefined : parsed.positionals[expected.length];
    if (extra !== undefined) throw new Error(`Unexpected argument "${extra}"`);
    const missing = expected[parsed.positionals.length];
    if (missing?.startsWith("<") && !parsed.values.help) throw new Error(`Missing ${missing}`);
    return parsed;
  } catch (cause) {
    throw (await import("./help/usage.ts")).badArguments(name, command, args, cause);
  }
}

function reportFailure(error: unknown, json: boolean): number {
  const expected =
    error instanceof UsageError || error instanceof Undecided || errorCode(error) !== undefined;
  const message = expected
    ? errorMessage(error)
    : `Internal error: ${error instanceof Error ? error.stack : error}`;
  if (json) printJson({ ok: false, error: message });
  else printError(message);
  return error instanceof UsageError ? 2 : 3;
}
