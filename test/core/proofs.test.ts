// What stops a change from leaving a stage.
import { expect, test } from "vitest";
import { isMultiAgent, planBinding } from "../../lib/workflow/proofs/plan-valid.ts";
import { blockersAt, staleGates, standingOf } from "../../lib/workflow/standing.ts";
import {
  approved,
  CODE,
  changeAt,
  checked,
  earned,
  run,
  stageOf,
  started,
  withArtifact,
  withEntry,
  withQuestions,
  withRequest,
  withState,
} from "./changes.ts";
import { edit, messagesOf, outline, policy, rulesOf, trust } from "./facts.ts";
import { PLANNED, QUICK, SPEC, TODO, withStage } from "./workflows.ts";

const situation = (change, { rules, ...more } = {}) => ({
  change,
  trust: trust(policy(rules)),
  policy: policy(rules),
  ...more,
});
const code = (fields = {}) => ({ code: { manifest: CODE, strays: [], files: 1, ...fields } });

/** What one rule says about leaving the change's stage. */
const blockers = (rule, change, more = {}) =>
  blockersAt(stageOf(change), situation(change, more)).filter((finding) => finding.rule === rule);
const saying = (...texts) => texts.map((text) => ({ message: expect.stringContaining(text) }));

const [asking, planning, writing] = ["ask", "plan", "write"].map(
  (stage) => () => changeAt(stage, PLANNED),
);

test("a change stands in the earliest stage whose proof fails", () => {
  const reviewed = changeAt("review", PLANNED);
  const edited = withArtifact(reviewed, "todo.md", { ...TODO, scope: ["**"] });
  expect(standingOf(situation(reviewed))).toMatchObject({
    stage: { id: "review" },
    fellBack: false,
  });
  expect(standingOf(situation(earned(reviewed)))).toMatchObject({ index: 3, blockers: [] });
  expect(standingOf(situation(edited))).toMatchObject({ stage: { id: "plan" }, fellBack: true });
  expect(staleGates(situation(edited))).toEqual(["todo_plan"]);
  expect(staleGates(situation(earned(reviewed), code({ manifest: [] })))).toEqual(["result"]);
  expect(standingOf(situation(withEntry(reviewed, "advance", "nowhere"))).index).toBe(0);
});

test("a gate needs its approvals", () => {
  const [change, two] = [planning(), { rules: { gates: { todo_plan: { required: 2 } } } }];
  expect(outline(blockers("gate-approved", change))).toEqual([
    "gate-approved > human git-skill approve",
  ]);
  expect(blockers("gate-approved", change)).toMatchObject(saying("has no approval"));
  expect(blockers("gate-approved", earned(change), two)).toMatchObject(
    saying("still needs 1 signature from any signer but ada"),
  );
  const edited = withArtifact(earned(change), "todo.md", { ...TODO, scope: ["**"] });
  expect(blockers("gate-approved", edited)).toMatchObject(saying("needs a new approval"));
  expect(blockers("gate-approved", earned(edited))).toEqual([]);
});

test("blocking questions are asked one at a time, the most important first", () => {
  const question = (id, more = {}) => ({ id, question: "Which?", ...more });
  const all = [
    question("low", { impact: "low" }),
    question("medium"),
    question("high", { impact: "high" }),
    question("aside", { blocking: false }),
  ];
  const asked = (...questions) => withQuestions(asking(), ...questions);
  expect(outline(blockers("question-answered", asked(...all)))).toEqual([
    "question-answered .skill/changes/csv/spec.json > human git-skill answer",
  ]);
  expect(blockers("question-answered", asked(...all))).toMatchObject(
    saying('"high" has no answer (2 more'),
  );
  expect(blockers("question-answered", asked(all[0], all[1]))).toMatchObject(saying('"medium"'));
  expect(blockers("question-answered", asked(question("q", { answer: " " })))).toMatchObject(
    saying("no answer."),
  );
  expect(blockers("question-answered", asked(question("q", { answer: "CSV" }), all[3]))).toEqual(
    [],
  );

  const committed = asked(all[1], all[3]);
  for (const change of [asked(), asked(all[0]), asked(question("medium", { blocking: false }))])
    expect(blockers("question-answered", change, { committed })).toMatchObject(
      saying('drops the blocking question "medium"'),
    );
  expect(
    blockers("question-answered", asked(question("medium", { blocking: false, answer: "CSV" })), {
      committed,
    }),
  ).toEqual([]);
});

