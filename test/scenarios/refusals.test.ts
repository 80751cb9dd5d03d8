import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { keyOf, signerLine } from "../support/people.ts";
import { CHECK, NO_HOOKS, plainRepo, repoAt, SPEC } from "../support/repo.ts";

const STATE = ".skill/changes/csv/state.json";
const APPROVALS = ".skill/changes/csv/approvals";

function editState(repo, edit) {
  const state = JSON.parse(repo.read(STATE));
  edit(state);
  repo.write({ [STATE]: state });
}

const append = (repo, stage, details = {}) =>
  editState(repo, (state) => {
    state.stage = stage;
    state.journal.push({ event: "advance", stage, at: "2027-01-01T00:00:00Z", ...details });
  });

const copyApprovals = (from, folder, to) =>
  cpSync(join(from.top, folder), join(to.top, APPROVALS), { recursive: true });

function approvedElsewhere(repo, name = "csv") {
  repo.agent.must("start", name);
  repo.artifact("design-spec.json", SPEC, name);
  repo.human.must("approve", "--yes", "--change", name);
  return `.skill/changes/${name}/approvals`;
}

const approve = (repo) => repo.human.must("approve", "--yes");
const code = { "src/export.js": "module.exports = 1;\n" };

/** `edit` leaves the illegal work on disk. `recover` does it the legal way, once that edit is gone. */
const CASES = {
  "code with no open change": {
    at: "initialised",
    rule: "code-in-stage",
    edit: (repo) => repo.write(code),
    recover: (repo) => repo.quickChange("fix", code),
  },
  "code before the plan is approved": {
    at: "todo_plan_waiting_confirmation",
    rule: "code-in-stage",
    edit: (repo) => repo.write(code),
    recover: approve,
  },
  "code outside the approved scope": {
    at: "implementation",
    rule: "code-in-scope",
    edit: (repo) => repo.write({ "README.md": "Changed\n" }),
    recover: (repo) => repo.commit(code),
  },
  "a stage skipped in the stage field": {
    at: "requirements_waiting_confirmation",
    rule: "transition-legal",
    edit: (repo) => editState(repo, (state) => Object.assign(state, { stage: "implementation" })),
    recover: approve,
  },
  "a stage skipped in the journal": {
    at: "requirements_waiting_confirmation",
    rule: "transition-legal",
    edit: (repo) => append(repo, "implementation", { baseline: repo.head() }),
    recover: approve,
  },
  "a gate passed with no approval": {
    at: "requirements_waiting_confirmation",
    rule: "transition-legal",
    edit: (repo) => append(repo, "todo_plan_generating"),
    recover: approve,
  },
  "a workflow swapped for another": {
    at: "requirements_discovery",
    rule: "journal-grows",
    edit: (repo) =>
      editState(repo, (state) =>
        Object.assign(state, {
          workflow: "express",
          workflow_blob: repo.git("rev-parse", "HEAD:.skill/workflows/express.yaml"),
        }),
      ),
    recover: (repo) => repo.agent.must("abandon"),
  },
  "a shortened journal": {
    at: "todo_plan_generating",
    rule: "journal-grows",
    edit: (repo) =>
      editState(repo, (state) => {
        state.journal.pop();
        state.stage = state.journal.at(-1).stage;
      }),
    recover: (repo) => repo.agent.must("reopen", "requirements_waiting_confirmation"),
  },
  "a change deleted": {
    at: "todo_plan_generating",
    rule: "records-kept",
    edit: (repo) => repo.write({ ".skill/changes/csv": null }),
    recover: (repo) => repo.agent.must("abandon"),
  },
  "review entered with no evidence": {
    at: "implementation",
    rule: "transition-legal",
    edit: (repo) => append(repo, "review"),
    recover(repo) {
      repo.commit(code);
      repo.agent.must("check");
      repo.agent.must("advance");
    },
  },
  "review entered with failing evidence": {
    at: "implementation",
    rule: "transition-legal",
    before(repo) {
      repo.commit({ "src/export.js": "BROKEN\n" });
      expect(repo.agent.run("check").exitCode).toBe(1);
    },
    edit: (repo) =>
      append(repo, "review", {
        evidence: repo.list(".skill/changes/csv/evidence").map((name) => `evidence/${name}`),
      }),
    recover(repo) {
      repo.commit(code);
      repo.agent.must("check");
      repo.agent.must("advance");
    },
  },
  "a hand-written approval": {
    at: "requirements_waiting_confirmation",
    rule: "approval-signed",
    edit: (repo) => repo.artifact("approvals/goal.json", { approved: true }),
    recover: approve,
  },
  "a true statement with no receipt": {
    at: "requirements_waiting_confirmation",
    rule: "approval-signed",
    edit(repo) {
      copyApprovals(repoAt("todo_plan_generating"), APPROVALS, repo);
      repo.artifact(
        `approvals/${repo.list(APPROVALS).find((name) => name.includes("receipt"))}`,
        null,
      );
    },
    recover: approve,
  },
  "an approval signed by an unknown key": {
    at: "requirements_waiting_confirmation",
    rule: "approval-signed",
    edit(repo) {
      copyApprovals(repoAt("todo_plan_generating"), APPROVALS, repo);
      const message = repoAt("todo_plan_generating").git("log", "-1", "--format=%B", "HEAD~");
      const signer = repo.human.with({ GIT_COMMITTER_NAME: "git-skill approval" });
      const key = keyOf("mallory", { passphrase: "" });
      const commit = signer
        .git("-c", "gpg.format=ssh", "commit-tree", `-S${key}`, "HEAD^{tree}", "-m", message)
        .stdout.trim();
      const bytes = Buffer.from(repo.human.git("cat-file", "commit", commit).stdout);
      repo.artifact(`approvals/${repo.list(APPROVALS).find((name) => name.includes("receipt"))}`, {
        schema_version: 1,
        commit: bytes.toString("base64"),
      });
    },
    says: "not among the policy's signers",
    recover: approve,
  },
  "a receipt from another change": {
    at: "requirements_waiting_confirmation",
    rule: "approval-signed",
    edit(repo) {
      const other = repoAt("initialised");
      copyApprovals(other, approvedElsewhere(other), repo);
    },
    says: "another change",
    recover: approve,
  },
  "a receipt from another repository, for the same change and key": {
    at: "requirements_waiting_confirmation",
    rule: "approval-signed",
    edit(repo) {
      const other = plainRepo();
      other.human.must("init", "--key", keyOf("alice"), "--check", CHECK, "--yes");
      cpSync(join(repo.top, ".skill/changes"), join(other.top, ".skill/changes"), {
        recursive: true,
      });
      other.commit();
      approve(other);
      copyApprovals(other, APPROVALS, repo);
    },
    says: "another repository",
    recover: approve,
  },
  "an unsigned edit to the policy": {
    at: "initialised",
    rule: "policy-approved",
    edit: (repo) =>
      repo.write({
        ".skill/policy.yaml": repo.read(".skill/policy.yaml").replace('"**"', '"lib/**"'),
      }),
    recover: (repo) => repo.setPolicy("layers: [api]\n"),
  },
  "an unsigned edit to the signers": {
    at: "initialised",
    rule: "policy-approved",
    edit: (repo) =>
      repo.write({
        ".skill/allowed_signers": repo.read(".skill/allowed_signers") + signerLine("mallory"),
      }),
    recover: (repo) =>
      repo.signPolicy({
        ".skill/allowed_signers": repo.read(".skill/allowed_signers") + signerLine("bob"),
      }),
  },
  "code kept in a change's folder": {
    at: "implementation",
    rule: "file-valid",
    edit: (repo) => repo.artifact("setup.test.js", "run()\n"),
    recover: (repo) => repo.commit({ "test/setup.test.js": "run()\n" }),
  },
};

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
