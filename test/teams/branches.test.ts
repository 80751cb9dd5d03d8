import { expect, test } from "vitest";
import { signerLine } from "../support/people.ts";
import { NO_HOOKS, numbered, PLAN, REVIEW, SPEC, succeeded, TODO } from "../support/repo.ts";
import { as, expectRefused, POLICY, push, SIGNERS, withBranches, withServer } from "./support.ts";

const RELEASE = "release/1";
const ORDERS = "src/orders.js";

const on = (repo, branch, name = `topic-${branch}`) =>
  repo.git("switch", "-qC", name, `origin/${branch}`, "--discard-changes");
const to = (branch) => `HEAD:refs/heads/${branch}`;

function vouch(repo, files, ...flags) {
  repo.write(files);
  repo.git("add", "-A");
  return repo.human.must("vouch", "-m", "By hand", "--yes", ...flags);
}

/** `verify` with a range, pre-push, the server and the audit all take HEAD. */
function lands(repo, branch) {
  repo.human.must("verify", `origin/${branch}..HEAD`);
  repo.git("push", "-q", "origin", to(branch));
  repo.human.must("verify", `origin/${branch}`);
}

/** The first three refuse it. */
function isRefused(repo, branch, text) {
  expectRefused(repo.human.run("verify", `origin/${branch}..HEAD`), text);
  expectRefused(repo.human.git("push", "origin", to(branch)), text);
  expectRefused(push(repo, to(branch)), text);
}

/** Returns the commit that `land` made of a quick change. */
function landOnMain(repo, name, files) {
  on(repo, "main");
  repo.quickChange(name, files);
  repo.human.must("land");
  repo.git("push", "-q", "origin", "main");
  return repo.git("rev-parse", "main");
}

test("work for a release needs a signature, says so on the screen, and counts only there", () => {
  const { repo } = withBranches();
  on(repo, RELEASE);
  repo.commit({ [ORDERS]: numbered({ 5: "hot" }) }, "hooks-off");
  isRefused(repo, RELEASE, `vouch -m "<why>" --for ${RELEASE}`);
  expect(vouch(repo, {}).output).toContain(`${RELEASE} only`);
  lands(repo, RELEASE);

  const elsewhere = `it was signed for ${RELEASE}, and counts only there`;
  isRefused(repo, "develop", elsewhere);
  expectRefused(push(repo, to("release/2")), elsewhere);
  expectRefused(push(repo, to("main")), elsewhere);
  expectRefused(repo.human.run("verify", "--for", "main"), elsewhere);
  vouch(repo, {}, "--for", "main");
  lands(repo, "main");
  expectRefused(repo.human.run("vouch", "-m", "x", "--for", "other"), 'does not guard "other"');
});

test("a fix is backported once it has landed, and not after its revert", () => {
  const { repo } = withBranches();
  on(repo, "main");
  vouch(repo, { [ORDERS]: numbered({ 2: "feature" }) });
  isRefused(repo, RELEASE, "it was signed for main, and has not landed on main");
  expectRefused(push(repo, to("main"), to(RELEASE)), "Push the target first");
  repo.git("push", "-q", "origin", to("main"));

  const fix = landOnMain(repo, "fix", { [ORDERS]: numbered({ 2: "feature", 30: "fix" }) });
  on(repo, RELEASE);
  repo.git("cherry-pick", "-x", fix);
  lands(repo, RELEASE);

  on(repo, "main");
  vouch(repo, { [ORDERS]: numbered({ 2: "feature", 10: "more" }) });
  repo.git("push", "-q", "origin", to("main"));
  repo.human.must("verify", `origin/${RELEASE}`);
  on(repo, "develop");
  repo.git(...NO_HOOKS, "cherry-pick", fix);
  isRefused(repo, "develop", "it was reverted on main");
  vouch(repo, {}, "--for", "develop");
  lands(repo, "develop");
});

