import { useState } from "preact/hooks";
import { Pill } from "../../../report/formats/html/blocks.tsx";
import { Size } from "../../../report/formats/html/diff.tsx";
import type { ShownFile } from "../../protocol.ts";
import { useNotes } from "../decision/notes.ts";
import { labels } from "../labels.ts";
import { StatusMark, statusOf } from "./file-tree.tsx";
import { BeforeAndAfter, isImage } from "./images.tsx";
import { type Layout, Lines } from "./lines.tsx";

/** What a viewed mark holds for. */
export const contentOf = ({ old, new: entry }: ShownFile) => `${old} ${entry}`;

interface Props {
  file: ShownFile;
  layout: Layout;
  isWhole: boolean;
  takesMark: boolean;
}

export function FileView({ file, layout, isWhole, takesMark }: Props) {
  const { path, from } = file;
  const { viewed, setViewed } = useNotes();
  const mark = takesMark ? viewed.get(path) : undefined;
  const isViewed = mark === contentOf(file);
  // An agent can write the marks that are kept, so only the person's own click folds a file.
  const [isOpen, setOpen] = useState(true);
  const note = noteOn(file);

  function toggleMark(): void {
    setViewed(path, isViewed ? null : contentOf(file));
    setOpen(isViewed);
  }
  return (
    <div class="file">
      <div class="file-heading">
        <button type="button" class="path" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          <StatusMark file={file} />
          <bdi>{from ? `${from} → ${path}` : path}</bdi>
        </button>
        {mark && !isViewed && <Pill label={labels.editedSince} tone="waiting" />}
        <Size added={file.added} removed={file.removed} />
        {takesMark && (
          <label class="toggle">
            <input
              type="checkbox"
              checked={isViewed}
              aria-label={`${labels.viewed}: ${path}`}
              onChange={toggleMark}
            />
            {labels.viewed}
          </label>
        )}
      </div>
      {isOpen && isImage(path) && <BeforeAndAfter file={file} />}
      {isOpen && note && <p class="aside file-note">{note}</p>}
      {isOpen && <Lines file={file} layout={layout} isWhole={isWhole} />}
    </div>
  );
}

function noteOn(file: ShownFile): string | undefined {
  if (file.generated) return labels.generated;
  if (statusOf(file) === "=") return labels.stays;
  return file.partial && labels.partial[file.partial];
}
