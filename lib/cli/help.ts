import { type Command, commonOptions, type Option } from "./command.ts";
import { commands } from "./registry.ts";

export async function allCommands(): Promise<[string, Command][]> {
  return Promise.all(Object.entries(commands).map(async ([name, load]) => [name, (await load()).command]));
}

export async function overview(): Promise<string> {
  const rows = (await allCommands()).map(([name, { summary }]): [string, string] => [name, summary]);
  return [
    "git-skill makes coding agents ask, wait, plan and prove.",
    "Usage: git-skill <command> [options]",
    `Commands:\n${columns(rows)}`,
    "Exit codes: 0 success, 1 refused, 2 bad usage, 3 could not decide.\nSee git-skill help <command>.",
  ].join("\n\n");
}

export function commandHelp(name: string, command: Command): string {
  const options = Object.entries({ ...command.options, ...(command.raw ? {} : commonOptions) });
  return [
    `${command.summary}.`,
    `Usage: git-skill ${name} ${command.args ?? ""}`.trim(),
    command.description,
    options.length > 0 &&
      `Options:\n${columns(options.map(([key, option]) => [optionLabel(key, option), option.help]))}`,
    `Examples:\n${command.examples.map((example) => `  ${example}`).join("\n")}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function optionLabel(name: string, { short, value, multiple }: Option): string {
  return `${short ? `-${short}, ` : ""}--${name}${value ? ` ${value}` : ""}${multiple ? "..." : ""}`;
}

function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join("\n");
}
