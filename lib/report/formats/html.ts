import type { StageNode } from "../../ops/review/graph.ts";
import {
  type Badge,
  type Block,
  type Card,
  type Fact,
  formatTime,
  type Item,
  type Page,
  stageDetails,
} from "../page/page.ts";
import { diffLines } from "../text/diff.ts";
import { printable, printableLine } from "../text/printable.ts";
import { escapeHtml } from "./escape-html.ts";
import { STYLE } from "./html-style.ts";

/** A diff of up to this many lines is shown unfolded. */
const SHORT_DIFF = 60;

class Markup {
  constructor(readonly source: string) {}
}
type Content = Markup | string | number | false | undefined | Content[];

/** Whatever is put into this template is text, unless this template made it. */
function h(parts: TemplateStringsArray, ...values: Content[]): Markup {
  const render = (value: Content): string => {
    if (value instanceof Markup) return value.source;
    if (Array.isArray(value)) return value.map(render).join("");
    return value === false || value === undefined ? "" : escapeHtml(printable(String(value)));
  };
  return new Markup(parts.map((part, index) => part + render(values[index])).join(""));
}

/** One file with no script, which asks for nothing from anywhere. */
export function html({ title, verdict, headline, facts, notices, cards }: Page): string {
  const contents = cards.map((one, index) => h`<a href="#card-${index}">${one.title}</a>`);
  return h`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${title}</title>
<style>${new Markup(STYLE)}</style>
</head>
<body>
<header>
<p class="brand">git-skill</p>
<h1>${title}</h1>
<p class="verdict ${verdict.tone}"><strong>${verdict.label}</strong> <span>${headline}</span></p>
${notices.map((notice) => h`<p class="notice waiting">${notice}</p>`)}
${factList(facts)}
${cards.length > 2 && h`<nav aria-label="Contents">${contents}</nav>`}
</header>
<main>
${cards.map(card)}
</main>
</body>
</html>`.source;
}

function card({ title, aside, badge: status, parts }: Card, index: number): Markup {
  const sections = parts.map(({ title: heading, blocks }) => {
    const layout = LAYOUTS[blocks[0]?.kind ?? ""] ?? "part";
    return {
      layout,
      markup: h`<section class="${layout}">${heading && h`<h3>${heading}</h3>`}${blocks.map(block)}</section>\n`,
    };
  });
  const only = (wanted: string) =>
    sections.filter(({ layout }) => layout === wanted).map(({ markup }) => markup);
  return h`<article id="card-${index}">
<div class="title"><h2>${title}</h2>${status && badge(status)}<span class="aside">${aside}</span></div>
${only("drawing")}<div class="columns"><div class="parts">${only("part")}</div>${only("story")}</div>
</article>
`;
}

function block(one: Block): Markup {
  switch (one.kind) {
    case "note":
      return h`<p class="note">${one.text}</p>`;
    case "prose":
      return h`<dl class="prose"><dt>${one.title}</dt><dd dir="auto">${one.body}</dd></dl>`;
    case "verbatim":
      return h`<details${!one.folded && " open"}><summary>${one.title}</summary><pre>${one.body}</pre></details>`;
    case "diff":
      return diff(one);
    case "facts":
      return factList(one.facts);
    case "items":
      return h`<ul class="items">${one.items.map(item)}</ul>`;
    case "workflow":
      return h`<ol class="workflow" aria-label="Workflow">${one.stages.map((node, index) => stage(node, index === one.stages.length - 1))}</ol>
<p class="legend"><i class="gate"></i> a person signs <i></i> the agent works</p>`;
    case "timeline":
      return h`<ol class="timeline">${one.moments.map(
        ({ at, title, detail, tone }, index, all) =>
          h`<li class="${tone}">${formatTime(at) !== formatTime(all[index - 1]?.at ?? "") && h`<time>${formatTime(at)}</time>`}<p>${title}</p>${detail && h`<p class="aside">${detail}</p>`}</li>`,
      )}</ol>`;
  }
}

function diff({
  diff: { title, patch, note, added, removed },
  folded,
}: Extract<Block, { kind: "diff" }>): Markup {
  const lines = diffLines(patch);
  const size =
    Boolean(added || removed) &&
    h`<span class="size"><ins>+${added}</ins> <del>−${removed}</del></span>`;
  return h`<details${(!folded || lines.length <= SHORT_DIFF) && " open"}><summary>${printableLine(title)}${size}</summary>${
    note && h`<p class="note">${note}</p>`
  }<pre class="diff">${lines.map(({ kind, text }) => h`<span class="${kind}">${`${text}\n`}</span>`)}</pre></details>`;
}

function stage(node: StageNode, last: boolean): Markup {
  const { id, mark, gates } = node;
  const classes = [mark, gates.length > 0 && "gate", last && "end"].filter(Boolean).join(" ");
  return h`<li class="${classes}" title="${[id, ...stageDetails(node)].join("\n")}"${mark === "current" && h` aria-current="step"`}><i></i><span>${id.replaceAll("_", " ")}</span></li>`;
}

function item({ badge: status, title, code, aside, blocks = [] }: Item): Markup {
  return h`<li>${badge(status)}<div><p>${code ? h`<code>${title}</code>` : h`<bdi>${title}</bdi>`} <span class="aside">${aside}</span></p>${blocks.map(block)}</div></li>`;
}

function factList(facts: Fact[]): Markup {
  return h`<dl class="facts">${facts.map(
    ({ label, values, code }) =>
      h`<dt>${label}</dt><dd>${values.map((value) => (code ? h`<code>${value}</code> ` : h`<p>${value}</p>`))}</dd>`,
  )}</dl>`;
}

const badge = ({ label, tone }: Badge) => h`<span class="badge ${tone}">${label}</span>`;

/** A part is laid out after its first block. */
const LAYOUTS: Record<string, string> = { timeline: "story", workflow: "drawing" };