test.each([
  ["spec.json", undefined, "is missing"],
  [
    "spec.json",
    { decisions: { goal: { selected: " " }, limits: { selected: [] } } },
    "selects nothing for goal, limits",
  ],
  [
    "spec.json",
    { decisions: { goal: { selected: null }, limits: { selected: 0 } } },
    "selects nothing for goal.",
  ],
  ["spec.json", { decisions: { goal: { selected: ["a"] } } }, "selects nothing for limits"],
  ["todo.md", { ...TODO, items: [] }, "has no item"],
  ["todo.md", { ...TODO, items: [{ text: "TBD #rows" }] }, 'the placeholder "TBD"'],
  [
    "spec.json",
    { decisions: { ...SPEC.decisions, goal: { selected: ["a", "TODO"] } } },
    "the placeholder",
  ],
  ["todo.md", { ...TODO, scope: [] }, "has no scope"],
])("%s as %j is incomplete: %s", (file, value, gap) => {
  const change = file === "spec.json" ? asking() : planning();
  const findings = blockers("artifact-complete", withArtifact(change, file, value));
  expect(findings).toMatchObject(saying(gap));
  expect(outline(findings)).toEqual([
    `artifact-complete ${change.folder}/${file} > agent git-skill advance`,
  ]);
  expect(blockers("artifact-complete", change)).toEqual([]);
});

test("some check must be listed, an optional artifact may be missing, and an invalid one says why", () => {
  const none = { rules: { checks: [] } };
  expect(blockers("artifact-complete", planning(), none)).toMatchObject(saying("lists no checks"));
  expect(
    blockers(
      "artifact-complete",
      withArtifact(planning(), "todo.md", { ...TODO, checks: ["make"] }),
      none,
    ),
  ).toEqual([]);

  const noted = started(
    withStage(QUICK, "write", { artifacts: [{ file: "notes.md", kind: "text", optional: true }] }),
  );
  expect(blockers("artifact-complete", noted)).toEqual([]);
  expect(blockers("artifact-complete", withArtifact(noted, "notes.md", false))).toMatchObject(
    saying("is empty"),
  );
  expect(blockers("artifact-complete", withArtifact(noted, "notes.md", true))).toEqual([]);

  const problems = [{ rule: "file-valid" }];
  expect(blockers("file-valid", { ...noted, artifacts: { "notes.md": { problems } } })).toEqual(
    problems,
  );
});

test("a limited stage holds the code to the policy's limits", () => {
  const over = (change, fields) => blockers("size-limit", change, code(fields));
  expect(over(started(), { files: 10, lines: 200 })).toEqual([]);
  expect(over(started(), { lines: 201 })).toHaveLength(1);
  expect(outline(over(started(), { files: 11 }))).toEqual([
    "size-limit > agent git-skill start csv --workflow standard --replace",
  ]);
  expect(over(writing(), { files: 11 })).toEqual([]);
});

test("a writing stage is left with no stray code, and with a baseline", () => {
  const strays = code({ strays: ["-a", "b-c"] });
  expect(outline(blockers("code-in-scope", writing(), strays))).toEqual([
    'code-in-scope -a,b-c > agent git-skill request ./-a b-c -m "<why>"',
  ]);
  expect(blockers("code-in-scope", planning(), strays)).toEqual([]);

  const proved = checked(started());
  const all = (change, more) => blockersAt(stageOf(change), situation(change, more));
  const journal = [{ ...proved.state.journal[0], baseline: undefined }];
  expect(all(proved, code())).toEqual([]);
  expect(rulesOf(all(proved, code({ faults: [{ rule: "file-valid" }] })))).toEqual(["file-valid"]);
  expect(outline(all(withState(proved, { journal }), code()))).toEqual([
    "plan-valid > agent git-skill reopen write",
  ]);
});

