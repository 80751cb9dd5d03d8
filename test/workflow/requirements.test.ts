import { expect, test } from "vitest";
import { PLAN, REVIEW, repoAt, SPEC, TODO } from "../support/repo.ts";

const edited = {
  ...SPEC,
  decisions: { ...SPEC.decisions, behaviour: { selected: "One row per item" } },
};
const statuses = (repo) =>
  Object.fromEntries(
    repo.agent.json("status").changes[0].gates.map(({ gate, status }) => [gate, status]),
  );

test("each category is approved on its own", () => {
  const repo = repoAt("requirements_waiting_confirmation");
  expect(repo.human.json("approve", "goal", "--yes").stage).toBe(
    "requirements_waiting_confirmation",
  );
  expect(statuses(repo)).toMatchObject({ goal: "approved", behaviour: "pending" });
  expect(repo.agent.json("advance").findings).toHaveLength(2);
  expect(repo.human.run("approve", "todo_plan", "--yes").exitCode).toBe(1);
  expect(repo.human.run("approve", "colour", "--yes").exitCode).toBe(2);
  expect(repo.human.json("approve", "--yes").gates.map(({ gate }) => gate)).toEqual([
    "behaviour",
    "boundaries",
  ]);
});

test("editing one category voids it and what follows, and one signature renews them", () => {
  const repo = repoAt("checked");
  repo.artifact("design-spec.json", edited);
  repo.commit();

  const [change] = repo.agent.json("status").changes;
  expect(change).toMatchObject({
    stage: "requirements_waiting_confirmation",
    recorded_stage: "implementation",
  });
  expect(statuses(repo)).toMatchObject({
    goal: "approved",
    behaviour: "stale",
    boundaries: "approved",
    todo_plan: "stale",
  });
  expect(change.stale).toEqual([
    { what: "approval of behaviour", why: "design-spec.json#behaviour changed after approval" },
    { what: "approval of todo_plan", why: "something it builds on changed after approval" },
    { what: "approval of strategy", why: "something it builds on changed after approval" },
    { what: ".skill/changes/csv/plan.json", why: "made for an older design-spec.json" },
    { what: "evidence", why: "what was approved changed since" },
  ]);
  expect(repo.tryCommit({ "src/export.js": "2\n" }).stderr).toContain("[code-in-stage]");
  repo.git("reset", "-q", "--hard");

  expect(repo.agent.json("next").gates).toEqual(["behaviour", "todo_plan", "strategy"]);
  const { stdout } = repo.human.must("approve", "--yes");
  expect(stdout).toMatch(/-.*One row per order[\s\S]*\+.*One row per item/);
  expect([repo.unlocks(), repo.stage()]).toEqual([1, "implementation_plan_generating"]);
  expect(repo.agent.run("advance").stderr).toContain("made for an older design-spec.json");
  repo.artifact("plan.json", PLAN);
  expect(repo.agent.json("advance").stage).toBe("implementation");
  repo.agent.must("check");
  expect(repo.agent.json("advance").stage).toBe("review");
  expect(repo.agent.run("verify", "--draft").exitCode).toBe(0);
});

test("once the fall-back is journalled, restoring the old file does not bring the approval back", () => {
  const repo = repoAt("implementation");
  repo.artifact("design-spec.json", edited);
  repo.agent.run("advance");
  repo.artifact("design-spec.json", SPEC);
  expect(repo.agent.run("advance").exitCode).toBe(1);
  expect(repo.stage()).toBe("requirements_waiting_confirmation");
  repo.human.must("approve", "--yes");
  expect(repo.agent.json("advance").stage).toBe("implementation");
});

test("ticking a box is not an edit, and removing an item is", () => {
  const repo = repoAt("implementation");
  repo.artifact("todo.md", TODO.replace("[ ]", "[x]"));
  expect(repo.stage()).toBe("implementation");
  repo.artifact("todo.md", TODO.replace("Write the exporter", "Do nothing"));
  expect(repo.stage()).toBe("todo_plan_waiting_confirmation");
});

test("previews are listed and bound: to their category, or else to all", () => {
  const repo = repoAt("requirements_waiting_confirmation");
  repo.artifact("previews/behaviour.csv", "id,total\n");
  repo.artifact("previews/overview.png", Buffer.from([0x89, 0, 1]));
  expect(repo.human.must("approve", "--yes").stdout).toMatch(
    /previews\/overview.png[\s\S]*previews\/behaviour.csv/,
  );

  repo.artifact("previews/behaviour.csv", "id\n");
  expect(statuses(repo)).toMatchObject({ goal: "approved", behaviour: "stale" });
  repo.artifact("previews/overview.png", null);
  expect(statuses(repo)).toMatchObject({ goal: "stale", boundaries: "stale" });
});

