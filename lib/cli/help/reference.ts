// The command reference, as Markdown and as a man page, from the commands' own definitions.
import { commonOptions } from "../command.ts";
import {
  commandGroups,
  descriptionBlocks,
  EXIT_CODES,
  optionRows,
  PURPOSE,
  type Row,
} from "./help.ts";
import { usageLine } from "./usage.ts";

const GENERATED = "Generated from the command definitions by npm run docs.";
const INTRODUCTION =
  "git-skill also runs as git skill, and in a local install as npx --no-install git-skill. " +
  "Results go to stdout; refusals, errors and progress go to stderr. " +
  "With --json, stdout holds one document, described in the package's schemas/output/ folder: " +
  "by the command's own schema, or by refusal.schema.json or error.schema.json.";
const ENVIRONMENT: Row[] = [
  ["NO_COLOR", "Switches colour off. It is also off in a pipe, and when TERM is dumb"],
  ["FORCE_COLOR", "Switches colour on in a pipe"],
  ["PAGER", "Shows an approval screen that is taller than the terminal. Default: less"],
];

/** How one format writes each kind of block. */
interface Format {
  top: string;
  section(title: string): string;
  command(name: string): string;
  paragraph(text: string): string;
  literal(text: string): string;
  table(head: Row, rows: Row[]): string;
  between: string;
}

const prose = (text: string) => text.replace(/[\\<*|]/g, "\\$&");

const markdown: Format = {
  top: `# Commands\n\n<!-- ${GENERATED} -->`,
  section: (title) => `## ${title}`,
  command: (name) => `### ${name}`,
  paragraph: prose,
  literal: (text) => `\`\`\`text\n${text}\n\`\`\``,
  table: (head, rows) =>
    [
      head,
      ["---", "---"],
      ...rows.map(([label, meaning]) => [`\`${label.replaceAll("|", "\\|")}\``, prose(meaning)]),
    ]
      .map((cells) => `| ${cells.join(" | ")} |`)
      .join("\n"),
  between: "\n\n",
};

/** Dashes and quotes are escaped so that commands can be copied from the page. */
const troff = (text: string) =>
  text
    .replace(
      /[\\'`~^-]/g,
      (mark) => `\\${{ "\\": "e", "'": "(aq", "`": "(ga", "~": "(ti", "^": "(ha" }[mark] ?? mark}`,
    )
    .replace(
      /[^\n -~]/gu,
      (one) => `\\[u${one.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}]`,
    )
    .replace(/^\./gm, "\\&.");

const man: Format = {
  top: [
    `.\\" ${GENERATED}`,
    '.TH GIT-SKILL 1 "" "git-skill" "Git Manual"',
    ".nh\n.ad l",
    `.SH NAME\ngit\\-skill \\- ${PURPOSE}`,
    ".SH SYNOPSIS\n.B git skill\n<command> [options]",
  ].join("\n"),
  section: (title) => `.SH "${title.toUpperCase()}"`,
  command: (name) => `.SS ${troff(name)}`,
  paragraph: (text) => `.PP\n${troff(text)}`,
  literal: (text) => `.PP\n.RS 4\n.nf\n${troff(text)}\n.fi\n.RE`,
  table: (_, rows) =>
    rows.map(([label, meaning]) => `.TP\n\\fB${troff(label)}\\fR\n${troff(meaning)}`).join("\n"),
  between: "\n",
};

async function render(format: Format): Promise<string> {
  const { section, paragraph, literal, table } = format;
  const groups = (await commandGroups()).flatMap(([title, members]) => [
    section(title),
    ...members.flatMap(([name, command]) => [
      format.command(name),
      paragraph(`${command.summary}.`),
      literal(usageLine(name, command)),
      ...descriptionBlocks(command).map((block) =>
        (block.literal ? literal : paragraph)(block.text),
      ),
      ...(command.options ? [table(["Option", "Meaning"], optionRows(command.options))] : []),
      paragraph("Examples:"),
      literal(command.examples.join("\n")),
    ]),
  ]);
  const blocks = [
    format.top,
    section("Every command"),
    paragraph(INTRODUCTION),
    table(["Option", "Meaning"], optionRows(commonOptions)),
    ...groups,
    section("Exit codes"),
    table(
      ["Code", "Meaning"],
      EXIT_CODES.map((meaning, code) => [String(code), meaning]),
    ),
    section("Environment"),
    table(["Variable", "Effect"], ENVIRONMENT),
  ];
  return `${blocks.join(format.between)}\n`;
}

/** By path from the top of the package. */
export async function referenceFiles(): Promise<Record<string, string>> {
  return { "docs/commands.md": await render(markdown), "docs/git-skill.1": await render(man) };
}
