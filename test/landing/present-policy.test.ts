// The target's present policy weighs what arrives, and the audit agrees with the server.
import { expect, test } from "vitest";
import { NO_HOOKS, numbered, PLAN, REVIEW, SPEC, succeeded, TASK, TODO } from "../support/repo.ts";
import { as, expectRefused, POLICY, push, teamWithServer, withServer } from "../teams/support.ts";
import { branchWith, expectAudited, expectOneVerdict, ORDERS, renew, squash } from "./support.ts";

function landPolicy(repo, files) {
  repo.git("switch", "-q", "main");
  repo.signPolicy(files);
  succeeded(push(repo, "main"));
}

const edited = (repo, from, to) => ({ [POLICY]: repo.read(POLICY).replace(from, to) });

test("an old fork point drops no check: a signed result is renewed, and an open one is told before anyone signs", () => {
  const { repo } = withServer();
  const fork = repo.head();
  branchWith(repo, "early", { [ORDERS]: numbered({ 5: "early" }) });
  landPolicy(repo, edited(repo, "checks:", 'checks:\n  - "test -d src"'));

  expectRefused(squash(repo, "early"), 'the policy now demands the check "test -d src"');
  repo.git("switch", "-q", "early");
  repo.git("merge", "-q", "--no-edit", "origin/main");
  renew(repo, "early");
  expectOneVerdict(repo, "early");

  repo.git("switch", "-qc", "late", fork);
  repo.agent.must("start", "late", "--workflow", "quick");
  repo.commit({ "src/late.js": "1\n" });
  repo.agent.run("check");
  expectRefused(repo.human.run("approve", "--yes"), "[policy-current]");
  repo.git("merge", "-q", "--no-edit", "origin/main");
  renew(repo, "late");
  expectOneVerdict(repo, "late");
});

test.each([
  [
    "limit",
    (repo) => edited(repo, "quick_lines: 200", "quick_lines: 1"),
    "may now have 10 files and 1 lines",
  ],
  ["workflow", () => ({ ".skill/workflows/quick.yaml": null }), "no longer has the workflow quick"],
])("an old fork point brings back no %s, and a vouch takes the result's place", (_, edit, why) => {
  const { repo } = withServer();
  branchWith(repo, "early", { [ORDERS]: numbered({ 5: "early" }) });
  landPolicy(repo, edit(repo));
  expectRefused(squash(repo, "early"), why);

  repo.git("switch", "-q", "early");
  repo.git("merge", "-q", "--no-edit", "origin/main");
  repo.commit({ [ORDERS]: numbered({ 5: "otherwise" }) }, "hooks-off");
  const screen = repo.human.must("vouch", "-m", "Read it", "--yes").stdout;
  expect(screen).toContain("whose place this takes\n  | src/orders.js: early-");
  expect(screen).toContain("-line 5\n  | +otherwise");
  expectOneVerdict(repo, "early");
});

test("a removed key's approvals stay valid only if the removal names them, whatever the order of a merge's parents", () => {
  const { repo } = teamWithServer();
  const fork = repo.head();
  const vouchAsBob = (branch, files) => {
    repo.git("switch", "-qc", branch, fork);
    repo.commit(files, "hooks-off");
    repo.human.must("vouch", "-m", branch, ...as("bob"));
  };
  vouchAsBob("in-time", { "src/in-time.js": "1\n" });
  vouchAsBob("too-late", { "src/too-late.js": "1\n" });
  repo.git("switch", "-q", "main");
  repo.human.must("policy", "remove", "bob@example.com", "--yes");

  // One lands while the removal is on its way, and git pull puts the removal first.
  succeeded(squash(repo, "in-time"));
  repo.git("pull", "-q", "--no-rebase", "--no-edit");
  expectRefused(push(repo, "main"), "which landed without its knowing");
  expect(repo.human.must("policy", "approve", "--yes").stdout).toContain(
    "Approvals that stay valid",
  );
  succeeded(push(repo, "main"));
  expectAudited(repo);

  repo.git("switch", "-q", "too-late");
  repo.git(...NO_HOOKS, "merge", "-q", "--no-edit", "main");
  expectRefused(push(repo, "too-late:main"), "[code-covered]");
  expectRefused(repo.agent.run("verify"), "does not cover src/too-late.js");
  repo.human.must("vouch", "-m", "Read it", "--yes");
  expectOneVerdict(repo, "too-late");
});

