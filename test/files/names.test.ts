import { existsSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { imitatesKit } from "../../lib/workflow/paths.ts";
import { PLAN, REVIEW, repoAt, SPEC, TASK, TODO } from "../support/repo.ts";
import { scratchFolder, writeFile } from "../support/world.ts";

test("a name can neither leave .skill nor become an option", () => {
  const repo = repoAt("initialised");
  const head = repo.head();
  for (const name of ["../up", "a/b", "--force", ".git", "a\nb", "policy"])
    expect(repo.agent.run("start", "--", name).exitCode, name).toBe(2);
  expect(repo.agent.run("start", "a", "--workflow", "../policy").exitCode).toBe(2);
  expect(repo.agent.run("verify", "--", "--output=leak").exitCode).toBe(2);
  expect([repo.head(), repo.git("status", "--porcelain")]).toEqual([head, ""]);
});

test("files named like options, patterns and object members are only files", () => {
  const repo = repoAt("initialised");
  const names = ["--help", ":(top)*", 'a "b"\n', "__proto__", "constructor/toString", "导出 é"];
  repo.quickChange("constructor", Object.fromEntries(names.map((name) => [name, "1\n"])));
  expect(repo.agent.json("verify").ok).toBe(true);

  repo.commit(Object.fromEntries([["__proto__", "2\n"]]), "hooks-off");
  expect(repo.agent.json("verify").ok).toBe(false);
});

test("tasks and categories may be named like object members, and are bound like any other", () => {
  const repo = repoAt("requirements_discovery");
  const spec = (selected) =>
    JSON.stringify(SPEC).replace(
      '"goal"',
      `"__proto__":{"selected":"${selected}"},"constructor":{},"goal"`,
    );
  repo.artifact("design-spec.json", spec("a"));
  repo.human.must("approve", "--yes");
  repo.artifact("todo.md", TODO);
  repo.human.must("approve", "--yes");
  repo.artifact("plan.json", {
    ...PLAN,
    tasks: [
      { ...TASK, id: "__proto__" },
      { ...TASK, id: "constructor", depends_on: ["__proto__"] },
    ],
  });
  repo.agent.must("advance");
  repo.commit({ "src/export.js": "1\n" });
  expect(repo.agent.json("check", "__proto__").passed).toBe(true);
  expect(repo.agent.run("advance").output).toContain("Task constructor has no evidence");

  repo.artifact("design-spec.json", spec("b"));
  expect(repo.stage()).toBe("requirements_waiting_confirmation");
});

test("a workflow's gates, artifacts and categories may be named like object members", () => {
  const repo = repoAt("initialised");
  repo.signPolicy({
    ".skill/workflows/odd.yaml": `schema_version: 1
name: odd
stages:
  - id: constructor
    artifacts: [{ file: toString, kind: spec }, { file: constructor, kind: text }]
  - id: agree
    gates: [{ id: constructor, subjects: ["toString#constructor", "toString#__proto__", constructor] }]
  - { id: work, writes: true }
  - { id: review, gates: [{ id: result }] }
  - { id: done, end: true }
`,
  });
  repo.agent.must("start", "csv", "--workflow", "odd");
  expect(repo.agent.run("advance").output).toContain("selects nothing for constructor, __proto__");
  const spec = (text) =>
    `{"schema_version":1,"decisions":{"constructor":{"selected":"a"},"__proto__":{"selected":"${text}"}}}`;
  repo.artifact("toString", spec("b"));
  repo.artifact("constructor", "Some text\n");
  expect(repo.agent.json("advance").stage).toBe("agree");
  expect(repo.human.json("approve", "--yes").stage).toBe("work");
  repo.artifact("toString", spec("c"));
  expect(repo.stage()).toBe("agree");
});

test("look-alikes of .skill are policy, even where little is guarded", () => {
  for (const top of [
    ".SKILL",
    ".sKill",
    ".ſkill",
    ".s\u200ckill",
    ".skill.",
    ".skill ",
    "SKILL~1",
    ".skill::$INDEX_ALLOCATION",
  ])
    expect(imitatesKit(`${top}/policy.yaml`), top).toBe(true);
  for (const path of [".skills/a", "skill/a", "src/.skill/a", ".skill/a"])
    expect(imitatesKit(path), path).toBe(false);

  const repo = repoAt("initialised");
  repo.signPolicy({ ".skill/policy.yaml": "schema_version: 1\nguarded: [src]\n" });
  const blob = repo.git("rev-parse", "HEAD:README.md");
  for (const [mode, path] of [
    ["100644", ".Skill/allowed_signers"],
    ["120000", ".SKILL"],
    ["100644", ".skill/Changes/a/state.json"],
  ]) {
    repo.git("update-index", "--add", "--cacheinfo", `${mode},${blob},${path}`);
    expect(repo.agent.git("commit", "-m", "Work").output, path).toContain("[policy-approved]");
    repo.git("read-tree", "HEAD");
  }
});

test.each([".skill", ".skill/policy.yaml", ".skill/changes/csv", ".skill/changes/csv/todo.md"])(
  "%s cannot become a symbolic link",
  (path) => {
    const repo = repoAt("implementation");
    renameSync(join(repo.top, path), join(repo.top, "src/moved"));
    symlinkSync(join(repo.top, "src/moved"), join(repo.top, path));
    expect(repo.tryCommit().exitCode).not.toBe(0);
    repo.commit({}, "hooks-off");
    expect(repo.agent.run("verify", "--draft").exitCode).toBe(1);
  },
);

test("a file behind a symbolic link is neither committed nor deleted", () => {
  const repo = repoAt("checked");
  const outside = scratchFolder();
  writeFile(join(outside, "review.json"), JSON.stringify({ ...REVIEW, summary: "Private" }));
  writeFile(join(outside, "a.js"), "1\n");
  repo.commit({ "src/new/a.js": "1\n" });
  repo.write({ "src/new": null, ".skill/changes/csv/review.json": null });
  symlinkSync(outside, join(repo.top, "src/new"));
  symlinkSync(outside, join(repo.top, ".skill/changes/csv/previews"));
  symlinkSync(join(outside, "review.json"), join(repo.top, ".skill/changes/csv/review.json"));

  repo.agent.run("advance");
  repo.agent.must("rollback");
  expect(repo.git("log", "--oneline", "-SPrivate")).toBe("");
  expect(existsSync(join(outside, "a.js"))).toBe(true);
});
