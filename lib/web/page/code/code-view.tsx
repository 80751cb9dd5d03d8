import { useMemo, useState } from "preact/hooks";
import { Size } from "../../../report/formats/html/diff.tsx";
import type { ShownFile } from "../../protocol.ts";
import { GateContext, sectionsOf, useGate, useScreen } from "../decision/context.ts";
import { useNotes } from "../decision/notes.ts";
import { labels } from "../labels.ts";
import { Segments } from "../segments.tsx";
import { contentOf } from "./file.tsx";
import { FileList, sum } from "./file-list.tsx";
import { FileTree } from "./file-tree.tsx";
import type { Layout } from "./lines.tsx";

/** `since` is the difference from an earlier look, whose lines take no comments and no marks. */
export function CodeView({ id, since }: { id: string; since?: boolean }) {
  const all = useScreen().code.get(id) ?? [];
  const gate = useGate();
  const { viewed, isOwnMark } = useNotes();
  const [layout, setLayout] = useState<Layout>("unified");
  const [onlyNew, setOnlyNew] = useState(false);
  const [picked, setPicked] = useState<{ path: string }>();
  const editedSince = useEditedSince();

  const isViewed = (file: ShownFile) => !since && viewed.get(file.path) === contentOf(file);
  function isNew(file: ShownFile): boolean {
    if (isOwnMark(file.path, contentOf(file))) return false;
    const hasOutgrownMark = viewed.has(file.path) && !isViewed(file);
    return hasOutgrownMark || (editedSince?.has(file.path) ?? true);
  }
  const files = onlyNew ? all.filter(isNew) : all;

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
          <FileTree files={files} isViewed={isViewed} onPick={({ path }) => setPicked({ path })} />
        )}
        <div class="files">
          {files.length === 0 && <p class="empty">{labels.nothingNew}</p>}
          <FileList files={files} layout={layout} takesMarks={!since} picked={picked} />
          {gate && !since && <p class="aside keys">{labels.keys}</p>}
        </div>
      </div>
    </GateContext.Provider>
  );
}

/** The paths that changed, or may have, since the result was last sent back or signed, if it was. */
function useEditedSince(): Set<string> | undefined {
  const screen = useScreen();
  return useMemo(() => {
    const comparisons = sectionsOf(screen).flatMap(({ detail }) =>
      detail?.kind === "code" && detail.since ? detail : [],
    );
    const files = comparisons.flatMap(({ id }) => screen.code.get(id) ?? []);
    const edited = files.flatMap(({ path, from }) => (from ? [from, path] : path));
    const unknown = comparisons.flatMap(({ incomparable = [] }) => incomparable);
    return comparisons.length > 0 ? new Set([...edited, ...unknown]) : undefined;
  }, [screen]);
}
