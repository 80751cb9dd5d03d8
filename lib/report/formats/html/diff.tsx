import type { ComponentChildren } from "preact";
import { isCode, type Row, rowsOf } from "./diff-rows.ts";

const SIGNS: Partial<Record<Row["kind"], string>> = { added: "+", removed: "-", context: " " };

interface LineProps {
  row: Row;
  /** In place of the plain numbers. */
  gutter?: ComponentChildren;
  /** In place of the line as a patch has it. The sign then stands apart. */
  children?: ComponentChildren;
  marked?: boolean;
}

export function Line({ row, gutter, children, marked }: LineProps) {
  return (
    <div class={`line ${row.kind}${marked ? " marked" : ""}`}>
      {gutter ?? <span class="gutter">{isCode(row) && <Numbers row={row} />}</span>}
      {children === undefined ? (
        <span class="text signed">{(SIGNS[row.kind] ?? "") + row.text}</span>
      ) : (
        <>
          <span class="sign">{SIGNS[row.kind]}</span>
          <span class="text">{children}</span>
        </>
      )}
    </div>
  );
}

/** The style sheet draws them, so they are neither copied nor found with the code. */
export const Numbers = ({ row }: { row: Row }) => (
  <>
    <span data-number={row.old} />
    <span data-number={row.new} />
  </>
);

export const Patch = ({ patch }: { patch: string }) => (
  <div class="diff">
    {rowsOf(patch).map((row) => (
      <Line row={row} />
    ))}
  </div>
);

export function Size({ added, removed }: { added?: number; removed?: number }) {
  if (!added && !removed) return null;
  return (
    <span class="size">
      <ins>+{added}</ins> <del>−{removed}</del>
    </span>
  );
}
