import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseTodo } from "../../lib/store/parse/todo.ts";
import { answerMeant } from "../../lib/workflow/artifacts.ts";
import { kindOf } from "../../lib/workflow/kinds/registry.ts";
import { isPlaceholder } from "../../lib/workflow/trace/placeholders.ts";
import { keyOf, signerLine } from "../support/people.ts";
import { numbered, repoAt, SPEC, TODO } from "../support/repo.ts";

const REFUNDS = {
  id: "refunds",
  question: "Are $(touch ran) refunds listed?",
  source: "all orders",
  options: ["Yes", "No"],
  recommended: "Yes, for the totals",
};

test("a question notifies the person, and wait sleeps until they answer it", async () => {
  const repo = repoAt("requirements_discovery");
  const told = join(repo.home, "told");
  repo.git("config", "--global", "skill.notify", 'echo "$SKILL_MESSAGE" >>told');
  repo.write({ "shared.config": "[skill]\nnotify = echo included >>told\n" });
  repo.git("config", "include.path", "../shared.config");
  repo.artifact("design-spec.json", { ...SPEC, questions: [REFUNDS] });
  repo.agent.run("advance");
  repo.agent.run("advance");
  expect(repo.agent.json("wait", "--timeout", "0s").outcome).toBe("timed_out");

  const unanswered = repo.human.run("answer");
  expect(unanswered.exitCode).toBe(2);
  expect(unanswered.stderr).toMatch(
    /1\. Yes[\s\S]*Recommended: Yes, for the totals[\s\S]*From: all orders/,
  );
  for (const args of [["nothing", "Yes"], ["refunds"], ["refunds", " "], ["refunds", "TBD"]])
    expect(repo.human.run("answer", ...args).exitCode).toBe(2);

  const waited = repo.agent.sh(
    "git-skill wait --timeout 30s 2>.git/waiting & until grep -qs Waiting .git/waiting; do sleep 0.05; done; echo 2 | git-skill answer >/dev/null; wait $!",
  );
  expect(waited).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("Answered, refunds: No"),
  });
  expect(repo.human.run("answer", "Again").stderr).toContain("no open question");
  expect(readFileSync(told, "utf8")).toBe(`csv waits for you: ${REFUNDS.question}\n`);
  expect(existsSync(join(repo.home, "ran"))).toBe(false);

  expect(repo.human.must("approve", "--yes").stdout).toContain("answer: No");
  expect(repo.human.json("answer", "refunds", "1").next.stage).toBe(
    "requirements_waiting_confirmation",
  );
  expect(repo.human.must("approve", "--yes").stdout).toContain("answer: Yes");
});

test("each further question notifies the person, and so do a gate and a request for scope", async () => {
  const notifying = (repo) => {
    repo.git("config", "--global", "skill.notify", 'echo "$SKILL_MESSAGE" >told');
    const told = () => readFileSync(join(repo.home, "told"), "utf8");
    return (awaited) =>
      expect.poll(told, { timeout: 10_000 }).toBe(`csv waits for you: ${awaited}\n`);
  };
  const asking = repoAt("requirements_discovery");
  const toldOf = notifying(asking);
  const dates = { id: "dates", question: "What stands for no date?", options: ["TBD", "Nothing"] };
  asking.artifact("design-spec.json", { ...SPEC, questions: [REFUNDS, dates] });
  asking.agent.must("answer", "refunds", "Yes");
  await toldOf(dates.question);
  asking.agent.must("answer", "dates", "TBD");
  asking.agent.must("advance");
  await toldOf("goal, behaviour, boundaries");

  const building = repoAt("implementation");
  await notifying(building)(building.agent.json("request", "README.md", "-m", "Docs").gate);
});

