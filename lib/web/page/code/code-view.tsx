import { useEffect, useId, useMemo, useState } from "preact/hooks";
import { Size } from "../../../report/formats/html/diff.tsx";
import type { ShownFile } from "../../protocol.ts";
import { GateContext, sectionsOf, useGate, useScreen } from "../decision/context.ts";
import { useNotes } from "../decision/notes.ts";
import { labels } from "../labels.ts";
import { Segments } from "../segments.tsx";
import { contentOf, FileView } from "./file.tsx";
import { FileTree } from "./file-tree.tsx";
import { Lazy } from "./lazy.tsx";
import { type Layout, LINE_HEIGHT } from "./lines.tsx";

const HEADING_HEIGHT = 56;
/** A diff up to this size is drawn whole soon after it opens, so that the browser's search finds all of it. */
const MOST_LINES_DRAWN_WHOLE = 3000;
const WHOLE_AFTER_MS = 400;

/** `since` is the difference from an earlier look, whose lines take no comments and no marks. */
export function CodeView({ id, since }: { id: string; since?: boolean }) {
  const all = useScreen().code.get(id) ?? [];
  const gate = useGate();
  const { viewed } = useNotes();
  const [layout, setLayout] = useState<Layout>("unified");
  const [onlyNew, setOnlyNew] = useState(false);
  const [picked, setPicked] = useState<ShownFile>();
  const lineCounts = useMemo(
    () => new Map(all.map((file) => [file, file.patch.split("\n").length])),
    [all],
  );
  const isWhole = useSoonWhole(sum([...lineCounts.values()]));
  const editedSince = useEditedSince();
  const anchor = useId();

  const isViewed = (file: ShownFile) => !since && viewed.get(file.path) === contentOf(file);
  const isNew = (file: ShownFile) =>
    !isViewed(file) && (viewed.has(file.path) || (editedSince?.has(file.path) ?? true));
  const files = onlyNew ? all.filter(isNew) : all;
  useEffect(() => {
    const heading = document.getElementById(`${anchor}-${picked?.path}`)?.querySelector("button");
    heading?.closest(".file")?.scrollIntoView();
    heading?.focus({ preventScroll: true });
  }, [picked]);

  return (
    <GateContext.Provider value={since ? undefined : gate}>
      <div class="toolbar">
        <Size
          added={sum(all.map(({ added }) => added))}
          removed={sum(all.map(({ removed }) => removed))}
        />
        {!since && (
          <>
            <span class="aside">{labels.viewedOf(all.filter(isViewed).length, all.length)}</span>
            <label class="toggle">
              <input type="checkbox" checked={onlyNew} onChange={() => setOnlyNew(!onlyNew)} />
              {labels.sinceLastLook}
            </label>
          </>
        )}
        <Segments<Layout>
          label={labels.layout}
          options={labels.layouts}
          value={layout}
          onPick={setLayout}
        />
      </div>
      <div class="code">
        {!since && (
          <FileTree files={files} isViewed={isViewed} onPick={(file) => setPicked({ ...file })} />
        )}
        <div class="files">
          {files.length === 0 && <p class="empty">{labels.nothingNew}</p>}
          {files.map((file) => (
            <Lazy
              key={file.path}
              id={`${anchor}-${file.path}`}
              now={isWhole || file === files[0] || file.path === picked?.path}
              height={
                HEADING_HEIGHT + (isViewed(file) ? 0 : LINE_HEIGHT * (lineCounts.get(file) ?? 0))
              }
            >
              {() => <FileView file={file} layout={layout} isWhole={isWhole} takesMark={!since} />}
            </Lazy>
          ))}
          {gate && !since && <p class="aside keys">{labels.keys}</p>}
        </div>
      </div>
    </GateContext.Provider>
  );
}

const sum = (numbers: number[]) => numbers.reduce((total, one) => total + one, 0);

function useSoonWhole(lines: number): boolean {
  const [isWhole, setWhole] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setWhole(lines <= MOST_LINES_DRAWN_WHOLE), WHOLE_AFTER_MS);
    return () => clearTimeout(timer);
  }, [lines]);
  return isWhole;
}

/** The paths that changed since the result was last sent back or signed, if it was. */
function useEditedSince(): Set<string> | undefined {
  const screen = useScreen();
  return useMemo(() => {
    const ids = sectionsOf(screen).flatMap(({ detail }) =>
      detail?.kind === "code" && detail.since ? detail.id : [],
    );
    const files = ids.flatMap((id) => screen.code.get(id) ?? []);
    return ids.length > 0 ? new Set(files.map(({ path }) => path)) : undefined;
  }, [screen]);
}
