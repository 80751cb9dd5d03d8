// Help in the terminal, laid out by commander.
import { type HelpConfiguration, Command as Parser } from "commander";
import { terminalAt } from "../../report/text/terminal.ts";
import { spelled } from "../../runnable.ts";
import { blank, PROGRAM } from "../../workflow/command-line.ts";
import { type Command, commonOptions, type Outcome, optionsOf } from "../command.ts";
import { parserFor } from "../parser.ts";
import {
  type Entry,
  EXIT_CODES,
  groupedPages,
  optionEntries,
  type Page,
  PURPOSE,
  pageOf,
} from "./pages.ts";

const WIDEST = 100;
const NARROWEST_COLUMN = 20;

export async function overview(): Promise<Outcome> {
  const groups = await groupedPages();
  const program = new Parser(PROGRAM).helpOption(false).helpCommand(false);
  for (const { title, pages } of groups) {
    program.commandsGroup(`${title}:`);
    for (const { name, summary } of pages) program.command(name).summary(summary);
  }
  const exitCodes = EXIT_CODES.map((meaning, code) => `${code} ${meaning.toLowerCase()}`);
  const parts = [
    `${PROGRAM} ${PURPOSE}.`,
    layOut(program, { commandUsage: () => `${spelled()} <command> [options]` }),
    `Exit codes: ${exitCodes.join(", ")}.\n` +
      `For options and examples: ${spelled("help", blank("command"))}`,
  ];
  return { data: documentOf(groups.flatMap(({ pages }) => pages)), text: parts.join("\n\n") };
}

export function commandHelp(name: string, command: Command): Outcome {
  const page = pageOf(name, command);
  const options = optionEntries(optionsOf(command));
  const parser = parserFor(name, command).description(page.description.join("\n\n"));
  for (const subcommand of parser.commands) subcommand.helpGroup("Actions:");

  const body = layOut(parser, {
    commandUsage: () => asInstalled(page.usage),
    subcommandTerm: (action) => entryFor(action, page.actions)?.syntax ?? "",
    optionTerm: (option) => entryFor(option, options)?.syntax ?? "",
    optionDescription: (option) => entryFor(option, options)?.meaning ?? "",
  });
  const examples = page.examples.map((example) => `  ${asInstalled(example)}`);
  const parts = [`${page.summary}.`, body, [bold("Examples:"), ...examples].join("\n")];
  return { data: documentOf([page]), text: parts.join("\n\n") };
}

function layOut(parser: Parser, wording: HelpConfiguration): string {
  return (
    parser
      // Otherwise commander would strip the colours that our own rules allow.
      .configureOutput({ getOutHasColors: () => true })
      .configureHelp({
        helpWidth: Math.min(terminalAt(1).columns, WIDEST),
        minWidthToWrap: NARROWEST_COLUMN,
        styleTitle: bold,
        ...wording,
      })
      .helpInformation()
      .trimEnd()
  );
}

function documentOf(commands: Page[]) {
  return { commands, common_options: optionEntries(commonOptions) };
}

function entryFor(named: { name(): string }, entries: Entry[]): Entry | undefined {
  return entries.find(({ name }) => name === named.name());
}

const bold = (text: string) => terminalAt(1).paint("bold", text);
const asInstalled = (line: string) => line.replace(PROGRAM, () => spelled());
