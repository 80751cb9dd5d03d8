import { useEffect, useId, useMemo, useState } from "preact/hooks";
import type { ShownFile } from "../../protocol.ts";
import { chunksOf } from "./arrange.ts";
import { contentOf, FileView } from "./file.tsx";
import { Lazy } from "./lazy.tsx";
import { type Layout, LINE_HEIGHT } from "./lines.tsx";

const HEADING_HEIGHT = 56;
/** Files wait in groups too, so that the browser watches few places. */
const GROUP_FILES = 25;
/** A diff up to this size is drawn whole soon after it opens, so that the browser's search finds all of it. */
const MOST_LINES_DRAWN_WHOLE = 3000;
const WHOLE_AFTER_MS = 400;

export const sum = (numbers: number[]) => numbers.reduce((total, one) => total + one, 0);

interface Props {
  files: ShownFile[];
  layout: Layout;
  takesMarks: boolean;
  /** Each new value takes the person to that file. */
  picked?: { path: string };
}

export function FileList({ files, layout, takesMarks, picked }: Props) {
  const lineCounts = useMemo(
    () => new Map(files.map((file) => [file, file.patch.split("\n").length])),
    [files],
  );
  const isWhole = useSoonWhole(sum([...lineCounts.values()]));
  const anchor = useId();
  useEffect(() => {
    const holder = document.getElementById(`${anchor}-${picked?.path}`);
    holder?.querySelector(".file")?.scrollIntoView();
    holder?.querySelector("button")?.focus({ preventScroll: true });
  }, [picked]);

  const heightOf = (file: ShownFile) => HEADING_HEIGHT + LINE_HEIGHT * (lineCounts.get(file) ?? 0);
  const isWanted = (file: ShownFile) => isWhole || file === files[0] || file.path === picked?.path;
  const lazyFile = (file: ShownFile) => (
    <Lazy
      key={file.path + contentOf(file)}
      id={`${anchor}-${file.path}`}
      now={isWanted(file)}
      height={heightOf(file)}
    >
      {() => <FileView file={file} layout={layout} isWhole={isWhole} takesMark={takesMarks} />}
    </Lazy>
  );
  return (
    <>
      {chunksOf(files, GROUP_FILES).map((group) => (
        <Lazy now={group.some(isWanted)} height={sum(group.map(heightOf))}>
          {() => group.map(lazyFile)}
        </Lazy>
      ))}
    </>
  );
}

function useSoonWhole(lines: number): boolean {
  const [isLate, setLate] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setLate(true), WHOLE_AFTER_MS);
    return () => clearTimeout(timer);
  }, []);
  return isLate && lines <= MOST_LINES_DRAWN_WHOLE;
}
