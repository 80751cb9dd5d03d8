import { Fragment } from "preact";
import type { StageNode } from "../../../ops/review/graph.ts";
import {
  type Badge,
  type Block,
  type Fact,
  formatTime,
  type Item,
  type Moment,
  stageDetails,
} from "../../page/page.ts";
import { printableLine } from "../../text/printable.ts";
import { Patch, Size } from "./diff.tsx";

/** A diff of up to this many lines is shown unfolded. */
const SHORT_DIFF = 60;

export const Blocks = ({ blocks }: { blocks: Block[] }) => <>{blocks.map(blockOf)}</>;

function blockOf(block: Block) {
  switch (block.kind) {
    case "note":
      return <p class="note">{block.text}</p>;
    case "prose":
      return (
        <dl class="prose">
          <dt>{block.title}</dt>
          <dd dir="auto">{block.body}</dd>
        </dl>
      );
    case "verbatim":
      return (
        <details class="fold" open={!block.folded}>
          <summary>{block.title}</summary>
          <pre>{block.body}</pre>
        </details>
      );
    case "diff":
      return <FoldedDiff {...block} />;
    case "facts":
      return <Facts facts={block.facts} />;
    case "items":
      return <ul class="items">{block.items.map(itemOf)}</ul>;
    case "workflow":
      return (
        <>
          <Workflow stages={block.stages} label="Workflow" />
          <p class="legend">
            <i class="gate" /> a person signs <i /> the agent works
          </p>
        </>
      );
    case "timeline":
      return <ol class="timeline">{block.moments.map(momentOf)}</ol>;
  }
}

function FoldedDiff({ diff, folded }: Extract<Block, { kind: "diff" }>) {
  const isShort = diff.patch.split("\n").length <= SHORT_DIFF;
  return (
    <details class="fold" open={!folded || isShort}>
      <summary>
        {printableLine(diff.title)}
        <Size added={diff.added} removed={diff.removed} />
      </summary>
      {diff.note && <p class="note">{diff.note}</p>}
      <Patch patch={diff.patch} />
    </details>
  );
}

export function Workflow({ stages, label }: { stages: StageNode[]; label: string }) {
  return (
    <ol class="workflow" aria-label={label}>
      {stages.map((node, index) => {
        const { id, mark, gates } = node;
        const classes = [mark, gates.length > 0 && "gate", index === stages.length - 1 && "end"];
        return (
          <li
            class={classes.filter(Boolean).join(" ")}
            title={[id, ...stageDetails(node)].join("\n")}
            aria-current={mark === "current" ? "step" : undefined}
          >
            <i />
            <span>{id.replaceAll("_", " ")}</span>
          </li>
        );
      })}
    </ol>
  );
}

function momentOf({ at, title, detail, tone }: Moment, index: number, all: Moment[]) {
  const isNewMinute = formatTime(at) !== formatTime(all[index - 1]?.at ?? "");
  return (
    <li class={tone}>
      {isNewMinute && <time>{formatTime(at)}</time>}
      <p>{title}</p>
      {detail && <p class="aside">{detail}</p>}
    </li>
  );
}

function itemOf({ badge, title, code, aside, blocks = [] }: Item) {
  return (
    <li>
      <Pill {...badge} />
      <div>
        <p>
          {code ? <code>{title}</code> : <bdi>{title}</bdi>} <span class="aside">{aside}</span>
        </p>
        <Blocks blocks={blocks} />
      </div>
    </li>
  );
}

export const Facts = ({ facts }: { facts: Fact[] }) => (
  <dl class="facts">
    {facts.map(({ label, values, code }) => (
      <Fragment key={label}>
        <dt>{label}</dt>
        <dd>{values.map((value) => (code ? <code>{value}</code> : <p>{value}</p>))}</dd>
      </Fragment>
    ))}
  </dl>
);

export const Pill = ({ label, tone }: Badge) => <span class={`badge ${tone}`}>{label}</span>;
