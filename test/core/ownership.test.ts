import { expect, test } from "vitest";
import { codeOwnedBy, ownership } from "../../lib/workflow/ownership.ts";
import { CODE, changeAt, checked, started, takenTo } from "./changes.ts";
import { blob, trust } from "./facts.ts";
import { PLANNED, QUICK } from "./workflows.ts";

const ownerOf = (edit, open, acting = undefined) =>
  ownership(open, trust(), acting)(edit)?.state.name;
const [EDIT] = CODE;

test("code goes to a change that has written and has it in scope, or else to the person", () => {
  const open = [started(PLANNED, "later"), changeAt("review", PLANNED)];
  expect(ownerOf(EDIT, open)).toBe("csv");
  expect(ownerOf({ path: "lib/a.js" }, open)).toBeUndefined();
  expect(ownerOf(EDIT, open.slice(0, 1))).toBeUndefined();
  expect(ownerOf({ path: ".skill/policy.yaml" }, [started()])).toBeUndefined();
});

test("a change always owns its artifacts, and they are not its code", () => {
  const asking = started({ ...PLANNED, folder: ["specs/{name}"] }, "pdf");
  const open = [started(), asking];
  const edits = [{ path: "specs/pdf/a.md" }, { path: ".skill/changes/pdf/todo.md" }, EDIT];
  expect(edits.map((edit) => ownerOf(edit, open, open[0]))).toEqual(["pdf", "pdf", "csv"]);
  expect(open.map((change) => codeOwnedBy(change, edits, ownership(open, trust())))).toEqual([
    [EDIT],
    [],
  ]);
  expect(codeOwnedBy(asking, [EDIT], () => undefined)).toEqual([]);
});

test("the better claim is having checked it, then acting, then a scope, then writing last", () => {
  const startedFirst = started(PLANNED, "last");
  const [scoped, early, late] = [
    changeAt("write", PLANNED, "scoped"),
    started(QUICK, "early"),
    started(QUICK, "late"),
  ];
  for (const order of [(open) => open, (open) => open.toReversed()]) {
    expect(ownerOf(EDIT, order([early, late]))).toBe("late");
    expect(ownerOf(EDIT, order([scoped, late]))).toBe("scoped");
    expect(ownerOf(EDIT, order([scoped, takenTo("write", startedFirst)]))).toBe("last");
    expect(ownerOf(EDIT, order([scoped, early]), early)).toBe("early");
  }

  const proved = checked(checked(early, { manifest: [] }), { manifest: [{ path: "other" }, EDIT] });
  expect(ownerOf(EDIT, [scoped, proved], scoped)).toBe("early");
  expect(ownerOf({ ...EDIT, new: blob("since") }, [scoped, proved])).toBe("scoped");
  expect(ownerOf({ ...EDIT, path: "src/b.js" }, [scoped, proved])).toBe("scoped");
});