test("a hire can approve on a release that lacks their record, and a leaver cannot", () => {
  const { repo } = withBranches();
  on(repo, RELEASE, "early");
  vouch(repo, { "src/a.js": "1\n" }, ...as("bob"));
  repo.git("push", "-q", "origin", to(RELEASE));
  vouch(repo, { "src/late.js": "1\n" }, ...as("bob"));

  repo.git("switch", "-q", "main");
  repo.git("update-ref", "-d", `refs/remotes/origin/${RELEASE}`);
  repo.signPolicy({ [SIGNERS]: signerLine("alice") + signerLine("dave") });
  expectRefused(push(repo, "main"), "which landed without its knowing");
  repo.git("fetch", "-q");
  repo.human.must("policy", "approve", "--yes");
  expectRefused(push(repo, "main", `early:${RELEASE}`), "not among the policy's signers");
  repo.git("push", "-q", "origin", "main");

  repo.git("switch", "-q", "early");
  isRefused(repo, RELEASE, "not among the policy's signers");
  expectRefused(repo.human.run("verify"), "does not keep it");

  on(repo, RELEASE);
  repo.agent.must("start", "hot", "--workflow", "quick");
  repo.commit({ "src/hot.js": "1\n" });
  repo.agent.must("check");
  expectRefused(repo.human.run("approve", ...as("bob")), "cannot sign this");
  repo.human.must("approve", ...as("dave"));
  expect(repo.human.json("land").target).toBe(RELEASE);
  repo.git("switch", "-q", RELEASE);
  lands(repo, RELEASE);
});

test("develop flows into the target as it is, and the target back into develop", () => {
  const { repo } = withBranches();
  repo.signPolicy({ [SIGNERS]: repo.read(SIGNERS) + signerLine("dave") });
  vouch(repo, { [ORDERS]: numbered({ 2: "hotfix" }) });
  repo.git("push", "-q", "origin", "main");

  on(repo, "develop");
  expect(vouch(repo, { [ORDERS]: numbered({ 20: "one" }) }, ...as("dave")).output).toContain(
    "develop, and main",
  );
  const first = repo.head();
  vouch(repo, { [ORDERS]: numbered({ 30: "two" }) });
  repo.git("merge", "-q", "--no-edit", "origin/main");
  lands(repo, "develop");

  expectRefused(push(repo, to("release/2")), "signed for develop, and has not landed on main");
  on(repo, "main");
  repo.git("merge", "-q", "--no-edit", first);
  isRefused(repo, "main", "it was reverted on develop");
  repo.git("merge", "-q", "--no-edit", "origin/develop");
  lands(repo, "main");
  lands(repo, "develop");
  succeeded(push(repo, to("release/2")));
});

test("a branch's policy only follows the target's", () => {
  const { repo } = withBranches();
  repo.signPolicy({ [SIGNERS]: repo.read(SIGNERS) + signerLine("dave") });
  isRefused(repo, RELEASE, "main has never had it in force");
  repo.git("push", "-q", "origin", "main");
  lands(repo, RELEASE);

  repo.setPolicy("protected: [README.md]\n");
  repo.git("push", "-q", "origin", "main");
  on(repo, RELEASE);
  expectRefused(repo.human.run("policy", "set", "rerun", "ci", "--yes"), "git switch main");
  repo.commit({ "README.md": "# Mine\n", [SIGNERS]: signerLine("bob") }, "hooks-off");
  isRefused(repo, RELEASE, "README.md is policy");
  expectRefused(push(repo, to(RELEASE)), `${SIGNERS} is policy`);
});

test("a guarded branch is judged when it is made, and cannot be rewound, imitated or deleted", () => {
  const { repo, server } = withBranches();
  repo.commit({ "src/a.js": "1\n" }, "hooks-off");
  const unsigned = repo.head();
  vouch(repo, {});
  repo.git("push", "-q", "origin", "main");
  expectRefused(push(repo, `${unsigned}:refs/heads/release/2`), "No approval covers src/a.js");
  const beforeRoot = repo.git("rev-list", "--max-parents=0", "HEAD");
  expectRefused(push(repo, `${beforeRoot}:refs/heads/release/2`), "holds the root");

  repo.git("switch", "-qc", "hot", "--no-track");
  vouch(repo, { "src/b.js": "1\n" }, "--for", "release/2");
  expect(repo.human.json("verify").branch).toBe("release/2");
  repo.git("push", "-q", "origin", to("release/2"));
  expectRefused(push(repo, "+main:release/2"), "the archive only grows");
  expectRefused(push(repo, "HEAD:refs/tags/release/2"), "could be taken for the guarded branch");
  expectRefused(push(repo, to("Develop")), "could be taken for the guarded branch");
  repo.git("-C", server, "symbolic-ref", "refs/heads/latest", "refs/heads/release/2");
  repo.commit({ "src/c.js": "1\n" }, "hooks-off");
  expectRefused(push(repo, to("latest")), "No approval covers src/c.js");

  expectRefused(push(repo, ":release/2"), 'add "!release/2" to branches');
  repo.git("switch", "-q", "main");
  repo.signPolicy({ [POLICY]: repo.read(POLICY).replace('"release/*"', '$&, "!release/2"') });
  repo.git("push", "-q", "origin", "main");
  repo.git("push", "-q", "origin", ":release/2");
});

