// The command reference, as Markdown and as a man page, from the commands' own definitions.
import { commonOptions } from "../command.ts";
import {
  type Entry,
  EXIT_CODES,
  groupedPages,
  optionEntries,
  type Page,
  PURPOSE,
} from "./pages.ts";

type Row = [label: string, meaning: string];

const GENERATED = "Generated from the command definitions by npm run docs.";
const INTRODUCTION =
  "git-skill also runs as git skill, and in a local install as npx --no-install git-skill. " +
  "Results go to stdout; refusals, errors and progress go to stderr. " +
  "With --json, stdout holds one document, described in the package's schemas/output/ folder: " +
  "by the command's own schema, or by refusal.schema.json or error.schema.json. " +
  "help and --version take --json too.";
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

function markdownTable(head: Row, rows: Row[]): string {
  const line = (cells: Row) => `| ${cells.join(" | ")} |`;
  const code = (label: string) => `\`${label.replaceAll("|", "\\|")}\``;
  const body = rows.map(([label, meaning]) => line([code(label), prose(meaning)]));
  return [line(head), line(["---", "---"]), ...body].join("\n");
}

const markdown: Format = {
  top: `# Commands\n\n<!-- ${GENERATED} -->`,
  section: (title) => `## ${title}`,
  command: (name) => `### ${name}`,
  paragraph: prose,
  literal: (text) => `\`\`\`text\n${text}\n\`\`\``,
  table: markdownTable,
  between: "\n\n",
};

/** Dashes and quotes are escaped so that commands can be copied from the page. */
const TROFF_MARKS: Record<string, string> = {
  "\\": "\\e",
  "'": "\\(aq",
  "`": "\\(ga",
  "~": "\\(ti",
  "^": "\\(ha",
  "-": "\\-",
};

function troffCharacter(character: string): string {
  const point = character.codePointAt(0) ?? 0;
  if (point < 0x7f) return TROFF_MARKS[character] ?? character;
  return `\\[u${point.toString(16).toUpperCase().padStart(4, "0")}]`;
}

function troff(text: string): string {
  const escaped = [...text].map(troffCharacter).join("");
  // A line that starts with a dot would be a request.
  return escaped.replace(/^\./gm, "\\&.");
}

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

function entryTable({ table }: Format, kind: string, entries: Entry[]): string[] {
  if (entries.length === 0) return [];
  const rows = entries.map(({ syntax, meaning }): Row => [syntax, meaning]);
  return [table([kind, "Meaning"], rows)];
}

function pageBlocks(format: Format, page: Page): string[] {
  const { command, paragraph, literal } = format;
  return [
    command(page.name),
    paragraph(`${page.summary}.`),
    literal(page.usage),
    ...page.description.map(paragraph),
    ...entryTable(format, "Action", page.actions),
    ...entryTable(format, "Option", page.options),
    paragraph("Examples:"),
    literal(page.examples.join("\n")),
  ];
}

async function render(format: Format): Promise<string> {
  const { section, paragraph, table } = format;
  const groups = (await groupedPages()).flatMap(({ title, pages }) => [
    section(title),
    ...pages.flatMap((page) => pageBlocks(format, page)),
  ]);
  const blocks = [
    format.top,
    section("Every command"),
    paragraph(INTRODUCTION),
    ...entryTable(format, "Option", optionEntries(commonOptions)),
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
  return { "docs/commands.md": await render(markdown), "docs/man/git-skill.1": await render(man) };
}
