import type { StageNode } from "../../ops/review/graph.ts";
import { runnable } from "../../runnable.ts";
import {
  type Badge,
  type Block,
  diffSize,
  type Fact,
  formatTime,
  type Page,
  stageDetails,
  type Tone,
} from "../page/page.ts";
import { quotedDiff } from "../text/diff.ts";
import { heading, plainLines, quote } from "../text/quote.ts";
import type { Style, Terminal } from "../text/terminal.ts";

const TONES: Record<Tone, Style | undefined> = {
  good: "green",
  bad: "red",
  waiting: "yellow",
  plain: undefined,
};

export interface Screen extends Terminal {
  /** Shows what is folded too: diffs, plans and output. */
  full?: boolean;
}

export function terminalText(
  { title, verdict, headline, facts, notices, cards }: Page,
  screen: Screen,
): string {
  return [
    ...heading(title, "bold", screen),
    ...badged(verdict, headline, screen),
    ...factRows(facts, screen),
    ...notices.flatMap((notice) => heading(`Note: ${notice}`, "yellow", screen)),
    ...cards.flatMap(({ title: name, aside, badge, parts }) => [
      "",
      ...heading(
        `== ${name}${badge ? `: ${badge.label}` : ""}${aside ? ` (${aside})` : ""} ==`,
        "cyan",
        screen,
      ),
      ...parts.flatMap((part) => [
        ...(part.title ? ["", ...heading(part.title, "bold", screen)] : []),
        ...nested(part.blocks, screen),
      ]),
    ]),
  ].join("\n");
}

/** One row a stage, top to bottom. A diamond waits for a person. */
export function stageRows(stages: readonly StageNode[], { paint }: Terminal): string[] {
  const width = Math.max(...stages.map(({ id }) => id.length));
  return stages.flatMap((stage, index) => {
    const { id, gates, mark } = stage;
    const symbol = (gates.length > 0 ? "◇◆" : "○●")[mark === "done" ? 1 : 0];
    const row = `${mark === "current" ? ">" : " "} ${symbol} ${id.padEnd(width)}  ${stageDetails(stage).join("; ")}`;
    const style = mark && ({ current: "bold", done: "green", ahead: undefined } as const)[mark];
    return [...(index > 0 ? [paint("dim", "  │")] : []), paint(style, row.trimEnd())];
  });
}

function nested(blocks: readonly Block[], screen: Screen, indent = 2): string[] {
  const narrower = { ...screen, columns: screen.columns - indent };
  return blocks
    .flatMap((block) => blockRows(block, narrower))
    .map((row) => " ".repeat(indent) + row);
}

export function blockRows(block: Block, screen: Screen): string[] {
  switch (block.kind) {
    case "note":
      return heading(block.text, undefined, screen);
    case "prose":
      return block.body.includes("\n")
        ? [
            ...heading(`${block.title}:`, undefined, screen),
            ...quote(plainLines(block.body), screen),
          ]
        : heading(`${block.title}: ${block.body}`, undefined, screen);
    case "verbatim":
      if (block.folded && !screen.full) return [];
      return [...heading(block.title, "dim", screen), ...quote(plainLines(block.body), screen)];
    case "diff": {
      const { title, patch, note } = block.diff;

      return [
        ...heading(
          [title, diffSize(block.diff), note && `(${note})`].filter(Boolean).join(" "),
          undefined,
          screen,
        ),
        ...(patch && (screen.full || !block.folded) ? quote(quotedDiff(patch), screen) : []),
      ];
    }
    case "facts":
      return factRows(block.facts, screen);
    case "items":
      return block.items.flatMap(({ badge, title, aside, blocks = [] }) => [
        ...badged(badge, aside ? `${title} (${aside})` : title, screen),
        ...nested(blocks, screen, 4),
      ]);
    case "workflow": {
      const at = block.stages.findIndex(({ mark }) => mark === "current");
      return heading(
        `Stage ${at + 1} of ${block.stages.length}: ${block.stages[at]?.id}`,
        undefined,
        screen,
      );
    }
    case "timeline":
      return block.moments.flatMap(({ at, title, detail, tone }) =>
        heading(`${formatTime(at)}  ${title}${detail ? `: ${detail}` : ""}`, TONES[tone], screen),
      );
  }
}

function badged({ label, tone }: Badge, text: string, screen: Screen): string[] {
  const mark = `[${label}]`;
  const [first = "", ...rest] = heading(`${mark} ${text}`, undefined, screen);
  return [first.replace(mark, screen.paint(TONES[tone], mark)), ...rest];
}

function factRows(facts: readonly Fact[], screen: Screen): string[] {
  return facts.flatMap(({ label, values, command }) =>
    heading(`${label}: ${command ? runnable(command) : values.join("; ")}`, undefined, screen),
  );
}