test("a branch that exists is judged when the policy starts to guard it", () => {
  const { repo } = withServer();
  repo.git("switch", "-qc", "old");
  repo.commit({ "src/a.js": "1\n" }, "hooks-off");
  succeeded(push(repo, to(RELEASE)));
  repo.git("switch", "-q", "main");
  repo.setPolicy('branches: ["release/*"]\n');
  isRefused(repo, "main", `starts to guard ${RELEASE}`);

  repo.git("push", "-q", "origin", `:${RELEASE}`);
  lands(repo, "main");
  repo.git("switch", "-q", "old");
  expectRefused(push(repo, to(RELEASE)), `--for ${RELEASE}`);
  vouch(repo, {}, "--for", RELEASE);
  repo.git("push", "-q", "origin", to(RELEASE));
});

test("with no branches in the policy, a fix that names a later policy can still be picked", () => {
  const { repo } = withServer();
  succeeded(push(repo, to("old")));
  repo.signPolicy({ [SIGNERS]: repo.read(SIGNERS) + signerLine("dave") });
  repo.git("push", "-q", "origin", "main");
  const fix = landOnMain(repo, "fix", { "src/a.js": "1\n" });
  on(repo, "old");
  repo.git("cherry-pick", fix);
  succeeded(repo.human.git("push", "origin", to("old")));
});

test("a second clone learns from the change which release it is for", () => {
  const { repo } = withBranches();
  repo.git("switch", "-qc", "hot", "--no-track");
  expect(repo.agent.json("start", "hot", "-w", "quick", "--for", RELEASE).branch).toBe(RELEASE);
  repo.commit({ "src/hot.js": "1\n" });
  repo.agent.must("check");
  repo.git("config", "--remove-section", "branch.hot");
  expect(repo.human.must("approve", "--yes").output).toContain(`${RELEASE} only`);
  expect(repo.human.json("verify").branch).toBe(RELEASE);
});

test("a planned change works on a release that lacks the policy that its gates are signed under", () => {
  const { repo } = withBranches();
  repo.signPolicy({ [SIGNERS]: repo.read(SIGNERS) + signerLine("dave") });
  repo.git("push", "-q", "origin", "main");
  on(repo, RELEASE);
  repo.agent.must("start", "csv");
  repo.artifact("design-spec.json", SPEC);
  repo.agent.must("advance");
  repo.human.must("approve", ...as("dave"));
  repo.artifact("todo.md", TODO);
  repo.agent.must("advance");
  repo.human.must("approve", "todo_plan", "strategy=single-agent", ...as("dave"));
  repo.artifact("plan.json", PLAN);
  repo.agent.must("advance");
  expectRefused(repo.tryCommit({ "README.md": "# Mine\n" }), "[code-in-scope]");
  repo.git("restore", "--staged", "--worktree", "README.md");
  repo.commit({ "src/export.js": "module.exports = 1;\n" });
  repo.agent.must("check");
  repo.artifact("review.json", REVIEW);
  repo.agent.must("advance");
  repo.human.must("approve", ...as("dave"));
  repo.git("push", "-q", "origin", to("draft"));
  lands(repo, RELEASE);
});

test.each([RELEASE, "develop"])(
  "a merge that takes none of %s's work does not let it be dropped",
  (branch) => {
    const { repo } = withBranches();
    on(repo, branch);
    vouch(repo, { [ORDERS]: numbered({ 5: "hot" }) });
    repo.git("push", "-q", "origin", to(branch));
    on(repo, "main");
    repo.git(...NO_HOOKS, "merge", "-q", "--no-edit", "-s", "ours", `origin/${branch}`);
    vouch(repo, {}, "--for", "main");
    succeeded(push(repo, to("main")));
    expectRefused(push(repo, to(branch)), "the archive only grows");
  },
);

