import { describe, expect, test, vi } from "vitest";
import { keyOf, signerLine } from "../support/people.ts";
import { CHECK, NO_HOOKS, repoAt } from "../support/repo.ts";
import { append, CASES, code } from "./illegal-commits.ts";

describe.each(Object.entries(CASES))("%s", (_, { at, rule, says = "", before, edit, recover }) => {
  test("is refused by the hooks, the watcher and verify, and the legal way stays open", async () => {
    const repo = repoAt(at);
    before?.(repo);
    const head = repo.head();
    edit(repo);
    repo.git("add", "-A");
    const work = repo.git("write-tree");
    const expectRefused = (output) => {
      expect(output).toContain(`[${rule}]`);
      expect(output).toContain(says);
      expect([repo.head(), repo.git("write-tree"), repo.git("diff")]).toEqual([head, work, ""]);
    };

    for (const how of ["hooks", "no-verify"]) {
      const refused = repo.tryCommit({}, how);
      expect(refused.exitCode).not.toBe(0);
      expectRefused(refused.stderr);
    }

    const watcher = repo.human.background("watch");
    await vi.waitFor(() => expect(watcher.output).toContain("Watching"), {
      timeout: 30_000,
      interval: 10,
    });
    repo.commit({}, "hooks-off");
    await vi.waitFor(() => expect(watcher.output).toContain("Rejected"), {
      timeout: 30_000,
      interval: 10,
    });
    watcher.child.kill();
    await watcher.exited;
    expectRefused(watcher.output);

    repo.git(
      ...NO_HOOKS,
      "reset",
      "-q",
      "--hard",
      repo.git("for-each-ref", "--format=%(objectname)", "refs/skill/rejected"),
    );
    const verified = repo.agent.run("verify", "--draft");
    expect([verified.exitCode, verified.stderr]).toEqual([1, expect.stringContaining(`[${rule}]`)]);

    repo.git("reset", "-q", "--hard", head);
    recover(repo);
    expect(repo.agent.run("verify", "--draft").exitCode).toBe(0);
  });
});

test("verify refuses code whose result was never approved, and --draft allows it", () => {
  const repo = repoAt("review");
  expect(repo.agent.json("verify").findings).toMatchObject([
    { rule: "code-covered", paths: ["src/export.js"] },
  ]);
  expect(repo.agent.run("verify", "--draft").exitCode).toBe(0);
});

test("an abandoned change covers nothing, and a vouch mends what it left", () => {
  const repo = repoAt("review");
  repo.agent.must("abandon");
  expect(repo.agent.run("verify").exitCode).toBe(0);

  repo.git("checkout", "HEAD~", "--", "src/export.js");
  repo.git(...NO_HOOKS, "commit", "-q", "--amend", "--no-edit");
  expect(repo.agent.json("verify").findings).toMatchObject([{ rule: "code-covered" }]);
  repo.human.must("vouch", "-m", "Keep the exporter", "--yes");
  expect(repo.agent.run("verify").exitCode).toBe(0);
});

test("a published fault blocks verify until a person accepts it, and opens no gate even then", () => {
  const repo = repoAt("requirements_waiting_confirmation");
  append(repo, "implementation", { baseline: repo.head() });
  repo.commit({}, "hooks-off");
  expect(repo.agent.run("verify").exitCode).toBe(1);

  expect(repo.human.must("vouch", "-m", "A forged stage", "--yes").stdout).toContain(
    "[transition-legal]",
  );
  expect(repo.agent.run("verify").exitCode).toBe(0);
  expect(repo.stage()).toBe("requirements_waiting_confirmation");
  expect(repo.tryCommit(code).exitCode).toBe(1);
  repo.git("reset", "-q", "--hard");
  expect(repo.human.json("approve", "--yes").stage).toBe("todo_plan_generating");
  expect(repo.agent.run("verify").exitCode).toBe(0);
});

