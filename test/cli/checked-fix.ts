import { repoAt } from "../support/repo.ts";

/** A quick change whose code has passed the policy's one check. */
export function checkedFix(check, files = { "src/a.js": "1\n" }) {
  const repo = repoAt("initialised");
  repo.signPolicy({
    ".skill/policy.yaml": `schema_version: 1\ntarget: main\nchecks: [${JSON.stringify(check)}]\n`,
  });
  repo.agent.must("start", "fix", "--workflow", "quick");
  repo.commit(files);
  repo.agent.must("check");
  return repo;
}
