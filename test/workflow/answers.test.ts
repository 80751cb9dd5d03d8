import { expect, test } from "vitest";
import { alteredQuestions, describeAlteration } from "../../lib/workflow/answers.ts";
import { keyOf, signerLine } from "../support/people.ts";
import { REVIEW, repoAt, SPEC, TODO } from "../support/repo.ts";

const refunds = { id: "refunds", question: "Are refunds listed?", answer: "NEVER" };
const order = { id: "order", question: "Which order?", blocking: false, fallback: "As shown." };

const ask = (repo, ...questions) => repo.artifact("design-spec.json", { ...SPEC, questions });
const gatesThatAre = (repo, wanted) =>
  repo.agent
    .json("status")
    .changes[0].gates.filter(({ status }) => status === wanted)
    .map(({ gate }) => gate);

test.each([
  [
    "reversing an answer",
    [{ ...refunds, answer: "ALWAYS" }, order],
    'the answer to "refunds" changed',
  ],
  ["blanking it", [{ ...refunds, answer: " " }, order], 'the answer to "refunds" was removed'],
  [
    "rewording its question",
    [{ ...refunds, question: "Hidden?" }, order],
    'the question "refunds" changed',
  ],
  ["renaming it", [{ ...refunds, id: "other" }, order], 'the question "refunds" was removed'],
  ["deleting an open question", [refunds], 'the question "order" was removed'],
  [
    "editing a fallback",
    [refunds, { ...order, fallback: "Any." }],
    'the fallback for "order" changed',
  ],
  ["a first answer", [refunds, { ...order, answer: "By date" }], undefined],
  ["a new question, in any place", [{ id: "new", question: "New?" }, order, refunds], undefined],
  ["a note on a question", [{ ...refunds, why: "Totals", impact: "low" }, order], undefined],
])("what %s does to a signature", (_, questions, alteration) => {
  const change = {
    workflow: { stages: [{ artifacts: [{ file: "spec.json", kind: "spec" }] }] },
    artifacts: { "spec.json": { value: { questions } } },
  };
  const grant = {
    questions: [refunds, { id: "order", question: order.question, fallback: order.fallback }],
  };
  const said = alteredQuestions(change, grant).map((one) => describeAlteration(change, one));
  expect(said).toEqual(alteration ? [alteration] : []);
});

test("an answer is approved from the screen that first shows it", () => {
  const repo = repoAt("requirements_discovery");
  ask(repo, refunds, order);
  expect(repo.human.must("approve", "--yes").stdout).toMatch(
    /answer: NEVER[\s\S]*fallback: As shown/,
  );

  ask(repo, refunds, { ...order, answer: "By date" });
  repo.artifact("todo.md", TODO);
  expect(repo.agent.json("advance").stage).toBe("todo_plan_waiting_confirmation");
  expect(repo.agent.json("review").changes[0].questions).toMatchObject([
    { signed: true },
    { signed: false },
  ]);
  ask(repo, refunds, { ...order, answer: "By name" });
  const screen = repo.human.must("approve", "--yes").stdout;
  expect(screen).toMatch(/WARNING: Answers that were recorded, then changed.*\n.*\n.*By date/);
  expect(screen).toMatch(/as the agent recorded them\n.*\n.*answer: By name/);

  ask(repo, refunds, { ...order, answer: "By date" });
  expect(gatesThatAre(repo, "stale")).toEqual(["todo_plan", "strategy"]);
  ask(repo, { ...refunds, answer: "ALWAYS" }, { ...order, answer: "By name" });
  expect(gatesThatAre(repo, "approved")).toEqual([]);
  expect(repo.agent.run("advance").stderr).toContain(
    'the answer to "refunds" changed after approval',
  );
  expect(repo.agent.json("review").changes[0].gates[0]).toMatchObject({
    status: "stale",
    changed_since: [{ body: expect.stringContaining("answer: NEVER") }],
  });

  const renewal = repo.human.must("approve", "--yes").stdout;
  expect(renewal).toMatch(/answer: ALWAYS[\s\S]*What was signed:\n.*\n.*answer: NEVER/);
  expect(renewal).not.toContain("WARNING");
  expect(repo.stage()).toBe("implementation_plan_generating");
});

test("a request signs only the answers that are new, and the hooks hold to them", () => {
  const repo = repoAt("implementation");
  ask(repo, refunds);
  repo.agent.must("request", "README.md", "-m", "Docs");
  expect(repo.human.must("approve", "--yes").stdout).toContain("answer: NEVER");
  repo.agent.must("request", "NOTES.md", "-m", "Notes");
  repo.agent.must("reopen", "strategy_waiting_confirmation");
  repo.human.must("approve", "strategy", "--yes");
  expect(repo.human.must("approve", "--yes").stdout).not.toContain("NEVER");

  ask(repo, { ...refunds, answer: "ALWAYS" });
  repo.commit();
  const [first, second] = ["README.md", "NOTES.md"].map((path) =>
    repo.git("grep", "-l", path, "--", ".skill/changes/csv/requests").replace(/.*\/|\.json/g, ""),
  );
  expect(gatesThatAre(repo, "stale")).toEqual(["strategy", first]);
  expect(gatesThatAre(repo, "approved")).toContain(second);
  expect(repo.tryCommit({ "src/export.js": "1\n" }).stderr).toContain("[code-in-stage]");
});

test("a change cannot be completed with an answer other than the one signed with its result", () => {
  const repo = repoAt("checked");
  const before = repo.head();
  ask(repo, refunds);
  repo.artifact("review.json", REVIEW);
  expect(repo.human.must("approve", "--yes").stdout).toContain("answer: NEVER");

  const spec = `${repo.archived()}/design-spec.json`;
  const signed = repo.read(spec);
  repo.git("switch", "-qc", "squashed");
  repo.git("reset", "-q", "--soft", before);
  const refused = repo.tryCommit({ [spec]: signed.replace("NEVER", "ALWAYS") });
  expect(refused.stderr).toContain("[question-answered]");
  repo.commit({ [spec]: signed });
  repo.agent.must("verify");
});

test("a first answer between two people's signatures costs neither", () => {
  const repo = repoAt("requirements_discovery");
  repo.signPolicy({
    ".skill/allowed_signers": repo.read(".skill/allowed_signers") + signerLine("bob"),
    ".skill/policy.yaml": `${repo.read(".skill/policy.yaml")}gates: {goal: {required: 2}}\n`,
  });
  ask(repo, order);
  repo.human.must("approve", "--yes");
  ask(repo, { ...order, answer: "By date" });
  repo.human.must("approve", "--key", keyOf("bob"), "--yes");
  expect(repo.stage()).toBe("todo_plan_generating");
  ask(repo, { ...order, answer: "By name" });
  expect(gatesThatAre(repo, "approved")).toEqual(["behaviour", "boundaries"]);
});