test("a writing stage is left with passing evidence for the present code", () => {
  const unproven = (change, more = code()) => blockers("evidence-passing", change, more);
  const change = writing();
  expect(outline(unproven(change))).toEqual(["evidence-passing > agent git-skill check"]);
  expect(unproven(checked(change, { runs: [run("npm test", 1)] }))).toMatchObject(saying("failed"));
  expect(unproven(checked(change, { manifest: [] }))).toMatchObject(saying("an earlier version"));
  expect(unproven(checked(change, { basis: "other" }))).toMatchObject(saying("has no evidence."));
  expect(unproven(checked(change, { change: "other" }))).toHaveLength(1);
  expect(unproven(checked(change))).toEqual([]);
  expect(unproven(planning())).toEqual([]);

  const unticked = withArtifact(change, "todo.md", {
    ...TODO,
    items: [...TODO.items, { text: "More" }],
  });
  expect(unproven(checked(unticked))).toMatchObject(saying('ticked, 1 of 2: "More".'));
});

test("a change's own documents are not the code that evidence is for", () => {
  const change = checked(started({ ...QUICK, folder: ["specs/{name}"] }));
  const manifest = [edit("specs/csv/a.md", null, "x"), ...CODE];
  expect(blockers("evidence-passing", change, code({ manifest }))).toEqual([]);
});

test("zero checks is never a pass, and the repair is where checks are listed", () => {
  const none = { ...code(), rules: { checks: [] } };
  expect(outline(blockers("evidence-passing", checked(started()), none))).toEqual([
    "evidence-passing > human git-skill policy approve",
  ]);
  expect(outline(blockers("evidence-passing", checked(writing()), none))).toEqual([
    "evidence-passing > agent git-skill advance",
  ]);
});

test("a review has a summary, and no blocking finding that is open", () => {
  const reviewed = changeAt(
    "review",
    withStage(QUICK, "review", { artifacts: [{ file: "review.json", kind: "review" }] }),
  );
  const finding = (blocking, status) => ({ title: "Slow", blocking, status });
  const review = (summary, ...findings) =>
    withArtifact(reviewed, "review.json", { summary, findings });
  expect(outline(blockers("findings-resolved", review("Done", finding(true, "open"))))).toEqual([
    "findings-resolved .skill/changes/csv/review.json > agent git-skill reopen write",
  ]);
  expect(
    blockers(
      "findings-resolved",
      review("Done", finding(false, "open"), finding(true, "resolved")),
    ),
  ).toEqual([]);
  expect(
    blockers(
      "findings-resolved",
      withEntry(review("Done", finding(true, "open")), "reopen", "write"),
    ),
  ).toEqual([]);
  expect(blockers("artifact-complete", review(" "))).toMatchObject(saying("has no summary"));
  expect(blockers("artifact-complete", review("Done"))).toEqual([]);
});

const TASKED = withStage(PLANNED, "write", { artifacts: [{ file: "plan.json", kind: "plan" }] });
const TASK = {
  id: "a",
  todo: [1],
  files: ["./src/a.js"],
  acceptance: ["Works"],
  verification: ["make"],
};
const withPlan = (plan, change = changeAt("write", TASKED)) =>
  withArtifact(change, "plan.json", { tasks: [TASK], ...plan });

test.each([
  [{ todo: undefined }, "no task covers TODO item 1", "names no TODO item"],
  [{ todo: [1, 2] }, "names TODO item 2, but there are only 1"],
  [{ acceptance: undefined }, "no acceptance criterion"],
  [{ verification: [] }, "no verification command"],
  [{ produces: ["lib/a.js"] }, "outside the approved scope: lib/a.js"],
  [
    { files: ["src/../a", ".skill/changes/a", "ci/job", "free/a"] },
    "outside the approved scope: src/../a.",
    "no scope allows: .skill/changes/a, ci/job.",
  ],
  [{ files: ["!lib", "{src,lib}/a", "{src/a,src/b}"] }, "scope: {src,lib}/a."],
  [{ depends_on: ["z"] }, "unknown task z"],
])("a task with %j is unsound: %s", (fields, ...problems) => {
  const rules = { protected: ["ci"], guarded: ["**", "!free"] };
  expect(
    blockers("plan-valid", withPlan({ tasks: [{ ...TASK, ...fields }] }), { rules }),
  ).toMatchObject(saying(...problems));
});

