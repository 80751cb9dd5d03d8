import { expect, test } from "vitest";
import { repoAt, SPEC } from "../support/repo.ts";

const refunds = {
  id: "refunds",
  question: "Do refunds appear?",
  impact: "high",
  blocking: true,
  source: "export all orders",
  why: "It changes the totals.",
  fallback: "None.",
};
const name = { id: "name", question: "What is the file called?", impact: "low", blocking: true };
const sorting = {
  id: "sorting",
  question: "Which order?",
  impact: "high",
  blocking: false,
  fallback: "As on the page.",
};

test("next gives only the most important question, and a blocking one stops advance", () => {
  const repo = repoAt("requirements_discovery");
  const ask = (...questions) => repo.artifact("design-spec.json", { ...SPEC, questions });
  ask(sorting, name, refunds);
  expect(repo.agent.json("advance").findings).toMatchObject([{ rule: "question-answered" }]);
  expect(repo.agent.json("next")).toMatchObject({ actor: "human", question: refunds });
  const { stdout } = repo.agent.run("next");
  expect([refunds, name, sorting].map(({ question }) => stdout.includes(question))).toEqual([
    true,
    false,
    false,
  ]);

  ask(sorting, name, { ...refunds, answer: "No" });
  expect(repo.agent.json("next").question.id).toBe("name");
  ask(sorting, { ...name, answer: "orders.csv" }, { ...refunds, answer: "No" });
  expect(repo.agent.json("advance").stage).toBe("requirements_waiting_confirmation");
  expect(repo.human.must("approve", "--yes").stdout).toContain("As on the page.");
});

test.each([
  ["deleting it", []],
  ["calling it optional", [{ ...refunds, blocking: false }]],
  ["renaming it", [{ ...refunds, id: "other", answer: "Yes" }]],
])("%s does not get round an unanswered question", (_, questions) => {
  const repo = repoAt("requirements_discovery");
  repo.artifact("design-spec.json", { ...SPEC, questions: [refunds] });
  repo.commit();

  repo.artifact("design-spec.json", { ...SPEC, questions });
  expect(repo.agent.json("advance").findings).toMatchObject([{ rule: "question-answered" }]);
  expect(repo.human.run("approve", "--yes").exitCode).toBe(1);
  expect(repo.unlocks()).toBe(0);
  expect(repo.agent.json("next")).toMatchObject({
    stage: "requirements_discovery",
    blockers: [{ rule: "question-answered" }],
  });
  expect(repo.tryCommit().stderr).toContain("[question-answered]");

  repo.artifact("design-spec.json", { ...SPEC, questions: [{ ...refunds, answer: "No" }] });
  repo.agent.must("advance");
});

test("a question raised later stops the work, and its answer voids no approval", () => {
  const repo = repoAt("implementation");
  repo.artifact("design-spec.json", { ...SPEC, questions: [refunds] });
  expect(repo.agent.run("advance").stderr).toContain("back in requirements_discovery");
  repo.artifact("design-spec.json", { ...SPEC, questions: [{ ...refunds, answer: "No" }] });
  expect(repo.agent.json("advance").stage).toBe("implementation");
});