test("a removed signer cannot return by joining a fork of their own to the removal", () => {
  const { repo } = teamWithServer();
  repo.git("branch", "bob");
  repo.human.must("policy", "remove", "bob@example.com", "--yes");
  succeeded(push(repo, "main"));

  repo.git("switch", "-q", "bob");
  const signers = repo.read(".skill/allowed_signers");
  repo.git("remote", "remove", "origin");
  repo.human.must("policy", "set", "rerun", "ci", ...as("bob"));
  repo.git(...NO_HOOKS, "merge", "-q", "--no-edit", "main");
  repo.git("branch", "-D", "main");
  repo.write({ ".skill/allowed_signers": signers });
  expectRefused(
    repo.human.run("policy", "approve", ...as("bob")),
    "under which you may not sign the policy",
  );
  repo.human.must("policy", "approve", "--yes");
  expect(repo.agent.json("verify").findings).toEqual([]);
});

test("protecting a folder shows what was deleted from it, and accepts no deletion that it did not show", () => {
  const { repo } = withServer();
  repo.quickChange("jobs", { "ci/build.yml": "build\n", "ci/scan.yml": "scan\n" });
  succeeded(push(repo, "main"));
  const protect = () => {
    repo.write({ [POLICY]: `${repo.read(POLICY)}protected: [ci]\n` });
    return repo.human.must("policy", "approve", "--yes").stdout;
  };

  repo.git("switch", "-qc", "hidden");
  repo.commit({ "ci/scan.yml": null }, "hooks-off");
  repo.git("update-ref", "refs/remotes/origin/main", "HEAD");
  expect(protect()).not.toContain("scan.yml");
  expectRefused(push(repo, "hidden:main"), "No approval covers ci/scan.yml");

  repo.git("fetch", "-q");
  repo.git("switch", "-qc", "shown", "main");
  repo.commit({ "ci/scan.yml": null }, "hooks-off");
  expect(protect()).toContain("D ci/scan.yml");
  expectOneVerdict(repo, "shown");
});

test("guarding a path accepts what the signer saw of it, and nothing that came after", () => {
  const { repo } = withServer();
  landPolicy(repo, edited(repo, '- "**"', '- "src/**"'));
  repo.commit({ "docs/old.md": "landed freely\n" });
  succeeded(push(repo, "main"));
  repo.commit({ "docs/new.md": "on the branch\n" });
  repo.write(edited(repo, '- "src/**"', '- "**"'));
  expect(repo.human.must("policy", "approve", "--yes").stdout).toContain("+on the branch");

  repo.commit({ "docs/old.md": "unsigned\n" }, "hooks-off");
  expectRefused(squash(repo, "main"), "No approval covers docs/old.md");
  expectOneVerdict(repo, "main^");
});

test("an edit that was compared with an older policy cannot follow the present one, under any name", () => {
  const { repo } = teamWithServer();
  const fork = repo.head();
  repo.human.must("policy", "remove", "bob@example.com", "--yes");
  succeeded(push(repo, "main"));
  const present = repo.agent.json("policy").id;

  repo.git("switch", "-qc", "old", fork);
  repo.git("update-ref", "refs/remotes/origin/main", fork);
  repo.commit({ [`.skill/archive/policy/${present}/policy.yaml`]: "junk\n" }, "hooks-off");
  repo.write({ [POLICY]: `${repo.read(POLICY)}# A comment\n` });
  const { id } = repo.human.json("policy", "approve", "--yes");

  repo.git("fetch", "-q");
  repo.git("switch", "-qc", "copied", "origin/main");
  repo.git(
    "checkout",
    "old",
    "--",
    `.skill/archive/policy/${id}`,
    POLICY,
    ".skill/allowed_signers",
  );
  repo.commit({}, "hooks-off");
  expectRefused(push(repo, "copied:main"), "[policy-approved]");
  expectRefused(repo.agent.run("verify"), "[policy-approved]");
});