test("a plan has tasks, accounts for each layer, and is for the present spec and TODO", () => {
  const sound = withPlan({ bound_to: planBinding(withPlan({})) });
  expect(blockers("plan-valid", sound)).toEqual([]);
  expect(blockers("plan-valid", withPlan({ tasks: [] }))).toEqual([]);
  expect(blockers("artifact-complete", withPlan({ tasks: [] }))).toMatchObject(
    saying("has no task"),
  );

  const outdated = withArtifact(
    withArtifact(sound, "spec.json", { ...SPEC, request: "More" }),
    "todo.md",
    { ...TODO, title: "More" },
  );
  expect(blockers("plan-valid", outdated)).toMatchObject(saying("an older spec.json and todo.md;"));

  const layers = { api: { note: "Untouched" }, ui: { note: " " } };
  expect(
    blockers("plan-valid", withPlan({ layers }), { rules: { layers: ["api", "ui", "db"] } }),
  ).toMatchObject(saying("how ui is", "how db is"));
});

test("a task may wait for a request, and parallel tasks may not share a file", () => {
  const waiting = withPlan({ tasks: [{ ...TASK, files: ["lib/a.js"] }] });
  expect(blockers("plan-valid", withRequest(waiting, "scope-1", ["lib"]))).toEqual([]);

  const tasks = [TASK, { ...TASK, id: "b" }];
  const parallel = approved(changeAt("write", TASKED), "goal", {
    grant: { choice: "multi-agent" },
  });
  expect(isMultiAgent(parallel, trust())).toBe(true);
  expect(blockers("plan-valid", withPlan({ tasks }, parallel))).toMatchObject(
    saying("can run together"),
  );
  expect(blockers("plan-valid", withPlan({ tasks: [TASK, { ...TASK }] }, parallel))).toMatchObject(
    saying("duplicate"),
  );
  expect(blockers("plan-valid", withPlan({ tasks }))).toEqual([]);
});

test("a task is proved by its own commands, with all that it produces", () => {
  const proved = (task, ...runs) =>
    checked(withPlan({}), { tasks: [task], runs: [run("npm test"), ...runs] });
  const unproven = (change) => messagesOf(blockers("evidence-passing", change, code()));
  expect(unproven(proved({ id: "a" }, run("make")))).toEqual([]);
  expect(unproven(proved({ id: "a" }, run("make", 1)))).toEqual(["Task a failed."]);
  expect(unproven(proved({ id: "a", missing: ["out"] }, run("make")))).toEqual(["Task a failed."]);
  expect(unproven(proved({ id: "a" }))).toEqual(["Task a has no evidence."]);
  expect(unproven(proved({ id: "b" }, run("make")))).toEqual(["Task a has no evidence."]);
});

test("with a plan, evidence speaks for the TODO's items", () => {
  const unticked = withArtifact(withPlan({}), "todo.md", { ...TODO, items: [{ text: "Export" }] });
  const proved = checked(unticked, { tasks: [{ id: "a" }], runs: [run("npm test"), run("make")] });
  expect(blockers("evidence-passing", proved, code())).toEqual([]);
  expect(blockers("artifact-complete", proved)).toEqual([]);
});

test("questions hold up only the stage that writes the spec, and an invalid spec drops none", () => {
  const question = { id: "q", question: "Which?" };
  expect(blockers("question-answered", withQuestions(planning(), question))).toEqual([]);
  const invalid = {
    ...asking(),
    artifacts: { "spec.json": { problems: [{ rule: "file-valid" }] } },
  };
  expect(
    blockers("question-answered", invalid, { committed: withQuestions(asking(), question) }),
  ).toEqual([]);
});
