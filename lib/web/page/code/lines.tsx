import { useMemo, useState } from "preact/hooks";
import { isCode, type Row, rowsOf } from "../../../report/formats/html/diff-rows.ts";
import { isRegularFile, oidOf } from "../../../workflow/manifest.ts";
import type { Comment } from "../../../workflow/trace/comments.ts";
import type { ShownFile } from "../../protocol.ts";
import { get, useAction } from "../api.ts";
import { useGate, useScreen } from "../decision/context.ts";
import { useNotes } from "../decision/notes.ts";
import { isInFile, lineKey, rowOfComment } from "../decision/places.ts";
import { Failure } from "../pending.tsx";
import { type Context, chunksOf, type Pair, pairsOf, partnersIn, withContext } from "./arrange.ts";
import { Chunk, type Drawing } from "./chunk.tsx";
import { Lazy } from "./lazy.tsx";
import { rangeOf, useSelection } from "./selection.ts";

export type Layout = "unified" | "split";

export const LINE_HEIGHT = 20;
const CHUNK_LINES = 60;

export function Lines({
  file,
  layout,
  isWhole,
}: {
  file: ShownFile;
  layout: Layout;
  isWhole: boolean;
}) {
  const { rows, reveal, error } = useRows(file);
  const { selected, onClick, onKeyDown } = useSelection(file, rows);
  const { threads, marked } = useThreads(file, rows, selected);
  const takesComments = useGate() !== undefined;
  const { chunks, partners, indexes } = useMemo(() => {
    const pairs = pairsOf(rows);
    const lines = layout === "split" ? pairs : rows.map((row): Pair => [row, row]);
    const indexes = new Map(rows.map((row, index) => [row, index]));
    return { chunks: chunksOf(lines, CHUNK_LINES), partners: partnersIn(pairs), indexes };
  }, [rows, layout]);
  const drawing = useMemo(
    (): Drawing => ({
      file,
      isSplit: layout === "split",
      takesComments,
      tabStop: rows.find(isCode),
      partners,
      indexes,
      threads,
      marked,
      reveal,
    }),
    [partners, threads, marked],
  );

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears the buttons inside it
    <div class={`diff ${layout}`} onClick={onClick} onKeyDown={onKeyDown}>
      {chunks.map((pairs, index) => (
        <Lazy height={pairs.length * LINE_HEIGHT} now={isWhole || index === 0}>
          {() => <Chunk pairs={pairs} drawing={drawing} />}
        </Lazy>
      ))}
      <Failure error={error} />
    </div>
  );
}

/** The patch's rows, and the context that the person asks for. */
function useRows(file: ShownFile) {
  const { sitting } = useScreen();
  const { act, error } = useAction();
  const [context, setContext] = useState<Context>({ presses: {} });
  const hasContext = !file.partial && isRegularFile(file.old) && isRegularFile(file.new);
  const rows = useMemo(() => {
    const patched = rowsOf(file.patch);
    return hasContext ? withContext(patched, context) : patched;
  }, [file, context]);

  async function readLines(): Promise<string[]> {
    const { patch } = await get<{ patch: string }>(
      `sittings/${sitting}/texts/${oidOf(file.new ?? "")}`,
    );
    return patch.replace(/\n$/, "").split("\n");
  }
  const reveal = (gap: number) =>
    act(async () => {
      const lines = context.lines ?? (await readLines());
      setContext(({ presses }) => ({
        lines,
        presses: { ...presses, [gap]: (presses[gap] ?? 0) + 1 },
      }));
    });
  return { rows, reveal, error };
}

/** The rows that have a thread under them, with its earlier comments, and the rows that a draft or a selection spans. */
function useThreads(file: ShownFile, rows: Row[], selected: Row[]) {
  const { comments } = useScreen();
  const ranges = [...useNotes().drafts]
    .filter(([key]) => isInFile(key, file))
    .map(([key, { from = key }]) => [from, key]);
  // Typing in a draft changes none of this, and so redraws no line.
  return useMemo(() => {
    const threads = new Map<Row, Comment[]>();
    const marked = new Set(selected);
    for (const comment of comments.filter((one) => one.path === file.path)) {
      const row = rowOfComment(rows, comment);
      if (row) threads.set(row, [...(threads.get(row) ?? []), comment]);
    }
    for (const keys of ranges) {
      const [first, last] = keys.map((key) =>
        rows.find((row) => isCode(row) && lineKey(file, row) === key),
      );
      if (!last) continue;
      threads.set(last, threads.get(last) ?? []);
      for (const row of rangeOf(rows, first ?? last, last)) marked.add(row);
    }
    return { threads, marked };
  }, [rows, comments, JSON.stringify(ranges), selected[0], selected.at(-1)]);
}
