import { cpSync } from "node:fs";
import { expect } from "vitest";
import { keyOf, sharedFolder, signerLine } from "../support/people.ts";
import { Repo, repoAt } from "../support/repo.ts";
import { scratchFolder } from "../support/world.ts";

export const SIGNERS = ".skill/allowed_signers";
export const POLICY = ".skill/policy.yaml";

export function expectRefused(result, text) {
  expect(result.output).toContain(text);
  expect(result.exitCode).not.toBe(0);
}

/** Pushes past the clone's own hook, so that the server alone decides. */
export const push = (repo, ...args) => repo.human.git("push", "--no-verify", "origin", ...args);

/** Gives a repository an origin that checks pushes. */
export function withServer(repo = repoAt("initialised")) {
  const server = repo.addOrigin();
  repo.human.must("server", "install", server);
  return { repo, server };
}

/** A repository whose signers are alice, bob and carol. */
export function teamRepo() {
  const template = sharedFolder("repo-team", (draft) => {
    const repo = repoAt("initialised", draft);
    repo.signPolicy({ [SIGNERS]: repo.read(SIGNERS) + signerLine("bob") + signerLine("carol") });
  });
  const repo = new Repo(scratchFolder());
  cpSync(template, repo.top, { recursive: true });
  repo.git("update-index", "-q", "--refresh");
  return repo;
}

/** The options with which someone signs. */
export const as = (name) => ["--key", keyOf(name), "--yes"];