test("a removed key excuses nothing", () => {
  const { repo } = teamWithServer();
  repo.git("switch", "-qc", "bob");
  repo.commit({ ".skill/changes/broken/approvals/junk.json": "{}" }, "hooks-off");
  repo.commit({ ".skill/changes/broken": null }, "hooks-off");
  repo.human.must("vouch", "-m", "Accept it", ...as("bob"));
  repo.git("switch", "-q", "main");
  repo.human.must("policy", "remove", "bob@example.com", "--yes");
  succeeded(push(repo, "main"));

  repo.git(...NO_HOOKS, "merge", "-q", "--no-edit", "bob");
  expectRefused(push(repo, "main"), "[file-valid]");
  repo.human.must("vouch", "-m", "Accept it", "--yes");
  succeeded(push(repo, "main"));
});

test("a result from before its path was protected and released gets one verdict", () => {
  const { repo } = withServer();
  branchWith(repo, "early", { [ORDERS]: numbered({ 5: "early" }) });
  landPolicy(repo, edited(repo, "checks:", "protected: [src]\nchecks:"));
  landPolicy(repo, edited(repo, "protected: [src]\n", ""));
  expectRefused(squash(repo, "early"), "No approval covers src/orders.js");

  repo.git("switch", "-q", "early");
  repo.git(...NO_HOOKS, "merge", "-q", "--no-edit", "origin/main");
  repo.human.must("vouch", "-m", "Read it", "--yes");
  expectOneVerdict(repo, "early");
});

test("a squash keeps the workflow that a change started with, though the branch replaced it", () => {
  const { repo } = withServer();
  const quick = ".skill/workflows/quick.yaml";
  repo.git("switch", "-qc", "pr");
  repo.signPolicy({ [quick]: `${repo.read(quick)}# One\n` });
  repo.quickChange("fix", { [ORDERS]: numbered({ 5: "fixed" }) });
  repo.signPolicy({ [quick]: `${repo.read(quick)}# Two\n` });
  expectOneVerdict(repo, "pr");
});

test("a path starts to be guarded as the target has it, whatever the clone takes for the target", () => {
  const { repo } = withServer();
  const guarding = (patterns) => edited(repo, /^guarded:.*(\n +- .*)*/m, `guarded: ${patterns}`);
  landPolicy(repo, guarding('["src/**"]'));
  repo.commit({ "NOTES.md": "free\n" });
  succeeded(push(repo, "main"));

  repo.git("switch", "-qc", "misled");
  repo.git("commit", "-q", "--allow-empty", "-m", "Not on the target");
  repo.git("update-ref", "refs/remotes/origin/main", "HEAD");
  repo.signPolicy(guarding('["**"]'));
  repo.git("fetch", "-q");
  expectRefused(squash(repo, "misled"), "a commit that the target does not have");

  repo.git("switch", "-qc", "again", "--no-track", "origin/main");
  repo.git("commit", "-q", "--allow-empty", "-m", "Only in a fork");
  repo.git("update-ref", "refs/remotes/upstream/main", "HEAD");
  repo.signPolicy(guarding('["**"]'));
  expectOneVerdict(repo, "again");
});

test("reject says when it withdraws a signed result, and the landed withdrawal cannot be removed", () => {
  const { repo, server } = withServer();
  branchWith(repo, "fix", { [ORDERS]: numbered({ 5: "withdrawn" }) });
  const { stdout } = repo.human.must("reject", "result", "--change", "fix", "-m", "No");
  expect(stdout).toContain("It binds once it has landed");
  repo.git("restore", "--source", "origin/main", ORDERS);
  repo.commit({});
  succeeded(push(repo, "HEAD:main"));

  repo.git("rm", "-rq", ".skill/changes/fix");
  repo.git(...NO_HOOKS, "commit", "-qm", "Forget it");
  expectRefused(push(repo, "HEAD:main"), "[journal-grows]");

  // Nor once a forced push and git gc have lost the workflow that it is pinned to.
  const workflow = repo.git("rev-parse", "HEAD:.skill/workflows/quick.yaml");
  repo.git("reset", "-q", "--hard", "origin/main");
  repo.signPolicy({
    ".skill/workflows/quick.yaml": `${repo.read(".skill/workflows/quick.yaml")}# Edited\n`,
  });
  const first = repo.git("rev-list", "--max-parents=0", "HEAD");
  const forceWithout = (path) => {
    repo.git("rm", "-rq", path);
    return push(
      repo,
      `+${repo.git("commit-tree", "-p", first, "-m", "All", repo.git("write-tree"))}:main`,
    );
  };
  succeeded(forceWithout(`*/${workflow}.yaml`));
  repo.git("-C", server, "gc", "-q", "--prune=now");
  expectRefused(forceWithout(".skill/changes/fix"), "[journal-grows]");
});

