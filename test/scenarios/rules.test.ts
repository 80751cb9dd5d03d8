// Each rule refuses, and its repair works, through the real command and the real hooks.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { changeIn, changeUnder, repoUnder } from "../evidence/support.ts";
import { useRealCommand } from "../support/cold.ts";
import {
  numbered,
  PLAN,
  plainRepo,
  REVIEW,
  repoAt,
  SPEC,
  succeeded,
  TASK,
  TODO,
} from "../support/repo.ts";
import { projectRoot } from "../support/world.ts";
import { as, expectRefused, POLICY, push, withServer } from "../teams/support.ts";
import { openKey } from "../trust/keygen.ts";
import { CASES, code } from "./illegal-commits.ts";

const advance = (repo) => repo.agent.run("advance");
const check = (repo) => repo.agent.run("check");
const approve = (repo) => repo.human.run("approve", "--yes");
const writing = (file, content) => (repo) => repo.artifact(file, content);

const asking = (answer) => ({
  ...SPEC,
  questions: [{ id: "format", question: "Which format?", blocking: true, answer }],
});
const reviewWith = (status) => ({
  ...REVIEW,
  findings: [{ title: "Leaks addresses", blocking: true, status }],
});
const verdict = (met) => ({ ...REVIEW, requirements: [{ id: "rows", met, by: "its test" }] });
const TRACED_TODO = TODO.replace("exporter", "exporter #rows");

function withRequirement() {
  const repo = repoAt("requirements_discovery");
  const behaviour = {
    selected: [{ id: "rows", text: "One row per order", example: "2 orders, 2 rows" }],
  };
  repo.artifact("design-spec.json", { ...SPEC, decisions: { ...SPEC.decisions, behaviour } });
  succeeded(approve(repo));
  return repo;
}

/**
 * `at` is a point for `repoAt`, or makes the repository, and `prepare` sets the scene. `attempt` is then refused.
 * After `repair` it succeeds, or `instead` does.
 */
