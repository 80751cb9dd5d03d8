// Picking the lines to comment on, by mouse or by keyboard.
import { useRef, useState } from "preact/hooks";
import type { Row } from "../../../report/formats/html/diff-rows.ts";
import type { ShownFile } from "../../protocol.ts";
import { useStartDraft } from "../decision/comments.tsx";
import { linesPlace } from "../decision/places.ts";

const STEPS: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };
const NUMBERS = "button[data-row]";

export function rangeOf<T>(rows: T[], one: T, other: T): T[] {
  const ends = [rows.indexOf(one), rows.indexOf(other)];
  return ends.includes(-1) ? [] : rows.slice(Math.min(...ends), Math.max(...ends) + 1);
}

/** The handlers are for the element around a file's lines, whose numbers are buttons. */
export function useSelection(file: ShownFile, rows: Row[]) {
  const startDraft = useStartDraft();
  /** Made with Shift and the arrows, from its first row. */
  const [selected, setSelected] = useState<[Row, Row]>();
  /** The latest draft, which a click with Shift stretches. */
  const latest = useRef<{ start: Row; key: string }>(undefined);
  const rowAt = (element: unknown) =>
    element instanceof Element
      ? rows[Number(element.closest<HTMLElement>(NUMBERS)?.dataset.row)]
      : undefined;

  function startOf(row: Row, withShift: boolean): { start: Row; key?: string } {
    if (selected?.[1] === row) return { start: selected[0] };
    if (withShift && latest.current && rows.includes(latest.current.start)) return latest.current;
    return { start: row };
  }

  function onClick({ target, shiftKey }: MouseEvent): void {
    const row = rowAt(target);
    if (!row) return;
    const { start, key: stretched } = startOf(row, shiftKey);
    const place = linesPlace(file, rangeOf(rows, start, row));
    startDraft(place, stretched);
    latest.current = { start, key: place.key };
    setSelected(undefined);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const [row, step] = [rowAt(event.target), STEPS[event.key]];
    if (!row || !step) return;
    event.preventDefault();
    const buttons = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>(NUMBERS)];
    const next = buttons[buttons.indexOf(event.target as HTMLElement) + step];
    const reached = rowAt(next);
    if (!reached) return;
    next?.focus();
    setSelected(event.shiftKey ? [selected?.[0] ?? row, reached] : undefined);
  }

  return { selected: selected ? rangeOf(rows, ...selected) : [], onClick, onKeyDown };
}