test("a new branch brings no unsigned content into a file that has since been protected", () => {
  const { repo } = withBranches();
  on(repo, "main", "side");
  repo.commit({ "README.md": "# Mine\n" }, "hooks-off");
  repo.git("switch", "-q", "main");
  repo.git(...NO_HOOKS, "merge", "-q", "--no-edit", "-s", "ours", "side");
  succeeded(push(repo, "main"));
  repo.setPolicy("protected: [README.md]\n");
  succeeded(push(repo, "main"));
  expectRefused(push(repo, "side:release/2"), "README.md");
});

test("a new branch does not shed the files from before the root by having no history", () => {
  const { repo } = withBranches();
  repo.git(...NO_HOOKS, "checkout", "-q", "--orphan", "side");
  repo.commit({ "README.md": null, [ORDERS]: null }, "hooks-off");
  repo.git("switch", "-q", "main");
  const merge = ["merge", "-q", "--no-edit", "-s", "ours", "--allow-unrelated-histories"];
  repo.git(...NO_HOOKS, ...merge, "side");
  succeeded(push(repo, "main"));
  expectRefused(push(repo, "side:release/2"), "what came before it");
  succeeded(push(repo, "main:release/2"));
});

test("a new branch does not start from an approval that the target's history only hides", () => {
  const { repo } = withBranches();
  on(repo, "main", "side");
  vouch(repo, { "src/late.js": "1\n" }, "--for", "release/2");
  on(repo, "main", "retired");
  repo.human.must("policy", "retire", "--yes");
  // No commit is judged under a retired policy, so this merge may drop the vouch.
  const ours = (first, second) =>
    repo.git("commit-tree", "-p", first, "-p", second, "-m", "Merge", `${first}^{tree}`);
  succeeded(push(repo, `${ours("origin/main", ours("retired", "side"))}:refs/heads/main`));
  expectRefused(push(repo, "side:release/2"), "never landed on main");
  succeeded(push(repo, "origin/main:refs/heads/release/2"));
});

test("a pusher that calls itself shallow hides no history from the server", () => {
  const { repo, server } = withBranches();
  repo.git("-C", server, "config", "receive.shallowUpdate", "true");
  const tip = repo.head();
  const root = repo.git("log", "--format=%H", "--diff-filter=A", "--", POLICY);
  repo.git("switch", "-qc", "side", root);
  repo.commit({ "README.md": null, [ORDERS]: null }, "hooks-off");
  const hiding = repo.git("commit-tree", "-p", tip, "-p", "side", "-m", "Merge", `${tip}:`);
  succeeded(push(repo, `${hiding}:refs/heads/main`));

  const honest = push(repo, "side:release/2").output;
  expect(honest).toContain("No approval covers README.md");
  repo.write({ ".git/shallow": `${root}\n` });
  expect(push(repo, "side:release/2").output).toBe(honest);
  succeeded(push(repo, `${tip}:refs/heads/release/2`));
});

test("a new branch does not start from two of the target's commits at once", () => {
  const { repo } = withBranches();
  const commitOn = (message, ...parents) =>
    repo.git("commit-tree", ...parents.flatMap((one) => ["-p", one]), "-m", message, "main:");
  const sides = ["Left", "Right"].map((message) => commitOn(message, "main"));
  succeeded(push(repo, `${commitOn("Both", ...sides)}:refs/heads/main`));

  const merge = `${commitOn("Both again", ...sides)}:refs/heads/release/2`;
  expectRefused(push(repo, merge), "starts from more than one commit of main");
  succeeded(push(repo, `${sides[0]}:refs/heads/release/2`));
  succeeded(push(repo, merge));
});

