// One OpenSpec change, and the ways of calling it done that OpenSpec itself accepts.
import { expect } from "vitest";
import { REVIEW } from "../support/repo.ts";

export const FOLDER = "openspec/changes/csv";
export const DELTA = `${FOLDER}/specs/export/spec.md`;
export const MERGED = "openspec/specs/export/spec.md";
const TASKS = `${FOLDER}/tasks.md`;
export const SCOPE = 'scope: ["src/**"]\nchecks: ["test -f src/export.js"]\n';
export const CODE = { "src/export.js": "module.exports = 1;\n" };
export const CONFLICT =
  "<<<<<<< HEAD\nRows are sorted.\n=======\nRows are not sorted.\n>>>>>>> other\n";
export const PROPOSAL = {
  [`${FOLDER}/proposal.md`]:
    "## Why\n\nAccountants retype every order by hand, which takes them a day each month.\n\n## What Changes\n\n- Export orders as CSV\n",
  [DELTA]:
    "## ADDED Requirements\n\n### Requirement: CSV export\nThe shop SHALL export one row per order.\n\n#### Scenario: Two orders\n- **WHEN** there are two orders\n- **THEN** the file has two rows\n",
  [TASKS]: "## 1. Export\n\n- [ ] 1.1 Write the exporter\n- [ ] 1.2 Quote commas\n",
};
export const TICKED = { [TASKS]: PROPOSAL[TASKS].replaceAll("[ ]", "[x]") };

export function approveProposal(repo) {
  repo.agent.must("start", "csv", "--workflow", "openspec");
  repo.write(PROPOSAL);
  repo.artifact("scope.yaml", SCOPE);
  repo.agent.must("advance");
  repo.human.must("approve", "--yes");
}

export function finish(repo, name = "csv") {
  repo.agent.must("check");
  repo.artifact("review.json", REVIEW, name);
  repo.agent.must("advance");
  repo.human.must("approve", "--yes");
}

export const FALSE_COMPLETIONS = [
  {
    name: "boxes ticked with no code and a failing test",
    files: TICKED,
    says: '"test -f src/export.js" failed',
  },
  {
    name: "a requirement reversed after implementation",
    files: { ...CODE, ...TICKED, [DELTA]: PROPOSAL[DELTA].replace("SHALL", "SHALL NOT") },
    says: "requirements needs a new approval",
  },
  {
    name: "the unfinished task deleted",
    files: { ...CODE, [TASKS]: "## 1. Export\n\n- [x] 1.1 Write the exporter\n" },
    says: "todo_plan needs a new approval",
  },
  {
    name: "empty artifacts",
    files: { ...CODE, ...TICKED, [`${FOLDER}/proposal.md`]: "", [`${FOLDER}/design.md`]: "" },
    says: "proposal.md is empty",
  },
  {
    name: "conflict markers left in a spec",
    files: { ...CODE, ...TICKED, [DELTA]: PROPOSAL[DELTA] + CONFLICT },
    says: "merge conflict marker",
  },
];

/** The agent cannot move on, a person is offered no result to sign, and the branch does not verify. */
export function expectCannotLand(repo, says) {
  repo.agent.run("check");
  repo.artifact("review.json", REVIEW);
  const refused = repo.agent.run("advance");
  expect(refused.output).toContain(says);
  expect(refused.exitCode).toBe(1);
  expect(repo.human.run("approve", "result", "--yes").exitCode).toBe(1);
  expect(repo.agent.run("verify").exitCode).toBe(1);
}
