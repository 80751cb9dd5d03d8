import { useMemo } from "preact/hooks";
import { Line, Numbers } from "../../../report/formats/html/diff.tsx";
import { isCode, type Row } from "../../../report/formats/html/diff-rows.ts";
import type { Comment } from "../../../workflow/trace/comments.ts";
import type { ShownFile } from "../../protocol.ts";
import { Thread } from "../decision/comments.tsx";
import { lineKey } from "../decision/places.ts";
import { labels } from "../labels.ts";
import { usePainters } from "../use-painters.ts";
import type { ArrangedRow, Pair } from "./arrange.ts";
import type { Piece } from "./paint.ts";

/** What all the chunks of a file share. */
export interface Drawing {
  file: ShownFile;
  isSplit: boolean;
  takesComments: boolean;
  /** Tab stops at one line of a file, and the arrows go on from there. */
  tabStop: Row | undefined;
  partners: Map<Row, Row>;
  indexes: Map<Row, number>;
  threads: Map<Row, Comment[]>;
  marked: Set<Row>;
  reveal(gap: number): void;
}

const rowsIn = (pairs: Pair[]) => [...new Set(pairs.flat())].filter((row) => row !== undefined);

/** A stretch of lines, painted when it first comes near the screen. */
export function Chunk({ pairs, drawing }: { pairs: Pair[]; drawing: Drawing }) {
  const painters = usePainters();
  const painted = useMemo(
    () => painters?.paint(rowsIn(pairs), drawing.file.path, drawing.partners),
    [pairs, painters],
  );
  return useMemo(
    () => (
      <div class="chunk">
        {pairs.map((pair) => (
          <PairView pair={pair} painted={painted} drawing={drawing} />
        ))}
      </div>
    ),
    [painted, drawing],
  );
}

function PairView({
  pair,
  painted,
  drawing,
}: {
  pair: Pair;
  painted: Map<Row, Piece[]> | undefined;
  drawing: Drawing;
}) {
  const { file, isSplit, threads, marked } = drawing;
  const [left, right] = pair;
  const line = (row: Row | undefined, side?: "old" | "new") =>
    row ? (
      <Line row={row} marked={marked.has(row)} gutter={gutterOf(row, drawing, side)}>
        {painted?.get(row)?.map(pieceOf) ?? row.text}
      </Line>
    ) : (
      <div class="line absent" />
    );
  const hasSides = isSplit && !(left && !isCode(left));
  return (
    <>
      {hasSides ? (
        <div class="pair">
          {line(left, "old")}
          {line(right, "new")}
        </div>
      ) : (
        line(left)
      )}
      {rowsIn([pair]).map((row) => {
        const earlier = threads.get(row);
        return (
          earlier && (
            <Thread place={{ key: lineKey(file, row), holds: (one) => earlier.includes(one) }} />
          )
        );
      })}
    </>
  );
}

function pieceOf({ text, syntax, isChanged }: Piece) {
  if (isChanged) return <mark class={syntax}>{text}</mark>;
  return syntax ? <span class={syntax}>{text}</span> : text;
}

function gutterOf(
  row: ArrangedRow,
  { file, takesComments, tabStop, indexes, reveal }: Drawing,
  side?: "old" | "new",
) {
  const { gap } = row;
  if (gap !== undefined)
    return (
      <button
        type="button"
        class="gutter more"
        aria-label={labels.moreContext}
        title={labels.moreContext}
        onClick={(event) => {
          // By the time that the file hears of the click, this button may have become a line's.
          event.stopPropagation();
          reveal(gap);
        }}
      >
        ⋯
      </button>
    );
  if (!isCode(row)) return undefined;
  const numbers = side ? <span data-number={row[side]} /> : <Numbers row={row} />;
  // An unchanged line stands on both sides, and its button is on the new one.
  if (!takesComments || (side === "old" && row.new)) return <span class="gutter">{numbers}</span>;
  return (
    <button
      type="button"
      class="gutter"
      data-row={indexes.get(row)}
      tabIndex={row === tabStop ? 0 : -1}
      aria-label={labels.commentOn(`${file.path}:${row.new ?? `-${row.old}`}`)}
    >
      {numbers}
    </button>
  );
}
