import { describe, expect, test } from "vitest";
import { callHook } from "../agents/support.ts";
import { PLAN, REVIEW, repoAt, TASK, TODO } from "../support/repo.ts";

const plan = (...tasks) => ({ schema_version: 1, tasks });
const task = (id, fields = {}) => ({
  ...TASK,
  id,
  files: [`src/${id}.js`],
  verification: [`test -f src/${id}.js`],
  ...fields,
});
const boxes = (repo) => repo.read(".skill/changes/csv/todo.md").match(/\[.\]/g).join("");

function withThreeItems(strategy) {
  const repo = repoAt("todo_plan_generating");
  repo.artifact("todo.md", `${TODO}- [ ] Add the button\n- [ ] Join them\n`);
  repo.human.must("approve", "todo_plan", `strategy=${strategy}`, "--yes");
  return repo;
}

describe("the plan validator", () => {
  test("refuses each fault by name, and accepts the mended plan", () => {
    const repo = repoAt("implementation_plan_generating");
    const faults = [
      [plan(task("a", { todo: [] })), "no task covers TODO item 1"],
      [plan(TASK, task("a", { todo: undefined })), "task a names no TODO item"],
      [plan(task("a", { todo: [1, 2] })), "names TODO item 2, but there are only 1"],
      [plan(task("a", { acceptance: [] })), "task a has no acceptance"],
      [plan(task("a", { verification: undefined })), "task a has no verification"],
      [plan(task("a"), task("a")), "the task id a is a duplicate"],
      [plan(task("a", { depends_on: ["z"] })), "unknown task z"],
      [
        plan(
          task("x", { depends_on: ["a"] }),
          task("a", { depends_on: ["b"] }),
          task("b", { depends_on: ["a"] }),
        ),
        "cycle: a -> b -> a",
      ],
      [plan(task("a", { files: ["package.json"] })), "outside the approved scope: package.json"],
      [plan(task("a", { files: [".skill/policy.yaml"] })), "no scope allows: .skill/policy.yaml"],
      [
        { ...PLAN, bound_to: { "design-spec.json": "sha256:0", "todo.md": "sha256:0" } },
        "made for an older design-spec.json and todo.md",
      ],
    ];
    for (const [written, message] of faults) {
      repo.artifact("plan.json", written);
      const { exitCode, stderr } = repo.agent.run("advance");
      expect([exitCode, stderr]).toEqual([1, expect.stringContaining(message)]);
      expect(stderr).toContain("[plan-valid]");
    }
    repo.artifact("plan.json", plan(task("a"), task("b", { files: ["src/a.js"] })));
    expect(repo.agent.json("advance").stage).toBe("implementation");
    expect(Object.keys(JSON.parse(repo.read(".skill/changes/csv/plan.json")).bound_to)).toEqual([
      "design-spec.json",
      "todo.md",
    ]);
  });

  test("refuses a missing baseline", () => {
    const repo = repoAt("implementation");
    const state = JSON.parse(repo.read(".skill/changes/csv/state.json"));
    state.journal.at(-1).baseline = undefined;
    repo.git("reset", "-q", "--soft", "HEAD~");
    repo.artifact("state.json", state);
    expect(repo.tryCommit().stderr).toContain("no baseline");

    repo.commit({}, "hooks-off");
    expect(repo.agent.run("advance").stderr).toContain("no baseline");
    repo.agent.must("reopen", "implementation");
    expect(repo.agent.json("status").changes[0].baseline).toMatch(/^\w{40}$/);
  });

  test("wants each of the policy's layers accounted for", () => {
    const repo = repoAt("implementation_plan_generating");
    repo.setPolicy("layers: [api, migrations]\n");
    const api = { touched: true, note: "A new endpoint" };
    repo.artifact("plan.json", { ...PLAN, layers: { api } });
    expect(repo.agent.run("advance").stderr).toContain("how migrations is touched");
    repo.artifact("plan.json", {
      ...PLAN,
      layers: { api, migrations: { touched: false, note: "No schema change" } },
    });
    repo.agent.must("advance");
  });
});