test("a preview that git ignores is not committed", () => {
  const repo = repoAt("requirements_waiting_confirmation");
  repo.write({ ".git/info/exclude": "*.env\n" });
  repo.artifact("previews/prod.env", "TOKEN=1\n");
  repo.artifact("previews/page.html", "<p>Hello</p>\n");
  repo.agent.run("advance");
  expect(repo.git("ls-files", ".skill/changes/csv/previews")).toBe(
    ".skill/changes/csv/previews/page.html",
  );
});

test("a decision outside the categories cannot be added unseen", () => {
  const repo = repoAt("todo_plan_generating");
  repo.artifact("design-spec.json", {
    ...SPEC,
    decisions: { ...SPEC.decisions, security: { selected: "None needed" } },
  });
  expect(repo.stage()).toBe("requirements_waiting_confirmation");
  expect(repo.human.must("approve", "--yes").stdout).toContain("None needed");
});

test("a rejection's reason reaches the agent, and the other categories hold", () => {
  const repo = repoAt("requirements_waiting_confirmation");
  repo.human.must("approve", "goal", "--yes");
  expect(repo.human.run("reject", "behaviour").exitCode).toBe(2);
  repo.human.must("reject", "behaviour", "-m", "One row per item");
  expect(repo.agent.json("next")).toMatchObject({
    stage: "requirements_discovery",
    rejections: [{ gate: "behaviour", reason: "One row per item" }],
  });
  expect(statuses(repo)).toMatchObject({ goal: "approved", behaviour: "rejected" });

  repo.artifact("design-spec.json", edited);
  repo.human.must("approve", "--yes");
  expect(repo.agent.json("next").rejections).toBeUndefined();
});

test("rejecting the result returns to implementation with earlier approvals intact", () => {
  const repo = repoAt("review");
  expect(repo.tryCommit({ "src/export.js": "2\n" }).stderr).toContain(
    "git-skill reopen implementation",
  );
  expect(repo.human.json("reject", "-m", "Add a header").stage).toBe("implementation");
  expect(repo.agent.run("next").stdout).toContain("Add a header");
  repo.commit();
  expect(repo.agent.run("advance").exitCode).toBe(1);
  repo.agent.must("check");
  expect(repo.agent.must("advance").stdout).toContain("The code has been reworked");
  expect([repo.human.json("approve", "--yes").stage, repo.unlocks()]).toEqual(["complete", 1]);
  expect(repo.agent.json("next").summary).toContain("csv is approved and archived");
  expect(repo.agent.run("verify").exitCode).toBe(0);
});

test("reopen voids that stage's approvals and later ones, and never goes forward", () => {
  const repo = repoAt("implementation");
  expect(repo.agent.run("reopen", "review").exitCode).toBe(1);
  expect(repo.agent.run("reopen", "nowhere").exitCode).toBe(2);
  repo.agent.must("reopen", "strategy_waiting_confirmation");
  expect(statuses(repo)).toMatchObject({ todo_plan: "approved", strategy: "stale" });
  repo.human.must("approve", "strategy=multi-agent", "--yes");
  expect(repo.agent.json("status").changes[0].gates).toContainEqual(
    expect.objectContaining({ choice: "multi-agent" }),
  );
});

test("an open blocking finding stops completion whatever the score, and a removed one is shown", () => {
  const repo = repoAt("review");
  const minor = Array.from({ length: 300 }, (_, index) => ({
    title: `Minor ${index}`,
    blocking: false,
    status: "open",
  }));
  const [leak, crash] = ["Leaks addresses", "Crashes on none"].map((title) => ({
    title,
    blocking: true,
    status: "open",
  }));
  repo.artifact("review.json", { ...REVIEW, score: 100, findings: [...minor, leak, crash] });
  expect(
    repo.agent.json("advance").findings.filter(({ rule }) => rule === "findings-resolved"),
  ).toHaveLength(2);
  expect([repo.human.run("approve", "--yes").exitCode, repo.unlocks()]).toEqual([1, 0]);

  repo.artifact("review.json", {
    ...REVIEW,
    findings: [...minor, { ...crash, status: "resolved" }],
  });
  const { stdout } = repo.human.must("approve", "--yes");
  expect(stdout).toMatch(/removed, not resolved.*\n.*Leaks addresses\n/);
  expect(stdout).toContain("Minor 299");
  const statement = repo
    .list(`${repo.archived()}/approvals`)
    .find((name) => /^result-\w+\.json$/.test(name));
  expect(
    JSON.parse(repo.read(`${repo.archived()}/approvals/${statement}`)).gates[0].removed_blockers,
  ).toEqual(["Leaks addresses"]);
});
