import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { keyOf, signerLine } from "../support/people.ts";
import { CHECK, plainRepo, repoAt, SPEC } from "../support/repo.ts";

const STATE = ".skill/changes/csv/state.json";
const APPROVALS = ".skill/changes/csv/approvals";

function editState(repo, edit) {
  const state = JSON.parse(repo.read(STATE));
  edit(state);
  repo.write({ [STATE]: state });
}

export const append = (repo, stage, details = {}) =>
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
export const code = { "src/export.js": "module.exports = 1;\n" };

/** `edit` leaves the illegal work on disk. `recover` does it the legal way, once that edit is gone. */
export const CASES = {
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
  "a statement that names a gate twice": {
    at: "requirements_waiting_confirmation",
    rule: "approval-signed",
    edit(repo) {
      copyApprovals(repoAt("todo_plan_generating"), APPROVALS, repo);
      const name = repo.list(APPROVALS).find((one) => !one.includes("receipt"));
      const { gates, ...statement } = JSON.parse(repo.read(`${APPROVALS}/${name}`));
      repo.artifact(`approvals/${name}`, {
        ...statement,
        gates: [...gates, { ...gates[1], gate: gates[0].gate }],
      });
    },
    says: "names a gate twice",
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
