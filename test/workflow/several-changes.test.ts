import { expect, test } from "vitest";
import { callHook } from "../agents/support.ts";
import { NO_HOOKS, PLAN, repoAt, SPEC, TASK, TODO } from "../support/repo.ts";

function planned(repo, name, folder) {
  repo.agent.must("start", name, "--workflow", "express");
  repo.artifact("design-spec.json", SPEC, name);
  repo.artifact("todo.md", TODO.replace('"src/**", "test/**"', `"${folder}/**"`), name);
  repo.human.must("approve", "--yes", "--change", name);
  repo.artifact("plan.json", { ...PLAN, tasks: [{ ...TASK, files: [`${folder}/a.js`] }] }, name);
}

test("--change is needed only when more than one change fits", () => {
  const repo = repoAt("requirements_waiting_confirmation");
  expect(repo.agent.run("start", "csv").exitCode).toBe(1);
  repo.agent.must("start", "pdf");
  expect(repo.agent.run("advance").exitCode).toBe(2);
  expect(repo.agent.json("next")).toMatchObject({
    change: "pdf",
    command: "git-skill advance --change pdf",
  });
  expect(repo.human.json("approve", "--yes").change).toBe("csv");
  expect(repo.agent.run("next", "--change", "xml").exitCode).toBe(2);
});

test("only one change on a branch has unapproved code", () => {
  const repo = repoAt("implementation");
  planned(repo, "docs", "docs");
  repo.agent.must("advance", "--change", "docs");
  repo.commit({ "src/export.js": "1\n" });
  expect(repo.agent.json("start", "fix", "--workflow", "quick").findings).toMatchObject([
    { rule: "one-writer" },
  ]);
  expect(repo.tryCommit({ "docs/a.js": "1\n" }).stderr).toContain("[one-writer]");

  repo.agent.must("rollback", "--baseline", "--change", "csv");
  repo.commit();
});

test("a merge, the pre-tool hook and a draft's verification refuse a second writer too", () => {
  const repo = repoAt("implementation");
  planned(repo, "docs", "docs");
  repo.agent.must("advance", "--change", "docs");
  repo.git("switch", "-qc", "docs");
  repo.commit({ "docs/a.js": "1\n" });
  repo.git("switch", "-q", "main");
  repo.commit({ "src/export.js": "1\n" });

  const edit = { tool_name: "Write", tool_input: { file_path: "docs/b.js" } };
  expect(JSON.stringify(callHook(repo, ["pre-tool", "--agent", "claude"], edit))).toContain(
    "[one-writer]",
  );

  expect(repo.agent.git("merge", "--no-edit", "docs").stderr).toContain("[one-writer]");
  repo.git(...NO_HOOKS, "commit", "--no-edit");
  expect(repo.agent.json("verify", "--draft").findings).toMatchObject([{ rule: "one-writer" }]);

  repo.agent.must("rollback", "--baseline", "--change", "docs");
  repo.agent.must("verify", "--draft");
});

test.each(["merge", "rebase"])(
  "changes of one name on two branches land by %s with no conflict",
  (style) => {
    const repo = repoAt("initialised");
    for (const branch of ["one", "two"]) {
      repo.git("switch", "-qc", branch, "main");
      repo.quickChange("fix", { [`src/${branch}.js`]: `${branch}\n` });
    }
    if (style === "rebase") repo.git("rebase", "-q", "one");
    repo.git("switch", "-q", "main");
    for (const branch of ["one", "two"]) repo.git("merge", "-q", "--no-edit", branch);
    expect(repo.agent.json("verify")).toMatchObject({ ok: true, approvals: [{}, {}] });
  },
);

test("overlapping scopes are pointed out, also across branches", () => {
  const repo = repoAt("initialised");
  for (const [name, folder] of [
    ["one", "src"],
    ["far", "docs"],
    ["two", "src/export"],
  ]) {
    repo.git("switch", "-qc", name, "main");
    planned(repo, name, folder);
    repo.agent.must("advance");
  }
  expect(repo.agent.json("status").notices).toEqual([
    "The scope of two overlaps that of one on one, so they may conflict.",
  ]);
});

test("naming a finished change undoes nothing, unless the command is to go back", () => {
  const repo = repoAt("complete");
  const head = repo.head();
  expect(repo.agent.json("next", "--change", "csv").stage).toBe("complete");
  for (const command of ["advance", "check"])
    expect(repo.agent.run(command, "--change", "csv").exitCode).toBe(1);
  expect(repo.head()).toBe(head);
  expect(repo.agent.json("reopen", "implementation", "--change", "csv").stage).toBe(
    "implementation",
  );
});

test("reject picks the one change that waits at a gate", () => {
  const repo = repoAt("requirements_waiting_confirmation");
  repo.agent.must("start", "pdf");
  expect(repo.human.json("reject", "-m", "No").change).toBe("csv");
});

test("status says when the target no longer exists", () => {
  const repo = repoAt("initialised");
  repo.git("branch", "-m", "trunk");
  expect(repo.agent.json("status").notices).toEqual([
    expect.stringContaining("The target, main, exists neither"),
  ]);
});