test("comments are tied and answered, and the next screen leaves out a teammate's edit", () => {
  const repo = repoAt("initialised");
  repo.git("switch", "-qc", "fix");
  repo.agent.must("start", "fix", "-w", "quick", "-m", "Mend line 2");
  repo.commit({ "src/orders.js": numbered({ 2: "first try" }) });
  repo.agent.must("check");
  expect(repo.human.run("reject", "-m", "todo:1 No").exitCode).toBe(2);
  const { next, notices } = repo.human.json(
    "reject",
    "-m",
    "src/orders.js:2 Wrong",
    "-m",
    "10:30 is late",
  );
  expect(next.comments).toEqual([
    {
      id: "c1",
      gate: "result",
      text: "src/orders.js:2 Wrong",
      path: "src/orders.js",
      line: 2,
      quote: "first try",
    },
    { id: "c2", gate: "result", text: "10:30 is late" },
  ]);
  expect(notices).toBeUndefined();
  const added = repo.human.must("reject", "-m", "orders.js:2 Too", "-m", "#nope Nor this").stdout;
  expect(added).toMatch(/no file orders.js[\s\S]*no requirement #nope[\s\S]*\[c1\][\s\S]*\[c4\]/);
  expect(repo.human.run("approve", "--yes").stderr).toContain("[comment-answered]");

  repo.git("switch", "-q", "main");
  repo.quickChange("other", { "src/orders.js": numbered({ 30: "a teammate's" }) });
  repo.git("switch", "-q", "fix");
  repo.git("merge", "-q", "--no-edit", "main");
  repo.agent.must("check");
  expect(repo.agent.run("advance").stderr).toContain("[comment-answered]");

  expect(repo.agent.run("reply", "c1", "-m", "TBD").stderr).toContain("placeholder");
  expect(repo.agent.run("reply", "c5", "-m", "Done").exitCode).toBe(2);
  expect(repo.agent.must("reply", "c1", "-m", "Mended\nWARNING").stdout).toContain(
    "Still to answer: c2",
  );
  expect(repo.agent.json("next").blockers).toEqual([]);
  repo.commit({ "src/orders.js": numbered({ 2: "second try", 30: "a teammate's" }) });
  repo.agent.must("check");
  const screen = repo.human.must("approve", "--yes").stdout;
  expect(screen).toMatch(
    /c1.*Wrong[\s\S]*reply: Mended\\nWARNING[\s\S]*c2.*late\n.*NO REPLY[\s\S]*since the last look[\s\S]*-first try\n.*\+second try[\s\S]*Mend line 2/,
  );
  expect(screen).not.toContain("teammate");
  repo.agent.must("verify");
});

test("a comment on a TODO item comes back with the TODO's edit", () => {
  const repo = repoAt("todo_plan_waiting_confirmation");
  const { next } = repo.human.json("reject", "-m", "todo:1 Stream it");
  expect(next.comments).toMatchObject([{ item: 1, quote: "Write the exporter" }]);
  repo.artifact("todo.md", TODO.replace("the exporter", "a stream"));
  expect(repo.human.must("approve", "--yes").stdout).toMatch(
    /Stream it[\s\S]*since the last look: todo.md[\s\S]*\+- \[ \] Write a stream/,
  );
});

test("a request for scope follows the gate that approved the scope, whatever its name", () => {
  const repo = repoAt("initialised");
  const stages = [
    {
      id: "plan",
      artifacts: [{ file: "todo.md", kind: "todo" }],
      gates: [{ id: "design", subjects: ["todo.md"] }],
    },
    { id: "build", writes: true },
    { id: "sign", gates: [{ id: "result" }] },
    { id: "done", end: true },
  ];
  repo.signPolicy({
    ".skill/workflows/own.yaml": { schema_version: 1, name: "own", stages },
    ".skill/allowed_signers": signerLine("alice") + signerLine("bob"),
    ".skill/policy.yaml": `${repo.read(".skill/policy.yaml")}gates:\n  design: { people: [bob@example.com] }\n  todo_plan: { people: [alice@example.com] }\n`,
  });
  const asBob = ["--yes", "--key", keyOf("bob")];
  repo.agent.must("start", "csv", "-w", "own");
  repo.artifact("todo.md", TODO);
  repo.human.must("approve", ...asBob);
  const { gate } = repo.agent.json("request", "README.md", "-m", "Docs");
  expect(repo.human.run("approve", gate, "--yes").exitCode).toBe(1);
  repo.human.must("approve", gate, ...asBob);
  repo.commit({ "README.md": "In scope now\n" });
});

test("a number picks an option, unless the options hold numbers", () => {
  expect(["2", "3", "0", "2 days"].map((typed) => answerMeant(REFUNDS, typed))).toEqual([
    "No",
    "3",
    "0",
    "2 days",
  ]);
  expect(answerMeant({ options: ["2 days", "1 day"] }, "2")).toBe("2");
});

test("a TODO's reasoning and a finding's title may not be placeholders", async () => {
  const placeholders = (kind, value) => kindOf({ kind }).statements(value).filter(isPlaceholder);
  const inTodo = async (text) =>
    placeholders("todo", (await parseTodo(`${text}\n\n- [ ] Write\n`)).value.todo);
  expect(await inTodo("**Approach:** TBD\n**Turned down**: ?\n\n**Risks:**\nTODO")).toEqual([
    "TBD",
    "?",
    "TODO",
  ]);
  for (const text of [
    "## Risks\n\nTBD",
    "## 风险\n- TBD\n## 任务",
    "**方案：** TBD\n\nMore",
    "**Plan**\n\nTBD",
  ])
    expect(await inTodo(text)).toEqual(["TBD"]);
  expect(await inTodo("# TODO\n\nTODO:\n\n## Dates\n\nA missing one shows as\n\nTBD")).toEqual([]);
  expect(await inTodo("**Risks:** TBD dates\n\n```\n**Approach:** TBD\n```")).toEqual([]);
  expect(placeholders("review", { summary: "Done", findings: [{ title: "TBD" }] })).toEqual([
    "TBD",
  ]);
});

test("a comment picks its requirement's gate, and the next screen shows each category's edit", () => {
  const repo = repoAt("requirements_discovery");
  const specify = (text, boundary) =>
    repo.artifact("design-spec.json", {
      ...SPEC,
      decisions: {
        ...SPEC.decisions,
        behaviour: { selected: [{ id: "rows", text, example: "2 -> 2" }] },
        boundaries: { selected: boundary },
      },
    });
  specify("One row", "No PDF");
  repo.agent.must("advance");
  const { next } = repo.human.json("reject", "-m", "#rows should be two");
  expect(next.comments).toMatchObject([{ gate: "behaviour" }]);
  specify("One row", "No XML");
  expect(repo.human.must("approve", "behaviour", "--yes").stdout).toContain(
    "The edits are in boundaries, not in behaviour.",
  );
  repo.human.must("reject", "-m", "#rows is still one");
  specify("Two rows", "No JSON");
  const screen = repo.human.must("approve", "--yes").stdout;
  expect(screen).toMatch(
    /last look: behaviour[\s\S]*\+.*Two rows[\s\S]*last look: boundaries[\s\S]*\+No JSON/,
  );
  expect(screen).not.toMatch(/last look: goal|not been edited/);
  repo.agent.must("verify");
});

test("comments on a rejected request for scope reach the next screen", () => {
  const repo = repoAt("implementation");
  repo.agent.must("request", "NOTES.md", "-m", "Notes");
  repo.human.must("reject", "-m", "Use the README");
  repo.agent.must("reply", "c1", "-m", "Asked for it");
  const { gate } = repo.agent.json("request", "README.md", "-m", "Docs");
  expect(repo.human.must("approve", gate, "--yes").stdout).toMatch(
    /Use the README\n.*reply: Asked for it/,
  );
});
