import { expect, test } from "vitest";
import { copyOf, numbered, REVIEW, repoAt, SPEC } from "../support/repo.ts";

/** The change at some point on `feature`, and a main that has moved on. */
function onFeature(point, mainFiles = { "README.md": "Moved on\n" }) {
  return copyOf(`feature-at-${point}-${Object.values(mainFiles).join().length}`, (draft) => {
    const repo = repoAt(point, draft);
    repo.git("branch", "-m", "feature");
    repo.git("switch", "-qc", "main", repoAt("initialised").head());
    repo.quickChange("other", mainFiles);
    repo.git("switch", "-q", "feature");
  });
}

const verifies = (repo, ...args) => expect(repo.agent.json("verify", ...args).findings).toEqual([]);

test("an open change keeps its approvals and evidence through a rebase", () => {
  const repo = onFeature("review");
  expect(repo.agent.git("rebase", "main").exitCode).toBe(0);
  expect(repo.stage()).toBe("review");
  repo.human.must("approve", "--yes");
  verifies(repo, "main..HEAD");
});

test("stale evidence blocks advance, never the rebase", () => {
  const repo = onFeature("implementation", { "src/orders.js": numbered({ 30: "main" }) });
  repo.commit({ "src/export.js": "1\n", "src/orders.js": numbered({ 5: "feature" }) });
  repo.agent.must("check");
  repo.artifact("review.json", REVIEW);
  repo.agent.must("advance");
  expect(repo.agent.git("rebase", "main").exitCode).toBe(0);

  expect(repo.agent.json("status").changes[0]).toMatchObject({
    stage: "implementation",
    stale: [{ what: "evidence" }],
  });
  expect(repo.human.run("approve", "--yes").exitCode).toBe(1);
  repo.agent.must("check");
  repo.human.must("approve", "--yes");
  verifies(repo, "main..HEAD");
});

test("a rebase onto a stricter policy goes through, and the new check is then wanted", () => {
  const repo = onFeature("review");
  repo.git("switch", "-q", "main");
  repo.signPolicy({
    ".skill/policy.yaml": repo
      .read(".skill/policy.yaml")
      .replace("checks:\n", 'checks:\n  - "true"\n'),
  });
  expect(repo.agent.git("rebase", "main", "feature").exitCode).toBe(0);
  expect(repo.agent.run("advance").stderr).toContain('The check "true" has no evidence');
  repo.agent.must("check");
  repo.human.must("approve", "--yes");
  verifies(repo, "main..HEAD");
});

test.each([
  ["cherry-pick", "git switch -qc copy main && git cherry-pick main..feature"],
  [
    "format-patch and am",
    "git switch -qc copy main && git format-patch --stdout main..feature | git am -q",
  ],
  ["rebase --apply --whitespace=fix", "git rebase -q --apply --whitespace=fix main"],
  [
    "a soft reset and one commit",
    "git reset -q --soft $(git merge-base main HEAD) && git commit -qm All",
  ],
  ["an amend", "git commit -q --amend -m Reworded"],
  [
    "an interactive squash",
    "GIT_SEQUENCE_EDITOR=\"sed -i.bak '2,\\$s/^pick/fixup/'\" git rebase -qi main",
  ],
])("a finished change survives %s", (_, script) => {
  const repo = onFeature("complete");
  expect(repo.agent.sh(script)).toMatchObject({ exitCode: 0 });
  verifies(repo, "main..HEAD");
  verifies(repo);
});

test("a squash that holds a fall-back and a rejection is legal", () => {
  const repo = onFeature("review");
  repo.human.must("reject", "-m", "Not yet");
  repo.artifact("design-spec.json", { ...SPEC, request: "Export" });
  repo.agent.run("advance");
  expect(
    repo.agent.sh("git reset -q --soft $(git merge-base main HEAD) && git commit -qm All").exitCode,
  ).toBe(0);
  verifies(repo, "main..HEAD", "--draft");
  expect(repo.stage()).toBe("requirements_waiting_confirmation");
});

test("a merge may not drop a rejection", () => {
  const repo = repoAt("review");
  repo.git("branch", "before");
  repo.human.must("reject", "-m", "No");
  repo.git("switch", "-q", "before");
  repo.git("commit", "-q", "--allow-empty", "-m", "Diverge");
  expect(repo.agent.git("merge", "--no-edit", "-s", "ours", "main").stderr).toContain(
    "[journal-grows]",
  );
  repo.human.git("merge", "--abort");
  repo.git("merge", "-q", "--no-edit", "main");
  expect(repo.stage()).toBe("implementation");
});