test("a new branch does not start from an approval that the target took without its code", () => {
  const { repo } = withBranches();
  on(repo, "main", "side");
  vouch(repo, { "src/late.js": "1\n" }, "--for", "release/2");
  const signed = repo.head();
  repo.commit({ "src/late.js": null }, "hooks-off");
  vouch(repo, {}, "--for", "main");
  succeeded(push(repo, to("main")));
  expectRefused(
    push(repo, `${signed}:refs/heads/release/2`),
    "the approval that replaced it on main",
  );

  // Other bytes for the same receipt do not make the record count as absent.
  const tip = repo.head();
  on(repo, RELEASE, "respelled");
  repo.git(...NO_HOOKS, "checkout", signed, "--", ".");
  const receipt = repo.git("ls-files", ".skill/archive/*/vouch-*.receipt.json");
  repo.commit({ [receipt]: `${repo.read(receipt)}\n` }, "hooks-off");
  const hiding = repo.git("commit-tree", "-p", tip, "-p", "respelled", "-m", "Merge", `${tip}:`);
  succeeded(push(repo, `${hiding}:refs/heads/main`));
  expectRefused(push(repo, "respelled:release/2"), "the approval that replaced it on main");

  succeeded(push(repo, `${tip}:refs/heads/release/2`));
  succeeded(push(repo, `origin/${RELEASE}:refs/heads/release/3`));
});

test("a new branch does not start from an edit that was made to an owner's file by its old name", () => {
  const { repo } = withBranches();
  const [good, other] = [numbered(), numbered({ 20: "no owner saw this" })];
  on(repo, "main", "work");
  vouch(repo, { "src/orders.js": null, "pay/orders.js": good });
  lands(repo, "main");
  repo.setPolicy("owners: [{ paths: [pay], people: [bob@example.com] }]\n");
  succeeded(push(repo, to("main")));
  const fork = repo.head();
  const [, edited] = [good, other, good].map((text) => {
    vouch(repo, { "src/orders.js": text });
    repo.git("push", "-q", "--no-verify", "origin", to("main"));
    return repo.head();
  });

  repo.git("switch", "-qc", "side", fork);
  const added = repo.git("diff", "--name-only", `${edited}^`, edited, "--", ".skill/archive");
  repo.git(...NO_HOOKS, "checkout", edited, "--", added.split("/approvals/")[0]);
  repo.commit({ "pay/orders.js": other }, "hooks-off");
  repo.git("switch", "-q", "work");
  repo.git(...NO_HOOKS, "merge", "-q", "-s", "ours", "--no-edit", "side");
  succeeded(push(repo, to("main")));
  expectRefused(push(repo, "side:release/2"), "pay/orders.js that never landed on main");
  succeeded(push(repo, `${fork}:refs/heads/release/2`));
});

test.runIf(process.platform === "linux")(
  "no branch is guarded under a name that another could share, since it is not UTF-8",
  () => {
    const { repo } = withBranches();
    const pushTo = (name) =>
      repo.human.sh(`git push --no-verify origin "main:$(printf '${name}')"`);
    for (const bytes of ["\\377", "\\357\\277\\275"])
      expectRefused(pushTo(`refs/heads/release/2${bytes}`), "could be taken for another");
    succeeded(pushTo("refs/heads/release/2é"));

    succeeded(pushTo("refs/heads/old/\\377"));
    repo.signPolicy({ [POLICY]: repo.read(POLICY).replace("[develop,", '[develop, "old/*",') });
    expectRefused(push(repo, "main"), "could be taken for another");
    succeeded(repo.human.sh(`git push --no-verify origin ":$(printf 'refs/heads/old/\\377')"`));
    succeeded(push(repo, "main"));
  },
);

test("a new branch does not start from code that a vouch only claimed had landed", () => {
  const { repo } = withBranches();
  const tip = repo.head();
  const pretendMainIs = (commit) => {
    for (const ref of ["heads", "remotes/origin"])
      repo.git(...NO_HOOKS, "update-ref", `refs/${ref}/main`, commit);
  };
  on(repo, "main", "side");
  repo.commit({ "src/late.js": "1\n" }, "hooks-off");
  pretendMainIs("HEAD");
  vouch(repo, {}, "--for", "main");
  pretendMainIs(tip);
  repo.git("rm", "-q", "--cached", "src/late.js");
  const merge = repo.git("commit-tree", "-p", tip, "-p", "side", "-m", "M", repo.git("write-tree"));
  succeeded(push(repo, `${merge}:refs/heads/main`));
  expectRefused(push(repo, "side:release/2"), "src/late.js that never landed on main");
  succeeded(push(repo, `${tip}:refs/heads/release/2`));
});