test("progress comes from evidence, and the boxes follow it", () => {
  const repo = withThreeItems("single-agent");
  repo.artifact("plan.json", plan(task("a"), task("b", { todo: [2, 3], produces: ["src/b.css"] })));
  expect(repo.agent.json("advance").next.tasks.map(({ id }) => id)).toEqual(["a"]);

  repo.artifact("todo.md", repo.read(".skill/changes/csv/todo.md").replaceAll("[ ]", "[x]"));
  expect(repo.agent.run("advance").exitCode).toBe(1);
  expect(boxes(repo)).toBe("[ ][ ][ ]");

  repo.commit({ "src/a.js": "a\n", "src/b.js": "b\n" });
  expect(repo.agent.json("check", "a").next.command).toBe("git-skill check b");
  expect(boxes(repo)).toBe("[x][ ][ ]");
  expect(repo.agent.run("check", "b").stderr).toContain("has not produced src/b.css");
  expect(repo.agent.json("status").changes[0].tasks).toEqual([
    { id: "a", status: "done", evidence: "passed" },
    { id: "b", status: "failed", evidence: "failed" },
  ]);

  repo.commit({ "src/b.css": "b\n" });
  const { next } = repo.agent.json("check", "b");
  expect([next.command, next.tasks, boxes(repo)]).toEqual([
    "git-skill check",
    undefined,
    "[x][x][x]",
  ]);
  expect(repo.agent.json("status").changes[0].tasks).toEqual([
    { id: "a", status: "ready", evidence: "stale" },
    { id: "b", status: "done", evidence: "passed" },
  ]);
  expect(repo.agent.json("review").changes[0].tasks).toMatchObject([
    { status: "stale" },
    { status: "passed" },
  ]);
  expect(repo.agent.must("status").stdout).toContain("evidence for task a: the code changed since");
  expect(repo.agent.run("advance").stderr).toContain("Task a has no evidence");
  repo.agent.must("check");
  expect([repo.agent.json("advance").stage, boxes(repo)]).toEqual(["review", "[x][x][x]"]);
});

