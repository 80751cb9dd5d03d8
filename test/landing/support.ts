import { expect } from "vitest";
import { NO_HOOKS, succeeded } from "../support/repo.ts";
import { push } from "../teams/support.ts";

export const ORDERS = "src/orders.js";

/** A forge's squash button. Returns the push's result. */
export function squash(
  repo,
  branch,
  tree = repo.git("merge-tree", "--write-tree", "origin/main", branch),
) {
  const commit = repo.git(...NO_HOOKS, "commit-tree", "-p", "origin/main", "-m", branch, tree);
  return push(repo, `${commit}:refs/heads/main`);
}

/** A finished quick change on a branch of its own, which stays checked out. */
export function branchWith(repo, name, files, from = "origin/main") {
  repo.git("switch", "-qc", name, "--no-track", from);
  repo.quickChange(name, files);
}

/** The range passes, its squash lands, and the audit passes afterwards. */
export function expectOneVerdict(repo, branch) {
  expect(repo.agent.json("verify", `origin/main..${branch}`).findings).toEqual([]);
  succeeded(squash(repo, branch));
  expectAudited(repo);
}

export const expectAudited = (repo) =>
  expect(repo.agent.json("verify", "origin/main").findings).toEqual([]);

/** Renews a finished change, as a refusal says to. */
export function renew(repo, name) {
  repo.agent.must("check", "--change", name);
  return repo.human.must("approve", "--yes", "--change", name).stdout;
}
