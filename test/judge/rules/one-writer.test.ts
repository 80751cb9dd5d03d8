import { expect, test } from "vitest";
import { earlierWriter, oneWriter } from "../../../lib/judge/rules/one-writer.ts";
import { started, takenTo, withArtifact } from "../../core/changes.ts";
import { outline, trust } from "../../core/facts.ts";
import { PLANNED, QUICK, TODO } from "../../core/workflows.ts";

const writer = (name, ...scope) =>
  takenTo("write", withArtifact(started(PLANNED, name), "todo.md", { ...TODO, scope }));
const [pdf, csv, idle] = [writer("pdf", "pdf"), writer("csv", "csv"), writer("idle", "idle")];
const facts = (open, ...paths) => ({
  open,
  trust: trust(),
  edits: paths.map((path) => ({ path })),
});

test("two changes on a branch may not both have unapproved code", () => {
  const findings = oneWriter(facts([pdf, csv, idle], "pdf/a", "csv/b", "by-hand"));
  expect(outline(findings)).toEqual(["one-writer pdf/a,csv/b > agent"]);
  expect(findings[0].message).toContain(" csv, pdf each");
  expect(oneWriter(facts([pdf, csv], "csv/b", "by-hand"))).toEqual([]);
  expect(oneWriter(facts([pdf], "pdf/a", "csv/b"))).toEqual([]);
  expect(oneWriter(facts([pdf, csv]))).toEqual([]);
});

test("they may if one of them could own it all", () => {
  expect(oneWriter(facts([pdf, csv, started(QUICK, "fix")], "pdf/a", "csv/b"))).toEqual([]);
  expect(oneWriter(facts([pdf, csv, started(PLANNED, "later")], "pdf/a", "csv/b"))).toHaveLength(1);
});

test("a change does not begin to write while another's code waits", () => {
  const [finding] = earlierWriter("csv", facts([idle, pdf, csv], "pdf/a"));
  expect(finding.rule).toBe("one-writer");
  expect(finding.message).toContain(" csv, pdf each");
  expect(earlierWriter("csv", facts([pdf, csv], "csv/b", "by-hand"))).toEqual([]);
});

test("a change that is stacked on one in review is no second writer", () => {
  const lower = takenTo("review", pdf);
  expect(oneWriter(facts([lower, writer("upper", "csv")], "pdf/a", "csv/b"))).toEqual([]);
  // This one began to write before the other was handed over.
  expect(oneWriter(facts([lower, csv], "pdf/a", "csv/b"))).toHaveLength(1);
});
