import { expect, test } from "vitest";
import { spec } from "../../../lib/workflow/kinds/spec.ts";
import {
  requirementMet,
  requirementTraced,
} from "../../../lib/workflow/proofs/requirement-traced.ts";
import { isPlaceholder } from "../../../lib/workflow/trace/placeholders.ts";
import {
  causeOf,
  inReadingOrder,
  judgedRequirements,
  requestOf,
  requirementsIn,
  tagsIn,
  untracedLists,
} from "../../../lib/workflow/trace/requirements.ts";
import { started, untraced, withArtifact, withEntry } from "../changes.ts";
import { messagesOf, outline } from "../facts.ts";
import { PLANNED, TODO, withStage } from "../workflows.ts";

const REVIEW = { file: "review.json", kind: "review" };
const WORKFLOW = withStage(PLANNED, "review", { artifacts: [REVIEW] });
const [ask, plan, , review] = WORKFLOW.stages;
const ROWS = { id: "rows", text: "One row each", example: "2 orders, 2 rows" };
const MET = { id: "rows", met: true, by: "a test" };

const requiring = (selected, workflow = WORKFLOW) =>
  withArtifact(started(workflow), "spec.json", { decisions: { behaviour: { selected } } });
const change = requiring([ROWS]);
const reviewed = (fields, base = change) => withArtifact(base, "review.json", fields);
const gaps = (stage, change) => messagesOf(requirementTraced(stage, { change }));
const saying = (...texts) => texts.map((text) => expect.stringContaining(text));

test("only a list in which every item has an id and a text is traced", () => {
  expect(requirementsIn([{ ...ROWS, example: " a ", replaces: 1 }])).toEqual([
    { ...ROWS, example: "a" },
  ]);
  for (const selected of ["text", [ROWS, null], [{ id: "a" }], [{ text: "a" }]])
    expect(requirementsIn(selected)).toEqual([]);
});

test("each requirement has a text, and an id of its own", () => {
  const faulty = requiring([ROWS, ROWS, { id: "a b", text: " " }]);
  expect(gaps(ask, faulty)).toEqual(
    saying(
      'the id "a b"',
      "two requirements the id rows",
      "no text for a b",
      'no "example" for a b',
    ),
  );
  expect(outline(requirementTraced(ask, { change: faulty }))[0]).toBe(
    "requirement-traced .skill/changes/csv/spec.json > agent git-skill advance",
  );
  expect(gaps(ask, untraced(faulty))).toEqual([]);
  expect(gaps(ask, change)).toEqual([]);
});

test("a list is all requirements, or none", () => {
  const mixed = requiring([ROWS, { id: "cols", title: "Mistyped" }, "Plain"]);
  expect(gaps(ask, mixed)).toEqual(saying("item 2 of behaviour, item 3 of behaviour"));
  for (const valid of [untraced(mixed), requiring(["a", "b"]), requiring([{ id: "a", px: 1 }])])
    expect(gaps(ask, valid)).toEqual([]);
});

test("a list that only looks like requirements is valid, and is said to be untraced", () => {
  const mistyped = [{ id: "rows", description: "One row each" }];
  expect(untracedLists(requiring(mistyped))).toEqual(saying("Nothing in behaviour"));
  const others = ["Words", ["a", null], { id: "a" }, [ROWS], [ROWS, ...mistyped]];
  for (const selected of others) expect(untracedLists(requiring(selected))).toEqual([]);
  expect(untracedLists(untraced(requiring(mistyped)))).toEqual([]);

  const decisions = {
    structure: { selected: [ROWS] },
    color: { selected: [{ id: "brand", value: "#f00" }] },
    motion: { selected: [{ id: "fade", title: "It fades", example: "200 ms" }] },
  };
  expect(untracedLists(withArtifact(change, "spec.json", { decisions }))).toEqual(
    saying("Nothing in motion"),
  );
});

test("a new spec shows a requirement's shape, which counts as nothing", () => {
  const gates = [{ id: "behaviour", subjects: ["spec.json#behaviour"] }];
  const placed = { file: "spec.json", workflow: { stages: [{ id: "ask", gates }] } };
  const fresh = JSON.parse(spec.template(placed));
  const { selected } = fresh.decisions.behaviour;
  expect(selected).toEqual([{ id: "", text: "", example: "" }]);
  expect(spec.gaps(fresh, placed)).toEqual(["selects nothing for behaviour"]);
  const blank = requiring(selected);
  expect([gaps(ask, blank), untracedLists(blank), judgedRequirements(blank)].flat()).toEqual([]);
});

const FOUND = { title: "Slow", status: "open", path: "a.js", line: 1, confidence: "low" };