test("git revert of a landed squash is staged, and one vouch commits it with the archive kept", () => {
  const repo = onFeature("complete");
  repo.git("switch", "-q", "main");
  repo.git("merge", "-q", "--squash", "feature");
  repo.commit();
  const base = repo.head();
  expect(repo.agent.git("revert", "--no-edit", "HEAD").exitCode).not.toBe(0);
  repo.human.must("vouch", "-m", "Revert the export", "--yes");
  expect([
    repo.exists("src/export.js"),
    repo.exists(repo.archived()),
    repo.git("status", "--porcelain"),
  ]).toEqual([false, true, ""]);
  verifies(repo, `${base}..HEAD`);
  verifies(repo);
});

/** The end of `csv` is reverted by itself, and the hooks have stopped that. It would open the change again. */
function withEndReverted() {
  const repo = repoAt("complete");
  repo.git("tag", "open", "HEAD^{/^Work}~");
  repo.git("reset", "-q", "--soft", "open");
  repo.commit();
  expect(repo.human.git("revert", "--no-edit", "HEAD").stderr).toContain("with git-skill vouch");
  return repo;
}

test("a vouch for a revert leaves no folder of the reverted change open, or staged", () => {
  const repo = withEndReverted();
  repo.human.must("vouch", "-m", "Revert", "--yes");
  expect([repo.git("status", "--porcelain"), repo.exists(".skill/changes")]).toEqual(["", false]);
  verifies(repo);
});

test("the open folder of an ended change is refused, and can be removed once it is committed", () => {
  const repo = withEndReverted();
  repo.git("reset", "-q", "--merge");
  repo.git("checkout", "open", "--", ".skill/changes");
  const cause = ".skill/changes/csv is left over from csv-";
  for (const how of ["hooks", "no-verify"]) expect(repo.tryCommit({}, how).stderr).toContain(cause);

  repo.commit({}, "hooks-off");
  for (const command of ["next", "abandon"])
    expect(repo.agent.run(command).stderr).toContain(cause);
  repo.write({ ".git/rebase-merge/head-name": "refs/heads/main" });
  expect(repo.agent.json("next").summary).toContain("A git rebase is in progress");
  repo.write({ ".git/rebase-merge": null });
  expect(repo.agent.sh(repo.agent.json("next").findings[0].next.command).exitCode).toBe(0);
  repo.commit();
  expect(repo.agent.json("status").changes).toEqual([]);
  verifies(repo);
});

test("a copy in the archive does not let a change's later history be removed", () => {
  const repo = repoAt("complete");
  const [signed, folder] = [repo.head(), repo.archived()];
  repo.human.must("reopen", "implementation", "--change", "csv");
  repo.git("checkout", signed, "--", folder);
  repo.commit({}, "hooks-off");
  expect(repo.tryCommit({ ".skill/changes": null }).stderr).toContain("[journal-grows]");
  repo.commit({}, "hooks-off");
  expect(repo.agent.run("verify").stderr).toContain("[journal-grows]");
});

test("next tells of a merge in progress when no change is open, too", () => {
  const repo = onFeature("complete");
  repo.git("switch", "-q", "main");
  repo.git("merge", "-q", "--no-ff", "--no-commit", "feature");
  expect(repo.agent.json("next")).toMatchObject({
    summary: expect.stringContaining("A git merge is in progress"),
    command: "git-skill next",
  });
});

test("reverting one's own commit inside a change is ordinary work", () => {
  const repo = repoAt("checked");
  repo.commit({ "src/export.js": "worse\n" });
  expect(repo.agent.git("revert", "--no-edit", "HEAD").exitCode).toBe(0);
  expect(repo.agent.json("advance").stage).toBe("review");
});

test("someone who works on the target pulls a conflict into a finished change, and mends it in place", () => {
  const alice = repoAt("initialised");
  const origin = alice.addOrigin();
  const bob = alice.clone();
  bob.git("remote", "set-url", "origin", origin);
  bob.quickChange("theirs", { "src/orders.js": numbered({ 5: "bob" }) });
  bob.git("push", "-q");

  alice.quickChange("mine", { "src/orders.js": numbered({ 5: "alice" }) });
  expect(alice.human.git("pull", "--rebase").exitCode).toBe(1);
  expect(alice.agent.json("next").summary).toContain("A git rebase is in progress");
  alice.write({ "src/orders.js": numbered({ 5: "both" }) });
  alice.git("add", "-A");
  alice.git("rebase", "--continue");
  expect(alice.human.git("push").stderr).toContain("[code-covered]");
  alice.agent.must("check");
  alice.human.must("approve", "--yes");
  alice.git("push", "-q");
  verifies(alice);
});