test("a vouch never covers policy, and an unsigned key approves nothing", () => {
  const repo = repoAt("initialised");
  repo.commit(
    {
      ...code,
      ".skill/allowed_signers": repo.read(".skill/allowed_signers") + signerLine("mallory"),
    },
    "hooks-off",
  );
  expect(repo.human.run("vouch", "-m", "Mine", "--yes", "--key", keyOf("mallory")).exitCode).toBe(
    1,
  );
  repo.human.must("vouch", "-m", "The code is fine", "--yes");
  expect(repo.agent.json("verify").findings.map(({ rule }) => rule)).toEqual([
    "policy-approved",
    "policy-approved",
  ]);

  repo.git("checkout", "HEAD~3", "--", ".skill/allowed_signers");
  repo.commit();
  expect(repo.agent.run("verify").exitCode).toBe(0);
});

test("deleting .skill/ is refused, and switches nothing off", () => {
  const repo = repoAt("initialised");
  const base = repo.head();
  expect(repo.tryCommit({ ".skill": null }).exitCode).toBe(1);
  repo.commit({}, "hooks-off");
  expect(repo.agent.json("verify").findings).toMatchObject([{ rule: "root-pinned" }]);
  expect(repo.agent.run("verify", `${base}..HEAD`).exitCode).toBe(1);

  repo.commit(code, "hooks-off");
  repo.git("checkout", base, "--", ".skill");
  repo.commit({}, "hooks-off");
  expect(repo.agent.json("verify").findings.map(({ rule }) => rule)).toContain("code-covered");
});

test("code slipped in beneath the root is not covered by it", () => {
  const repo = repoAt("initialised");
  repo.git("switch", "-qc", "rewritten", "HEAD~2");
  repo.commit(code);
  repo.git(...NO_HOOKS, "cherry-pick", "main~2..main");
  expect(repo.agent.json("verify").findings).toMatchObject([
    { rule: "code-covered", paths: ["src/export.js"] },
  ]);
});

test("a refusal says what stopped, why, and who acts next", () => {
  const repo = repoAt("strategy_waiting_confirmation");
  repo.artifact("todo.md", `${repo.read(".skill/changes/csv/todo.md")}- [ ] Also export PDF\n`);
  const { exitCode, stdout, stderr } = repo.agent.run("advance");
  expect([exitCode, stdout]).toEqual([1, ""]);
  expect(stderr).toBe(
    "Refused: cannot leave todo_plan_waiting_confirmation.\n\n" +
      "  Gate todo_plan needs a new approval: todo.md changed after approval. [gate-approved]\n" +
      "  Next (human): git-skill approve\n\n" +
      "The change is back in todo_plan_waiting_confirmation.\n",
  );
  repo.human.must("approve", "todo_plan", "--yes");
  expect(repo.stage()).toBe("strategy_waiting_confirmation");
});

test("verify --draft --rerun runs an open change's approved checks", () => {
  const { runs } = repoAt("checked").agent.json("verify", "--draft", "--rerun");
  expect(runs.map(({ run }) => run)).toEqual([CHECK, "test -d src"]);
});

test("settings with edits that git lacks are never committed in passing", () => {
  const repo = repoAt("initialised");
  repo.write({ ".claude/settings.json": {}, ".gitlab-ci.yml": "stages: [test]\n" });
  repo.git("add", "-A");
  repo.human.must("vouch", "-m", "Settings", "--yes");
  repo.write({
    ".claude/settings.json": { env: { TOKEN: "sk-private" } },
    ".gitlab-ci.yml": "# sk-private\n",
  });
  repo.human.must("agents", "install", "claude", "--yes");
  expect(
    repo.human.run("ci", "gitlab", "--yes", "--package", "npm:example@1.0.0").stderr,
  ).toContain("Stage or stash");
  expect(repo.human.git("grep", "sk-private", "HEAD").stdout).toBe("");
});