test.each([
  [{}, []],
  [{ line: undefined }, ['"line" in the finding "Slow"']],
  [{ line: 0 }, ['"line"']],
  [{ line: "1" }, ['"line"']],
  [{ confidence: "sure" }, ['"confidence" of high, medium or low in the finding "Slow"']],
  [{ path: undefined, line: undefined }, []],
  [{ status: "resolved", line: undefined, confidence: undefined }, []],
])("a finding with %o leaves the gaps %j", (fields, expected) => {
  const findings = [{ ...FOUND, ...fields }];
  expect(gaps(review, reviewed({ requirements: [MET], findings }))).toEqual(saying(...expected));
  expect(gaps(review, reviewed({ findings }, requiring("Plain words")))).toEqual([]);
});

test("the TODO serves every requirement, and names no other", () => {
  const listing = (text, base = change) =>
    gaps(plan, withArtifact(base, "todo.md", { ...TODO, items: [{ text }] }));
  expect(listing("Export #cols #v2 #fafafa1")).toEqual(
    saying("serves #rows:", "names #cols, #v2, #fafafa1,"),
  );
  expect(listing("Export #rows #add #e2e #facade")).toEqual(saying("names #add, #e2e, #facade,"));
  expect(listing("Export #rows, as in #12, in #fff, #1a2b3c or #fafafa")).toEqual([]);
  expect(listing("Export #cols", requiring("Plain words"))).toEqual([]);
  expect(tagsIn("#a.b. `x #code` a#b &#38; (#導出)")).toEqual(["a.b", "導出"]);
});

test.each([
  [[MET, null], []],
  [undefined, ["no verdict on rows"]],
  [[{ ...MET, met: "yes" }], ["no verdict on rows"]],
  [[MET, { ...MET, id: "cols" }], ["on cols, which is no requirement"]],
  [[MET, MET], ["two verdicts on rows"]],
  [[{ ...MET, by: " " }], ["what shows that rows is met"]],
  [[{ id: "rows", met: false }], []],
])("the verdicts %j leave the gaps %j", (requirements, expected) => {
  expect(gaps(review, reviewed({ requirements }))).toEqual(saying(...expected));
});

test("a requirement that is not met sends the change back", () => {
  const unmet = (id) => reviewed({ requirements: [{ id, met: false }] });
  expect(outline(requirementMet(review, { change: unmet("rows") }))).toEqual([
    "requirement-met .skill/changes/csv/review.json > agent git-skill reopen write",
  ]);
  for (const other of [
    unmet("cols"),
    untraced(unmet("rows")),
    reviewed({ requirements: [MET] }),
    change,
  ])
    expect(requirementMet(review, { change: other })).toEqual([]);
  expect(requirementMet(plan, { change: unmet("rows") })).toEqual([]);
});

test("a page must be usable on a phone", () => {
  const page = requiring(
    "A page",
    withStage(PLANNED, "review", { artifacts: [REVIEW, { file: "shots", kind: "screenshots" }] }),
  );
  const repairs = (usable_on_phone, base = page) =>
    requirementMet(review, { change: reviewed({ usable_on_phone }, base) }).map(
      ({ next }) => next.command.args[0],
    );
  expect([true, false, undefined].map((usable) => repairs(usable))).toEqual([
    [],
    ["reopen"],
    ["advance"],
  ]);
  expect(repairs(false, change)).toEqual([]);
});

test("a behaviour without ids is one requirement, under the change's name", () => {
  expect(judgedRequirements(reviewed({ requirements: [MET] }))).toEqual([{ ...ROWS, ...MET }]);
  expect(judgedRequirements(requiring(["a", { b: 1 }]))).toEqual([
    { id: "csv", text: 'a; {"b":1}' },
  ]);
  expect([started(), started(PLANNED)].flatMap(judgedRequirements)).toEqual([]);
});

test("the request is the spec's, or else the journal's latest", () => {
  const told = withEntry(
    withEntry(change, "reopen", "ask", { request: "Journal", cause: "Typo" }),
    "reopen",
    "ask",
  );
  expect(
    [started(), told, withArtifact(told, "spec.json", { request: "Spec" })].map(requestOf),
  ).toEqual([undefined, "Journal", "Spec"]);
  expect([change, told].map(causeOf)).toEqual([undefined, "Typo"]);
});

test("a reading order puts files first, and hides none", () => {
  const ordered = (one) => inReadingOrder(one, ["a", "b", "c", "d"], (path) => path).join("");
  expect(ordered(reviewed({ reading_order: ["./c", 1, "b", "z"] }))).toBe("cbad");
  expect(ordered(change)).toBe("abcd");
});

test("a placeholder is a text that is nothing but a stand-in", () => {
  const placeholders = ["TBD", " [TODO]. ", "**to be decided**", "xxx", "待定", " ... ", "?"];
  const others = ["todo", "Show TBD", "TBD dates", "Why?", "...and more", "x", 1];
  expect([...placeholders, ...others].filter(isPlaceholder)).toEqual(placeholders);
});