test("a new branch does not start from a leaver's preview that a later commit removed", () => {
  const { repo } = withBranches();
  on(repo, "main", "work");
  repo.agent.must("start", "csv");
  repo.artifact("design-spec.json", SPEC);
  repo.artifact("previews/run.sh", "echo hi\n");
  repo.agent.must("advance");
  repo.human.must("approve", ...as("bob"));
  const signed = repo.head();
  repo.commit({ ".skill/changes/csv/previews": null }, "hooks-off");
  on(repo, "main");
  repo.signPolicy({ [SIGNERS]: repo.read(SIGNERS).replace(signerLine("bob"), "") });
  repo.git(...NO_HOOKS, "merge", "-q", "--no-edit", "work");
  succeeded(push(repo, to("main")));
  expectRefused(push(repo, `${signed}:refs/heads/release/2`), "previews/run.sh");
  succeeded(push(repo, to("release/2")));
});

const retarget = (repo, name) =>
  repo.signPolicy({ [POLICY]: repo.read(POLICY).replace(/^target: .*/m, `target: ${name}`) });

test("a new target that is ahead starts to guard only the branches that are fit for it", () => {
  const { repo } = withServer();
  repo.git("switch", "-qc", "junk");
  repo.commit({ "src/unsigned.js": "1\n" }, "hooks-off");
  succeeded(push(repo, to(RELEASE)));
  repo.git("switch", "-q", "main");
  retarget(repo, "trunk");
  repo.git("switch", "-qc", "trunk");
  repo.setPolicy('branches: ["release/*"]\n');
  succeeded(push(repo, "trunk"));

  expectRefused(push(repo, "main"), `The policy starts to guard ${RELEASE}`);
  succeeded(push(repo, `:${RELEASE}`));
  succeeded(push(repo, "main"));
});

test("a former target that catches up does not hide a new one's policy from the branches", () => {
  const { repo } = withServer();
  repo.git("switch", "-qc", "junk");
  repo.commit({ "src/unsigned.js": "1\n" }, "hooks-off");
  succeeded(push(repo, to(RELEASE)));
  repo.git("switch", "-q", "main");
  retarget(repo, "trunk");
  succeeded(push(repo, "main", to("trunk")));
  retarget(repo, "stable");
  succeeded(push(repo, to("trunk")));
  const catchUp = `${repo.head()}:refs/heads/main`;
  repo.setPolicy('branches: ["release/*"]\n');

  expectRefused(push(repo, catchUp, to("stable")), `The policy starts to guard ${RELEASE}`);
  succeeded(push(repo, `:${RELEASE}`));
  succeeded(push(repo, catchUp, to("stable")));
});

test("a backport that is pushed with a handover is held to the new target's reverts", () => {
  const { repo } = withBranches();
  vouch(repo, { [ORDERS]: numbered({ 5: "bad" }) });
  const backport = `${repo.head()}:refs/heads/${RELEASE}`;
  succeeded(push(repo, "main"));
  retarget(repo, "trunk");
  repo.git("switch", "-qc", "trunk");
  vouch(repo, { [ORDERS]: numbered() });
  succeeded(push(repo, "trunk"));

  expectRefused(push(repo, "main", backport), "reverted on trunk");
  succeeded(push(repo, "main"));
});

test("a revert on develop is read also while the target hands over to a branch that does not exist", () => {
  const { repo } = withBranches();
  on(repo, "develop");
  vouch(repo, { [ORDERS]: numbered({ 5: "bad" }) });
  const reverted = repo.head();
  vouch(repo, { [ORDERS]: numbered() });
  succeeded(push(repo, to("develop")));
  repo.git("switch", "-q", "main");
  retarget(repo, "trunk");
  succeeded(push(repo, "main"));

  repo.git(...NO_HOOKS, "merge", "-q", "--no-edit", reverted);
  expectRefused(push(repo, to("trunk")), "it was reverted on develop");
  repo.git(...NO_HOOKS, "merge", "-q", "--no-edit", "origin/develop");
  succeeded(push(repo, to("trunk")));
});

