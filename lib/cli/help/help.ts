import { terminalAt } from "../../report/text/terminal.ts";
import { wrap } from "../../report/text/wrap.ts";
import { spelled } from "../../runnable.ts";
import { blank, PROGRAM } from "../../workflow/command-line.ts";
import { type Command, commonOptions, type Option } from "../command.ts";
import { commands } from "../registry.ts";
import { usageLine } from "./usage.ts";

export const PURPOSE = "makes coding agents ask, wait, plan and prove";
export const EXIT_CODES = ["Success", "Refused", "Bad usage", "Could not decide"];

const WIDEST = 100;
const GROUPS: Record<string, string[]> = {
  "Getting started": ["demo", "init"],
  "Working on a change": [
    "start",
    "status",
    "next",
    "advance",
    "wait",
    "request",
    "check",
    "rollback",
    "abandon",
  ],
  Deciding: ["inbox", "approve", "reject", "reopen", "vouch"],
  Reviewing: ["verify", "review", "log", "graph"],
};
/** Holds every command that no other group names. */
const LAST_GROUP = "Setting up";

export type NamedCommand = [name: string, command: Command];

export async function allCommands(): Promise<NamedCommand[]> {
  return Promise.all(
    Object.entries(commands).map(async ([name, load]) => [name, (await load()).command]),
  );
}

export async function commandGroups(): Promise<[title: string, NamedCommand[]][]> {
  const all = await allCommands();
  const groupOf = (name: string) =>
    Object.keys(GROUPS).find((title) => GROUPS[title]?.includes(name)) ?? LAST_GROUP;
  const order = Object.values(GROUPS).flat();
  all.sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
  return [...Object.keys(GROUPS), LAST_GROUP].map((title) => [
    title,
    all.filter(([name]) => groupOf(name) === title),
  ]);
}

export async function overview(): Promise<string> {
  const groups = await commandGroups();
  const width = Math.max(...Object.keys(commands).map((name) => name.length));
  const rows = (members: NamedCommand[]) =>
    members.map(([name, { summary }]): Row => [name.padEnd(width), summary]);
  return [
    `git-skill ${PURPOSE}.`,
    `Usage: ${spelled()} <command> [options]`,
    ...groups.map(([title, members]) => part(title, columns(rows(members)))),
    `Exit codes: ${EXIT_CODES.map((meaning, code) => `${code} ${meaning.toLowerCase()}`).join(", ")}.\n` +
      `For options and examples: ${spelled("help", blank("command"))}`,
  ].join("\n\n");
}

export function commandHelp(name: string, command: Command): string {
  const options = optionRows({ ...command.options, ...(command.raw ? {} : commonOptions) });
  return [
    `${command.summary}.`,
    `Usage: ${usageLine(name, command).replace(PROGRAM, () => spelled())}`,
    ...descriptionBlocks(command).map(({ text, literal }) => (literal ? text : flowed(text, 0))),
    options.length > 0 && part("Options", columns(options)),
    part(
      "Examples",
      command.examples
        .map((example) => `  ${example.replace(PROGRAM, () => spelled())}`)
        .join("\n"),
    ),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** A description's paragraphs. One with indented or aligned lines is laid out by hand, and stays as it is. */
export function descriptionBlocks({ description }: Command): { text: string; literal: boolean }[] {
  return (description?.split("\n\n") ?? []).map((text) =>
    /^ | {2}/m.test(text)
      ? { text, literal: true }
      : { text: text.replaceAll("\n", " "), literal: false },
  );
}

export type Row = [label: string, meaning: string];

export function optionRows(options: Record<string, Option> = {}): Row[] {
  return Object.entries(options).map(([name, { short, value, multiple, help }]) => [
    `${short ? `-${short}, ` : ""}--${name}${value ? ` ${value}` : ""}${multiple ? "..." : ""}`,
    help,
  ]);
}

const part = (title: string, body: string) =>
  `${terminalAt(1).paint("bold", `${title}:`)}\n${body}`;

function flowed(text: string, indent: number): string {
  const rows = wrap(text, Math.max(30, Math.min(terminalAt(1).columns, WIDEST) - indent));
  return rows.map((row) => row.trimEnd()).join(`\n${" ".repeat(indent)}`);
}

function columns(rows: Row[]): string {
  const width = Math.max(...rows.map(([label]) => label.length));
  return rows
    .map(([label, meaning]) => `  ${label.padEnd(width)}  ${flowed(meaning, width + 4)}`)
    .join("\n");
}