const SCENES = {
  "artifact-complete": {
    at: "requirements_discovery",
    attempt: advance,
    repair: writing("design-spec.json", SPEC),
  },
  "question-answered": {
    at: "requirements_discovery",
    prepare: writing("design-spec.json", asking(undefined)),
    attempt: advance,
    repair: writing("design-spec.json", asking("CSV")),
  },
  "requirement-traced": {
    at: withRequirement,
    prepare: writing("todo.md", TODO),
    attempt: advance,
    repair: writing("todo.md", TRACED_TODO),
  },
  "requirement-met": {
    at: withRequirement,
    prepare(repo) {
      repo.artifact("todo.md", TRACED_TODO);
      succeeded(approve(repo));
      repo.artifact("plan.json", PLAN);
      succeeded(advance(repo));
      repo.commit(code);
      succeeded(check(repo));
      repo.artifact("review.json", verdict(false));
    },
    attempt: approve,
    repair: writing("review.json", verdict(true)),
  },
  "comment-answered": {
    at: "review",
    prepare: (repo) => repo.human.must("reject", "-m", "Why only CSV?"),
    attempt: advance,
    repair: (repo) => repo.agent.must("reply", "c1", "-m", "It is all that was asked"),
  },
  "plan-valid": {
    at: "implementation_plan_generating",
    prepare: writing("plan.json", { ...PLAN, tasks: [TASK, TASK] }),
    attempt: advance,
    repair: writing("plan.json", PLAN),
  },
  "gate-approved": { at: "requirements_waiting_confirmation", attempt: advance, instead: approve },
  "evidence-passing": {
    at: "implementation",
    prepare: (repo) => repo.commit(code),
    attempt: advance,
    repair: (repo) => succeeded(check(repo)),
  },
  "tests-prove": {
    at: () =>
      repoUnder(
        { checks: ["sh test/cart.sh"], proof: "strict" },
        { "src/cart.js": "tax\n", "test/cart.sh": "grep -q tax src/cart.js\n" },
      ),
    prepare: (repo) => changeIn(repo, { "src/cart.js": "sum\n", "test/cart.sh": "true\n" }),
    attempt: check,
    instead: (repo) => repo.agent.run("check", "--reason", "Tax moves to billing"),
  },
  "work-committed": {
    at: () => changeUnder({ checks: ["echo 2 >src/a.js"] }),
    attempt: check,
    repair: (repo) => repo.commit({ "src/a.js": "2\n" }),
  },
  "untracked-kept": {
    at: "initialised",
    prepare(repo) {
      repo.write({ ".env": "TOKEN=made-up\n" });
      repo.agent.must("start", "csv", "--workflow", "quick");
    },
    attempt: (repo) => repo.tryCommit(code),
    repair(repo) {
      repo.git("reset", "-q", "--", ".env");
      repo.write({ ".git/info/exclude": ".env\n" });
    },
  },
  "findings-resolved": {
    at: "review",
    prepare: writing("review.json", reviewWith("open")),
    attempt: approve,
    repair: writing("review.json", reviewWith("resolved")),
  },
  "size-limit": {
    at: "initialised",
    prepare: (repo) => changeIn(repo, { "src/big.js": numbered().repeat(6) }),
    attempt: advance,
    repair(repo) {
      repo.commit({ "src/big.js": numbered() });
      succeeded(check(repo));
    },
  },
  "one-writer": {
    at: "checked",
    attempt: (repo) => repo.agent.run("start", "fix", "--workflow", "quick"),
    repair: (repo) => repo.agent.must("abandon"),
  },
  "root-pinned": {
    at: () => repoAt("initialised").clone("bob", { init: false }),
    attempt: (repo) => repo.human.run("init", "--root", `sha256:${"0".repeat(64)}`),
    instead: (repo) => repo.human.run("init"),
  },
  "key-attended": {
    at: plainRepo,
    attempt: (repo) => repo.human.run("init", "--key", openKey("alice"), "--yes"),
    instead: (repo) => repo.human.run("init", ...as("alice")),
  },
  "signers-sufficient": {
    at: "initialised",
    attempt: (repo) => repo.human.run("policy", "gate", "result", "--required", "2", "--yes"),
    instead: (repo) => repo.human.run("policy", "gate", "result", "alice@example.com", "--yes"),
  },
  "code-covered": {
    at: () => withServer().repo,
    prepare: (repo) => repo.commit(code, "hooks-off"),
    attempt: (repo) => push(repo, "main"),
    repair: (repo) => repo.human.must("vouch", "-m", "By hand", "--yes"),
  },
  "policy-current": {
    at: "initialised",
    prepare(repo) {
      repo.git("branch", "late");
      repo.signPolicy({ [POLICY]: repo.read(POLICY).replace("checks:", 'checks:\n  - "true"') });
      repo.git("switch", "-q", "late");
      check(changeIn(repo));
    },
    attempt: approve,
    repair(repo) {
      repo.git("merge", "-q", "--no-edit", "main");
      succeeded(check(repo));
    },
  },
  "ref-unambiguous": {
    at: () => withServer().repo,
    attempt: (repo) => push(repo, "HEAD:refs/tags/origin/main"),
    instead: (repo) => push(repo, "HEAD:refs/tags/v1.0"),
  },
  "action-possible": {
    at: "requirements_discovery",
    attempt: (repo) => repo.agent.run("start", "csv"),
    instead: (repo) => repo.agent.run("start", "pdf"),
  },
};

test.each(Object.entries(SCENES))("%s", (rule, { at, prepare, attempt, repair, instead }) => {
  const repo = typeof at === "string" ? repoAt(at) : at();
  prepare?.(repo);

  useRealCommand();
  expectRefused(attempt(repo), `[${rule}]`);
  repair?.(repo);
  succeeded((instead ?? attempt)(repo));
});

const illegalCommits = Object.values(CASES);
const commitRules = [...new Set(illegalCommits.map(({ rule }) => rule))];

test.each(commitRules)("%s", (rule) => {
  const { at, before, edit, recover } = illegalCommits.find((one) => one.rule === rule);
  const repo = repoAt(at);
  before?.(repo);
  edit(repo);

  useRealCommand();
  expectRefused(repo.tryCommit(), `[${rule}]`);
  repo.git("reset", "-q", "--hard");
  recover(repo);
});

test("no rule is left out", () => {
  const page = readFileSync(join(projectRoot, "docs/rules.md"), "utf8");
  const documented = [...page.matchAll(/^### (.+)/gm)].map(([, rule]) => rule);
  expect([...Object.keys(SCENES), ...commitRules].sort()).toEqual(documented.sort());
});
