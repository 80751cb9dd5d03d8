import { writeFileSync } from "node:fs";
import { extname, resolve } from "node:path";
import { errorMessage, UsageError } from "../../errors.ts";
import { type Review, review } from "../../ops/review/review.ts";
import { markdown } from "../../report/formats/markdown.ts";
import { type Screen, terminalText } from "../../report/formats/terminal.ts";
import { reviewPage } from "../../report/page/review-page.ts";
import { printJson } from "../../report/text/print.ts";
import { printableLine } from "../../report/text/printable.ts";
import { terminalAt } from "../../report/text/terminal.ts";
import type { Command } from "../command.ts";
import { web } from "../web.ts";

const FORMATS = ["terminal", "json", "markdown", "html"] as const;
type Format = (typeof FORMATS)[number];

const BY_EXTENSION: Record<string, Format> = {
  ".json": "json",
  ".md": "markdown",
  ".html": "html",
  ".htm": "html",
};
const FILE: Screen = { columns: Infinity, rows: Infinity, live: false, paint: (_, text) => text };

export const command: Command = {
  summary: "Show a reviewer what was asked, who approved what, the evidence and the code",
  args: [{ name: "base..head", optional: true }],
  description:
    "By default it shows what the target lacks or, when it lacks nothing, the latest piece of work. It reads commits only, and exits 0 whatever the verdict: verify is the command that refuses.",
  options: {
    format: { choices: FORMATS, help: "What to print; terminal by default" },
    output: {
      value: "FILE",
      short: "o",
      help: "Write to this file, by default in the format of its extension",
    },
    full: { help: "In the terminal, also show diffs, plans and the checks' output" },
    root: { value: "DIGEST", help: "The root to trust, instead of this clone's pin" },
  },
  examples: [
    "git-skill review",
    "git-skill review origin/main..HEAD --format markdown",
    "git-skill review --change csv --output review.html",
  ],
  progress: "reading the history",
  async run({ cwd, args, json, change, flag, value }) {
    const output = value("output");
    const format =
      (value("format") as Format | undefined) ??
      BY_EXTENSION[extname(output ?? "").toLowerCase()] ??
      (json ? "json" : "terminal");
    if (json && format !== "json" && output === undefined)
      throw new UsageError(`--json and --format ${format} cannot share stdout. Add --output FILE.`);

    const data = await review(cwd, { range: args[0], root: value("root"), change });
    const text = (screen: Screen) => render(data, format, { ...screen, full: flag("full") });
    if (output === undefined && format !== "json") return { data, text: text(terminalAt(1)) };
    if (output === undefined) {
      printJson({ ok: true, ...data });
      return 0;
    }
    const content = `${text(FILE)}\n`;
    try {
      writeFileSync(resolve(cwd, output), content);
    } catch (cause) {
      throw new UsageError(`Cannot write ${output}: ${errorMessage(cause)}`, { cause });
    }
    return { data, text: `Wrote ${printableLine(output)}. The verdict is: ${data.verdict}.` };
  },
};

function render(data: Review, format: Format, screen: Screen): string {
  if (format === "json") return JSON.stringify({ ok: true, ...data }, null, 2);
  const page = reviewPage(data);
  if (format === "html") return web().html(page);
  return format === "markdown" ? markdown(page) : terminalText(page, screen);
}
