import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { claimsCompletion } from "../../lib/agents/hooks/claim.ts";
import { plainRepo, repoAt, SPEC } from "../support/repo.ts";
import { background, exec, launcher, projectRoot, scratchFolder } from "../support/world.ts";
import { callHook } from "./support.ts";

const ON = { SKILL_COMPLETION_GATE: "1" };
const DONE = { session_id: "s", stop_hook_active: false, last_assistant_message: "All done." };
const stop = (repo, payload, agent = "claude") =>
  callHook(repo, ["stop", "--agent", agent], payload, ON);
const startStop = (repo) =>
  background(process.execPath, [launcher, "hook", "stop", "--agent", "claude"], {
    cwd: repo.top,
    env: { ...repo.agent.env, ...ON },
  });

test("it is off by default", () => {
  expect(callHook(repoAt("implementation"), ["stop", "--agent", "claude"], DONE)).toBeUndefined();
});

test("it blocks once a turn, and names what is missing", () => {
  const repo = repoAt("implementation");
  const reason = expect.stringMatching(
    /not proven[\s\S]*git-skill check\n[\s\S]*Task exporter has no evidence/,
  );
  expect(stop(repo, DONE)).toEqual({ decision: "block", reason });
  expect(stop(repo, DONE)).toBeUndefined();
  expect(stop(repo, { ...DONE, stop_hook_active: true })).toBeUndefined();
  expect(stop(repo, { ...DONE, last_assistant_message: "Next I will write it." }).reason).toContain(
    "you can still act",
  );
});

test("without stop_hook_active it blocks once for each turn id, or else once a session", () => {
  const repo = repoAt("implementation");
  const blocks = (payload) => stop(repo, payload) !== undefined;
  expect([{ turn_id: "1" }, { turn_id: "1" }, { turn_id: "2" }, {}, {}, {}].map(blocks)).toEqual([
    true,
    false,
    true,
    true,
    false,
    false,
  ]);
});

test("of hooks that race, one blocks", async () => {
  const repo = repoAt("implementation");
  const hooks = [1, 2, 3].map(() => startStop(repo));
  for (const { child } of hooks) child.stdin.end(JSON.stringify(DONE));
  await Promise.all(hooks.map(({ exited }) => exited));
  expect(hooks.filter(({ output }) => output.includes("block"))).toHaveLength(1);
});

test("it speaks Cursor's dialect, and leaves a cancelled turn and a running subagent alone", () => {
  const repo = repoAt("implementation");
  const cursor = {
    cwd: undefined,
    workspace_roots: [repo.top],
    conversation_id: "c",
    loop_count: 0,
    status: "completed",
  };
  expect(stop(repo, { ...cursor, status: "aborted" }, "cursor")).toBeUndefined();
  expect(stop(repo, cursor, "cursor")).toEqual({
    followup_message: expect.stringContaining("exporter"),
  });
  expect(stop(repo, { ...cursor, loop_count: 1 }, "cursor")).toBeUndefined();
  expect(stop(repo, { ...DONE, background_tasks: [{ status: "running" }] })).toBeUndefined();
});

test("the turn ends when a person must answer or approve", () => {
  expect(stop(repoAt("todo_plan_waiting_confirmation"), DONE)).toBeUndefined();
  const repo = repoAt("requirements_discovery");
  repo.artifact("design-spec.json", {
    ...SPEC,
    questions: [{ id: "format", question: "CSV or TSV?" }],
  });
  expect(repo.agent.json("next").question.id).toBe("format");
  expect(stop(repo, DONE)).toBeUndefined();
});

test("evidence is stale once the code has changed, committed or not", () => {
  const repo = repoAt("review");
  expect(stop(repo, DONE)).toBeUndefined();
  repo.write({ "src/export.js": "module.exports = 2;\n" });
  expect(stop(repo, DONE).reason).toContain("differs from the commit: src/export.js");
  repo.commit({}, "hooks-off");
  expect(stop(repo, { ...DONE, session_id: "other" }).reason).toContain(
    "no evidence for the present code",
  );
});

test("outside a change it asks once for the evidence behind a claim", () => {
  const repo = plainRepo();
  expect(
    stop(repo, { session_id: "s", prompt_response: "It reads the orders." }, "gemini"),
  ).toBeUndefined();
  expect(stop(repo, { session_id: "s", prompt_response: "Fixed it." }, "gemini").reason).toContain(
    "Show the evidence",
  );
  expect(stop(repo, DONE)).toBeUndefined();
});

describe("it exits 0 and lets the turn end", () => {
  test("on garbage and bad arguments", () => {
    const repo = repoAt("implementation");
    for (const garbage of ["", "{", "null", "[]", "\0\uffff"])
      expect(stop(repo, garbage)).toBeUndefined();
    for (const args of [[], ["--agent"], ["--agent", "nobody"]])
      expect(callHook(repo, ["stop", ...args], DONE, ON)).toBeUndefined();
  });

  test("on a closed or stalled stdin", async () => {
    const repo = repoAt("implementation");
    const stalled = startStop(repo);
    expect(repo.agent.with(ON).sh("git-skill hook stop --agent claude <&-")).toMatchObject({
      exitCode: 0,
      output: "",
    });
    expect([await stalled.exited, stalled.output]).toEqual([0, ""]);
  });

  test("when it could not remember having blocked", () => {
    const env = { ...ON, XDG_CACHE_HOME: "/dev/null/none" };
    expect(
      callHook(repoAt("implementation"), ["stop", "--agent", "claude"], DONE, env),
    ).toBeUndefined();
  });

  test("when the program cannot load", () => {
    const broken = scratchFolder();
    cpSync(join(projectRoot, "bin"), join(broken, "bin"), { recursive: true });
    const run = (...args) =>
      exec(process.execPath, [join(broken, "bin/git-skill.js"), ...args], {
        env: { HOME: broken, ...ON },
      });
    expect(run("status").exitCode).not.toBe(0);
    expect(run("hook", "stop", "--agent", "claude")).toMatchObject({ exitCode: 0, stdout: "" });
  });
});

test("claims of completion are told from other messages", () => {
  const claims = [
    "Done.",
    "**Fixed** the parser.",
    "I've implemented it.",
    "All tests pass.",
    "The task is complete",
    "已完成。",
  ];
  const others = [
    "It is not done.",
    "Is it fixed?",
    "I will say when it's done.",
    "还没完成了",
    "```\ndone\n```",
    "Use a fixed width.",
  ];
  expect([...claims, ...others].filter(claimsCompletion)).toEqual(claims);
});