test("parallel tasks run in their own worktrees and merge back with no conflict", () => {
  const repo = withThreeItems("multi-agent");
  const last = task("c", { todo: [3], depends_on: ["a", "b"], files: ["src/a.js", "src/c.js"] });
  repo.artifact("plan.json", plan(task("a"), task("b", { todo: [2], files: ["src/*.js"] }), last));
  expect(repo.agent.run("advance").stderr).toContain("tasks a and b can run together");
  repo.artifact("plan.json", plan(task("a"), task("b", { todo: [2] }), last));
  expect(repo.agent.json("advance").next.tasks.map(({ id }) => id)).toEqual(["a", "b"]);

  const trees = { a: repo.worktree("task/a"), b: repo.worktree("task/b") };
  expect(trees.b.agent.json("next")).toMatchObject({
    tasks: [{ id: "b" }],
    command: "git-skill check b",
  });
  expect(repo.agent.must("next").stdout).toMatch(/Wait for its agent.*Task b is under way in \//s);

  for (const [id, tree] of Object.entries(trees)) {
    tree.commit({ [`src/${id}.js`]: `${id}\n` });
    const { stdout } = tree.agent.must("check", id);
    expect(stdout).toContain(`Task ${id} is proven here. Say so, and stop`);
    expect(stdout).not.toContain("Next (");
    tree.agent.must("request", `${id}.lock`, "-m", "A lockfile");
  }
  const claim = { session_id: "s", stop_hook_active: false, last_assistant_message: "All done." };
  const gate = { SKILL_COMPLETION_GATE: "1" };
  expect(callHook(trees.a, ["stop", "--agent", "claude"], claim, gate)).toBeUndefined();
  const { stdout } = repo.agent.must("status");
  expect(stdout).toContain("2 of 3 done, 2 of them in other worktrees");
  expect(stdout).toContain(`Task a is proven in ${trees.a.top}.`);
  expect(trees.a.agent.must("status").stdout).toMatch(/2 of 3 done.*\n.*is for task a\n/);

  for (const id of ["a", "b"]) {
    const { command } = repo.agent.json("next");
    expect(command).toBe(`git merge --no-edit task/${id}`);
    expect(repo.agent.sh(command).exitCode).toBe(0);
  }
  expect(repo.agent.json("next").tasks.map(({ id }) => id)).toEqual(["c"]);
  expect(repo.agent.must("status").stdout).toContain("0 of 3 done, 2 more passed on earlier code");

  // A task that fails after its merge is mended here, although its worktree still shows a pass.
  repo.commit({ "src/b.js": null });
  expect(repo.agent.run("check", "b").exitCode).toBe(1);
  expect(repo.agent.json("next").command).toBe("git-skill check b");

  repo.commit({ "src/b.js": "b\n", "src/c.js": "c\n" });
  repo.agent.must("check");
  repo.artifact("review.json", REVIEW);
  expect(repo.human.json("approve", "result", "--yes").stage).toBe("complete");
  expect(trees.a.agent.json("next")).toMatchObject({
    summary: expect.stringContaining("Nothing is left to write here"),
    command: null,
  });
  expect(repo.agent.run("verify").exitCode).toBe(0);
});

test("a request for more scope has its own gate, while other work goes on", () => {
  const repo = repoAt("implementation");
  const refused = repo.tryCommit({ "package-lock.json": "{}\n" });
  expect(refused.stderr).toContain("git-skill request package-lock.json");
  repo.git("stash", "-q");
  const { gate } = repo.agent.json("request", "package-lock.json", "-m", "A new dependency");
  expect(repo.agent.json("next")).toMatchObject({
    stage: "implementation",
    actor: "agent",
    requests: [gate],
  });
  repo.commit({ "src/export.js": "1\n" });

  repo.git("stash", "pop", "-q");
  expect(repo.tryCommit().exitCode).toBe(1);
  expect(repo.human.must("approve", "--yes").stdout).toContain("A new dependency");
  repo.commit();
  expect(repo.agent.json("status").changes[0].files).toEqual([
    "package-lock.json",
    "src/export.js",
  ]);

  repo.artifact(`requests/${gate}.json`, {
    schema_version: 1,
    paths: ["**"],
    reason: "A new dependency",
  });
  repo.commit();
  expect(repo.tryCommit({ "README.md": "Wider\n" }).stderr).toContain("[code-in-scope]");
});

test("a task that needs a requested path waits, and once no other is left the person is next", () => {
  const repo = repoAt("implementation");
  const { gate } = repo.agent.json("request", "config.js", "-m", "A shared constant");
  repo.artifact("plan.json", plan(task("a", { files: ["src/a.js", "config.js"] }), task("b")));
  repo.agent.run("advance");
  expect(repo.agent.json("next")).toMatchObject({ stage: "implementation", tasks: [{ id: "b" }] });
  repo.commit({ "src/b.js": "b\n" });
  expect(repo.agent.json("check", "b").next).toMatchObject({
    actor: "human",
    command: `git-skill approve ${gate}`,
  });
  expect(repo.tryCommit({ "config.js": "1\n" }).stderr).toContain("It has been requested");
  repo.human.must("approve", gate, "--yes");
  expect(repo.agent.json("next").command).toBe("git-skill check a");
});

test("a template is an incomplete artifact, which opens nothing", () => {
  for (const point of [
    "requirements_discovery",
    "todo_plan_generating",
    "implementation_plan_generating",
  ]) {
    expect(repoAt(point).agent.json("advance").findings[0].rule).toBe("artifact-complete");
  }
});

test("a rejected request adds no scope and moves nothing", () => {
  const repo = repoAt("implementation");
  expect(repo.agent.run("request", ".skill/policy.yaml", "-m", "Fewer checks").exitCode).toBe(1);
  const { gate } = repo.agent.json("request", "README.md", "-m", "Docs");
  repo.human.must("reject", gate, "-m", "Not now");
  expect(repo.agent.json("next")).toMatchObject({
    stage: "implementation",
    rejections: [{ gate, reason: "Not now" }],
  });
  expect(repo.tryCommit({ "README.md": "Docs\n" }).exitCode).toBe(1);
});

test("code that got outside the scope stops advance until it is restored", () => {
  const repo = repoAt("checked");
  repo.commit({ "README.md": "Changed\n" }, "hooks-off");
  expect(repo.agent.json("advance").findings).toMatchObject([{ rule: "code-in-scope" }]);
  repo.commit({ "README.md": "# Shop\n" });
  repo.agent.must("advance");
  expect(repo.agent.run("verify", "--draft").exitCode).toBe(0);
});

test("a task may repeat the scope's patterns, and each of its alternatives must lie inside", () => {
  const repo = repoAt("todo_plan_generating");
  const scope = ["src/**/*.{js,ts}", "packages/{api,web}/**", "!src/generated"];
  repo.artifact("todo.md", `---\nscope: ${JSON.stringify(scope)}\n---\n\n- [ ] Write it\n`);
  repo.human.must("approve", "--yes");
  repo.artifact("plan.json", { ...PLAN, tasks: [{ ...TASK, files: ["packages/{api,pay}/a.js"] }] });
  expect(repo.agent.run("advance").stderr).toContain("outside the approved scope");
  repo.artifact("plan.json", { ...PLAN, tasks: [{ ...TASK, files: scope }] });
  expect(repo.agent.json("advance").stage).toBe("implementation");
});
