import { type Graph, graph } from "../../ops/review/graph.ts";
import { mermaid } from "../../report/formats/mermaid.ts";
import { stageRows } from "../../report/formats/terminal.ts";
import { printableLine } from "../../report/text/printable.ts";
import { paragraphs } from "../../report/text/screen.ts";
import { terminalAt } from "../../report/text/terminal.ts";
import { isRefusal } from "../../workflow/finding.ts";
import type { Command } from "../command.ts";

export const command: Command = {
  summary: "Draw a workflow, in the terminal or as Mermaid",
  args: [{ name: "workflow", optional: true, offers: "workflows" }],
  description:
    "Takes a workflow's name, or the path of a YAML file. By default it draws the open change's workflow with its stage marked, or else the standard one.",
  options: {
    format: { choices: ["terminal", "mermaid"], help: "What to print; terminal by default" },
  },
  examples: ["git-skill graph", "git-skill graph express --format mermaid"],
  async run({ cwd, args, change, value }) {
    const result = await graph(cwd, { workflow: args[0], change });
    if (isRefusal(result)) return result;
    const data = { ...result, mermaid: mermaid(result.stages) };
    return { data, text: value("format") === "mermaid" ? data.mermaid : formatGraph(result) };
  },
};

function formatGraph({ workflow, description, change, stages }: Graph): string {
  const title = change
    ? `${change} (${workflow})`
    : [workflow, description].filter(Boolean).join(": ");
  return paragraphs(printableLine(title), stageRows(stages, terminalAt(1)).join("\n"));
}