test("a change that went on both on the target and on a branch lands from there once it is finished", () => {
  const { repo } = withServer();
  const [folder, edit] = [".skill/changes/fix", { [ORDERS]: numbered({ 5: "fixed" }) }];
  repo.agent.must("start", "fix", "--workflow", "quick");
  repo.git("branch", "fix");
  repo.agent.must("reopen", "implementation", "-m", "On the target");
  succeeded(push(repo, "main"));

  repo.git("switch", "-q", "fix");
  repo.agent.must("reopen", "implementation", "-m", "On the branch");
  repo.git("merge", "-q", "--no-edit", "-X", "ours", "origin/main");
  expect(repo.read(`${folder}/state.json`)).not.toContain("On the target");
  expectRefused(repo.agent.run("verify", "origin/main..HEAD"), "[journal-grows]");
  const merged = repo.head();
  repo.git("reset", "-q", "--hard", "HEAD^");
  repo.git("merge", "-q", "--no-edit", "-X", "theirs", "origin/main");
  expect(repo.agent.json("verify", "origin/main..HEAD").findings).toEqual([]);

  repo.git("reset", "-q", "--hard", merged);
  repo.commit(edit);
  renew(repo, "fix");
  expectOneVerdict(repo, "fix");
});

test("a removed key's result lets no preview land", () => {
  const { repo } = teamWithServer();
  const preview = ".skill/changes/csv/previews/zz.test.js";
  repo.git("switch", "-qc", "old");
  repo.agent.must("start", "csv", "--workflow", "express");
  repo.artifact("design-spec.json", SPEC);
  repo.artifact("todo.md", TODO);
  repo.write({ [preview]: "run();\n" });
  repo.agent.run("advance");
  repo.human.must("approve", ...as("bob"));
  repo.artifact("plan.json", { ...PLAN, tasks: [{ ...TASK, verification: ["test -d src"] }] });
  repo.agent.must("advance");
  repo.agent.must("check");
  repo.artifact("review.json", REVIEW);
  repo.human.must("approve", ...as("bob"));

  repo.git("switch", "-q", "main");
  repo.human.must("policy", "remove", "bob@example.com", "--yes");
  succeeded(push(repo, "main"));
  expectRefused(squash(repo, "old"), "previews/zz.test.js");
});

test("an edit follows a rename whose signer has since been removed", () => {
  const { repo } = teamWithServer();
  branchWith(repo, "edit", { [ORDERS]: numbered({ 5: "edited" }) });
  repo.git("switch", "-q", "main");
  repo.git("mv", ORDERS, "src/sales.js");
  repo.human.must("vouch", "-m", "Rename", ...as("bob"));
  repo.human.must("policy", "remove", "bob@example.com", "--yes");
  succeeded(push(repo, "main"));
  expectOneVerdict(repo, "edit");
});

test("trees that name each other twice are judged at once if empty, and refused if not", () => {
  const { repo } = withServer();
  const withCopies = (innermost) => {
    const script = `t=$(printf '${innermost}' | git mktree)
      for level in $(seq 17); do t=$(printf '040000 tree %s\\t%s\\n' $t a $t b | git mktree); done
      (git ls-tree HEAD; printf '040000 tree %s\\tzz\\n' $t) | git mktree`;
    const tree = succeeded(repo.agent.sh(script)).stdout.trim();
    return repo.git("commit-tree", "-p", "HEAD", "-m", "Copies", tree);
  };
  expect(repo.agent.json("verify", `HEAD..${withCopies("")}`).findings).toEqual([]);
  const file = `100644 blob ${repo.git("rev-parse", `HEAD:${ORDERS}`)}\\tf\\n`;
  expect(repo.agent.run("verify", `HEAD..${withCopies(file)}`).stderr).toContain("copies of each");
});

test("a policy's screen shows a renamed file whole", () => {
  const { repo } = withServer();
  repo.git("mv", "src/orders.js", "src/moved.js");
  repo.git(...NO_HOOKS, "commit", "-qm", "Move it");
  repo.write({ [POLICY]: `${repo.read(POLICY)}protected: [src]\n` });
  expect(repo.human.must("policy", "approve", "--yes").stdout).toContain("| +line 5\n");
});
