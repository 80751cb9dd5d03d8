import { expect, test } from "vitest";
import { signerLine } from "../support/people.ts";
import { repoAt, succeeded } from "../support/repo.ts";
import { as, expectRefused, POLICY, push, SIGNERS, withServer } from "../teams/support.ts";

test("signers strike a secret from archived evidence of format 1, and the server takes nothing less", () => {
  const repo = repoAt("initialised");
  repo.agent.must("start", "csv", "--workflow", "quick");
  repo.commit({ "src/a.js": "1\n" });
  const checked = JSON.parse(repo.read(repo.agent.json("check").evidence));
  const runs = checked.runs.map((run) => ({ ...run, output_tail: "madeUpPassw0rd" }));
  repo.artifact("evidence/old.json", { ...checked, runs });
  expect(repo.tryCommit().output).toContain("[file-valid]");
  repo.artifact("evidence/old.json", { ...checked, schema_version: 1, runs });
  repo.commit();
  repo.human.must("approve", "--yes");
  repo.signPolicy({
    [SIGNERS]: repo.read(SIGNERS) + signerLine("bob"),
    [POLICY]: `${repo.read(POLICY)}gates: { vouch: { required: 2 } }\n`,
  });
  withServer(repo);
  repo.git("branch", "before");

  const file = `${repo.archived()}/evidence/old.json`;
  repo.commit({ [file]: repo.read(file).replace("madeUpPassw0rd", "") }, "hooks-off");
  expectRefused(push(repo, "main"), "[records-kept]");
  repo.git("reset", "-q", "--hard", "before");

  expectRefused(
    repo.human.run("vouch", "--strike", "src", "-m", "Leak", "--yes"),
    "No archived evidence at src",
  );
  expect(
    repo.human.must("vouch", "--strike", ".skill/archive/", "-m", "Leak", "--yes").stdout,
  ).toContain("old.json");
  expect(repo.human.git("grep", "madeUpPassw0rd").stdout).toBe("");
  expectRefused(push(repo, "main"), "[records-kept]");
  expect(repo.human.must("vouch", "-m", "Leak", ...as("bob")).stdout).toContain("old.json");

  // It lands through a merge with a branch that still has the secret.
  repo.git("switch", "-q", "before");
  repo.git("commit", "-q", "--allow-empty", "-m", "Meanwhile");
  repo.git("merge", "-q", "--no-edit", "main");
  succeeded(push(repo, "before:main"));
  repo.agent.must("verify");
});
