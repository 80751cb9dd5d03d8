// What a push may do to the server's refs.
import { expect, test } from "vitest";
import { NO_HOOKS, numbered, succeeded } from "../support/repo.ts";
import { expectRefused, push, withServer } from "../teams/support.ts";
import { expectAudited, ORDERS } from "./support.ts";

test("refs that git or a clone would take for something else are refused, and can be deleted", () => {
  const { repo, server } = withServer();
  const blob = repo.git("rev-parse", `HEAD:${ORDERS}`);
  const misleading = [
    "tags/origin/main",
    "tags/fork/main",
    "tags/refs/remotes/upstream/main",
    "tags/HEAD",
    "heads/HEAD",
    "heads/origin/main",
    "origin/main",
    `heads/${blob}`,
  ];
  const { output } = push(
    repo,
    `${blob}:refs/replace/${blob}`,
    ...misleading.map((name) => `HEAD:refs/${name}`),
  );
  for (const name of [`replace/${blob}`, ...misleading])
    expect(output).toMatch(new RegExp(`refs/${name} .*\\[ref-unambiguous]`));
  expectRefused(
    repo.human.git("push", "origin", "HEAD:refs/tags/origin/main"),
    "Refused: cannot push",
  );

  repo.git("-C", server, "update-ref", "refs/tags/origin/main", "main");
  succeeded(
    push(
      repo,
      ":refs/tags/origin/main",
      "HEAD:refs/tags/v1.0",
      "HEAD:refs/heads/ada/main",
      "HEAD:refs/notes/commits",
    ),
  );
});

test("verify does not let a tag stand in for a branch", () => {
  const { repo } = withServer();
  repo.commit({ "src/unsigned.js": "1\n" }, "hooks-off");
  repo.git("tag", "origin/main");
  repo.git("tag", "refs/remotes/upstream/main");
  for (const base of ["origin/main", "refs/remotes/upstream/main"])
    expectRefused(repo.agent.run("verify", `${base}..HEAD`), "could mean");
  expectRefused(repo.agent.run("verify", "refs/remotes/origin/main..HEAD"), "[code-covered]");
});

test("a withdrawal that has landed binds, with force or without", () => {
  const { repo } = withServer();
  repo.quickChange("csv", { [ORDERS]: numbered({ 5: "regretted" }) });
  const [signed, archive] = [repo.head(), repo.archived()];
  repo.human.must("reject", "result", "--change", "csv", "-m", "Do not ship this");
  repo.agent.must("rollback", "--baseline");
  succeeded(push(repo, "main"));

  expectRefused(push(repo, `+${signed}:main`), "it has been withdrawn");
  repo.git("checkout", "-q", signed, "--", archive, ORDERS);
  repo.git(...NO_HOOKS, "commit", "-qm", "Bring the archived copy back beside the open one");
  expectRefused(push(repo, "main"), "it has been withdrawn");
});

test("a forced push must keep every journal entry, and pass the audit", () => {
  const { repo } = withServer();
  repo.quickChange("fix", { [ORDERS]: numbered({ 5: "fixed" }) });
  const finished = repo.head();
  repo.agent.must("start", "csv");
  succeeded(push(repo, "main"));
  const rewritten = (...parents) =>
    `+${repo.git("commit-tree", ...parents, "-m", "Tidy", "HEAD^{tree}")}:main`;

  expectRefused(push(repo, `+${finished}:main`), "[journal-grows]");
  expectRefused(push(repo, rewritten()), "The rewritten history would fail the audit");
  succeeded(push(repo, rewritten("-p", finished)));
  expectAudited(repo);
});

test("a merge with its own past does not cut a journal short", () => {
  const { repo } = withServer();
  repo.agent.must("start", "csv", "--workflow", "quick");
  const started = repo.head();
  repo.agent.must("reopen", "implementation");
  succeeded(push(repo, "main"));
  const merge = repo.git(
    "commit-tree",
    "-p",
    "main",
    "-p",
    started,
    "-m",
    "Merge",
    `${started}^{tree}`,
  );
  expectRefused(push(repo, `${merge}:main`), "The target has entries in the journal");
});

test("what a history without the root holds under .skill is judged when it meets the root", () => {
  const { repo } = withServer();
  repo.write({ ".skill/changes/x/evidence/run.json": "not json" });
  repo.git("add", "-A");
  const whole = repo.git("write-tree");
  repo.git("rm", "-rq", "--cached", ".skill/archive/policy");
  const orphan = repo.git("commit-tree", "-m", "No root", repo.git("write-tree"));
  const rooted = repo.git("commit-tree", "-p", orphan, "-m", "The root", whole);
  const merge = repo.git("commit-tree", "-p", "main", "-p", rooted, "-m", "Merge", whole);
  expectRefused(push(repo, `${merge}:main`), "[file-valid]");
});