test("a revert counts under the file's new name, whatever base the backport was signed on", () => {
  const { repo } = withBranches();
  const [start, renamed] = [repo.head(), "src/sales.js"];
  on(repo, "main", "rename");
  vouch(repo, { [ORDERS]: null, [renamed]: numbered() });
  on(repo, "main", "fix");
  repo.git(...NO_HOOKS, "checkout", "rename", "--", ".skill/archive");
  repo.git(...NO_HOOKS, "commit", "-qm", "The rename's record alone");
  const base = repo.head();
  repo.git(...NO_HOOKS, "update-ref", "refs/remotes/origin/main", base);
  vouch(repo, { [ORDERS]: numbered({ 30: "bad" }) });
  const fix = repo.head();
  repo.git(...NO_HOOKS, "update-ref", "refs/remotes/origin/main", start);
  repo.git(...NO_HOOKS, "merge", "-q", "--no-edit", "rename");
  succeeded(push(repo, to("main")));
  vouch(repo, { [renamed]: numbered() });
  succeeded(push(repo, to("main")));

  on(repo, RELEASE);
  repo.git(...NO_HOOKS, "cherry-pick", `${base}..${fix}`);
  expectRefused(push(repo, to(RELEASE)), "it was reverted on main");
});

test.each(["while", "before"])(
  "a new branch takes no unsigned protected file from %s it was open",
  (when) => {
    const { repo } = withBranches();
    const script = "ci/deploy.sh";
    const guarded = repo.head();
    const narrowed = repo
      .read(POLICY)
      .replace(/^guarded:.*\n(\s+-.*\n)*/m, 'guarded: ["src/**"]\n');
    repo.signPolicy({ [POLICY]: narrowed });
    const start = when === "before" ? guarded : repo.head();
    repo.write({ [script]: "good\n" });
    repo.git("add", "-A");
    repo.setPolicy('protected: ["ci"]\n');
    repo.git(...NO_HOOKS, "switch", "-qc", "side", start);
    repo.commit({ [script]: "unsigned\n" }, "hooks-off");
    repo.git(...NO_HOOKS, "switch", "-q", "main");
    repo.git(...NO_HOOKS, "merge", "-q", "--no-edit", "-s", "ours", "side");
    succeeded(push(repo, "main"));

    expectRefused(push(repo, "side:refs/heads/release/2"), `${script} is policy`);
    repo.git(...NO_HOOKS, "switch", "-q", "side");
    repo.commit({ [script]: "good\n" }, "hooks-off");
    succeeded(push(repo, "side:refs/heads/release/2"));
    succeeded(push(repo, `${start}:refs/heads/release/3`));
  },
);

test.each([
  ["reaches a release if it had landed on the target", true],
  ["is refused on a release if it had not", false],
])("a leaver's preview %s", (_, hadLanded) => {
  const { repo } = withBranches();
  on(repo, "main", "work");
  repo.agent.must("start", "csv");
  repo.artifact("design-spec.json", SPEC);
  repo.artifact("previews/run.sh", "echo hi\n");
  repo.agent.must("advance");
  repo.human.must("approve", ...as("bob"));
  repo.agent.must("abandon", "-m", "Not now");
  if (hadLanded) succeeded(push(repo, to("main")));
  on(repo, "main");
  repo.signPolicy({ [SIGNERS]: repo.read(SIGNERS).replace(signerLine("bob"), "") });
  succeeded(push(repo, to("main")));

  const pushed = push(repo, `work:${RELEASE}`);
  if (hadLanded) succeeded(pushed);
  else expectRefused(pushed, "previews/run.sh");
});

test("develop's record does not reach the target without its edit, though a policy has since touched the path", () => {
  const { repo } = withBranches();
  on(repo, "develop");
  vouch(repo, { [ORDERS]: numbered({ 5: "fix" }) });
  succeeded(push(repo, to("develop")));
  on(repo, "main");
  const original = repo.read(POLICY);
  repo.setPolicy(`protected: [${ORDERS}]\n`);
  repo.signPolicy({ [POLICY]: original });
  succeeded(push(repo, to("main")));

  repo.git(...NO_HOOKS, "merge", "-q", "-s", "ours", "--no-commit", "origin/develop");
  repo.git(...NO_HOOKS, "checkout", "origin/develop", "--", ".skill/archive");
  repo.git(...NO_HOOKS, "commit", "-qm", "The record alone");
  expectRefused(push(repo, to("main")), `does not cover ${ORDERS}`);

  on(repo, "main");
  repo.git(...NO_HOOKS, "merge", "-q", "--no-edit", "origin/develop");
  repo.human.must("vouch", "-m", "Merge develop", "--yes");
  lands(repo, "main");
  lands(repo, "develop");
});
