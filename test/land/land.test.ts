import { expect, test } from "vitest";
import { conforming } from "../cli/output-schema.ts";
import { copyOf, NO_HOOKS, numbered, repoAt, succeeded } from "../support/repo.ts";
import { push, withBranches, withServer } from "../teams/support.ts";

const ORDERS = "src/orders.js";
const BOB = "--author=Bob <bob@example.com>";

const subjects = (repo, range) => repo.git("log", "--reverse", "--format=%s", range).split("\n");
const holds = (repo, branch, commit) =>
  repo.human.git("merge-base", "--is-ancestor", commit, branch).exitCode === 0;

/** The quick change `fix`, finished on the branch of that name. `base` is where it began. */
const onBranch = () =>
  copyOf("land-branch", (top) => {
    const repo = repoAt("initialised", top);
    repo.git("tag", "base");
    repo.git("switch", "-qc", "fix");
    repo.quickChange("fix", { [ORDERS]: numbered({ 5: "fix" }), "src/new.js": "1\n" });
  });

/** Returns the finding, having seen that no ref, file or staged entry has changed. */
function refusal(repo, ...args) {
  const state = () => repo.human.sh("git for-each-ref; git status -s; git diff HEAD").stdout;
  const before = state();
  const { exitCode, stdout } = repo.human.run("land", "--json", ...args);
  expect([exitCode, state()]).toEqual([1, before]);
  return conforming("refusal", JSON.parse(stdout)).findings[0];
}

function vouchFor(repo, files) {
  repo.write(files);
  repo.git("add", ...Object.keys(files));
  repo.human.must("vouch", "-m", "By hand", "--yes");
}

test("on the target itself, a change becomes one commit, and uncommitted work stays", () => {
  const repo = repoAt("complete");
  const [old, base, unlocks] = [repo.head(), repo.git("rev-parse", "HEAD~7"), repo.unlocks()];
  repo.write({ "README.md": "staged\n" });
  repo.git("add", "README.md");
  repo.write({ "src/export.js": "unstaged\n", "notes.txt": "untracked\n" });
  const status = repo.git("status", "-s");
  expect(repo.agent.json("next").command).toBe("git-skill land");

  const { id, commit, kept, folded } = conforming("land", repo.agent.json("land"));
  expect(repo.git("log", "--format=%H %P%n%B", `${base}..`)).toBe(
    `${commit} ${base}\nWork\n\nApproved-by: alice@example.com\nChange: ${id}`,
  );
  expect([folded, repo.git("rev-parse", kept), repo.git("diff", old, commit)]).toEqual([
    7,
    old,
    "",
  ]);
  expect([repo.git("status", "-s"), repo.unlocks()]).toEqual([status, unlocks]);
  expect(repo.agent.json("next").command).toBe("git-skill verify");
  expect(refusal(repo).message).toBe("main has all that is finished here.");
  repo
    .clone("bob", { init: false })
    .agent.must("verify", "--root", repo.git("config", "skill.root"));
});

test("from a branch, it lands on a target that has moved on, and leaves the branch", () => {
  const repo = onBranch();
  const tip = repo.head();
  repo.git("switch", "-q", "main");
  vouchFor(repo, { [ORDERS]: numbered({ 30: "main" }) });
  repo.human.must("land");
  const { next } = refusal(repo);
  expect(next.command).toBe("git-skill land --change fix");

  repo.git("switch", "-q", "fix");
  expect(repo.agent.json("next").command).toBe("git-skill land");
  repo.agent.must("land", "-m", "Mend the orders");
  expect(subjects(repo, "base..main")).toEqual(["By hand", "Mend the orders"]);
  expect(repo.git("show", `main:${ORDERS}`)).toBe(numbered({ 5: "fix", 30: "main" }).trim());
  expect(repo.git("log", "-1", "--format=%b", "main")).toContain("Request: Work\n");
  expect([repo.head(), repo.agent.json("next").command]).toEqual([tip, "git-skill verify"]);
  repo.agent.must("verify", "main");
});

test("a target that another worktree has checked out is brought up to date, unless work there is in the way", () => {
  const repo = onBranch();
  const other = repo.worktree("other");
  other.git("switch", "-q", "main");
  other.write({ "README.md": "mine\n", "src/new.js": "mine\n" });
  const { paths, next } = refusal(repo);
  expect([paths, other.read("src/new.js")]).toEqual([["src/new.js"], "mine\n"]);

  succeeded(repo.human.sh(next.command));
  repo.agent.must("land");
  expect([other.read("src/new.js"), other.git("status", "-s")]).toEqual(["1\n", "M README.md"]);
  expect(subjects(repo, "base..main")).toEqual(["Work"]);
});

test("a target that is being rebased is left alone, and a named change is found from there afterwards", () => {
  const repo = onBranch();
  const other = repo.worktree("other");
  other.git("switch", "-q", "main");
  other.human.git("rebase", "--exec", "false", "HEAD~");
  expect(refusal(repo).message).toBe("main is being rebased.");
  other.git("rebase", "--abort");
  other.agent.must("land", "--change", "fix");
  expect([other.read("src/new.js"), other.git("status", "-s")]).toEqual(["1\n", ""]);
});

test("the judge is asked first: code after the signature does not land", () => {
  const repo = onBranch();
  repo.commit({ "src/new.js": "2\n" }, "hooks-off");
  expect(refusal(repo)).toMatchObject({ rule: "code-in-stage", paths: ["src/new.js"] });
  repo.human.must("vouch", "-m", "By hand", "--yes");
  expect(repo.agent.must("land").stdout).toContain("3 commits after it that main still lacks");
  expect(subjects(repo, "base..main")).toEqual(["Work"]);
  expect(repo.git("show", "main:src/new.js")).toBe("1");
});

test("the judge starts from the target as it is now, and not from where the branch began", () => {
  const repo = onBranch();
  repo.git("switch", "-q", "main");
  const policy = repo.read(".skill/policy.yaml").replace("checks:\n", "$&  - test -d src\n");
  repo.signPolicy({ ".skill/policy.yaml": policy });
  repo.git("switch", "-q", "fix");
  expect(refusal(repo).message).toContain('now demands the check "test -d src"');
});

test("a conflict changes nothing, and its repair leads to one commit", () => {
  const repo = onBranch();
  repo.git("switch", "-q", "main");
  vouchFor(repo, { [ORDERS]: numbered({ 5: "main" }) });
  const main = repo.head();
  repo.git("switch", "-q", "fix");
  const { paths, next } = refusal(repo);
  expect([paths, next.command]).toEqual([[ORDERS], "git merge main"]);

  repo.human.sh(next.command);
  repo.commit({ [ORDERS]: numbered({ 5: "both" }) });
  repo.agent.must("check");
  expect(refusal(repo).message).toBe("fix is not finished.");
  repo.human.must("approve", "--yes");
  repo.agent.must("land");
  expect(repo.git("log", "--format=%P", `${main}..main`)).toBe(main);
  repo.agent.must("verify", "main");
});

test("a stack lands from the bottom, although the upper change edits the lower's lines", () => {
  const repo = onBranch();
  repo.git("switch", "-qc", "upper");
  repo.quickChange("upper", { "src/new.js": "2\n" });
  const { message, next } = refusal(repo);
  expect([message, next.command]).toEqual([
    "It is built on fix, which has not landed.",
    "git-skill land --change fix",
  ]);
  repo.agent.must("land", "--change", "fix");
  expect(repo.git("show", "main:src/new.js")).toBe("1");
  repo.agent.must("land");
  expect([subjects(repo, "base..main").length, repo.git("diff", "main")]).toEqual([2, ""]);
  repo.agent.must("verify", "main");
});

test("on the target, a later change of one's own is made again, and a person's commit is not", () => {
  const repo = onBranch();
  repo.git("switch", "-qC", "main");
  repo.quickChange("second", { "src/second.js": "1\n" });
  const tip = repo.head();
  repo.git(...NO_HOOKS, "commit", "--allow-empty", "-m", "Mine");
  expect(refusal(repo, "--change", "fix").message).toContain(
    `would rewrite ${repo.head().slice(0, 8)}`,
  );

  repo.git("reset", "-q", tip);
  repo.agent.must("land", "--change", "fix");
  repo.agent.must("land");
  expect([subjects(repo, "base..").length, repo.git("diff", tip)]).toEqual([2, ""]);
  repo.agent.must("verify");
});

test.each(["main", "side"])("someone else's commit in a change on %s keeps its id", (branch) => {
  const repo = repoAt("checked");
  if (branch === "side") repo.git("switch", "-qc", "side");
  repo.write({ "src/bob.js": "1\n" });
  repo.git("add", "-A");
  repo.git("commit", "-qm", "Bob's", BOB);
  const bobs = repo.head();
  repo.agent.must("check");
  repo.artifact("review.json", { schema_version: 1, summary: "Fine.", findings: [] });
  repo.human.must("approve", "--yes");
  repo.agent.must("land");
  expect(repo.git("rev-parse", "main~")).toBe(bobs);
  repo.agent.must("verify", "main");
});

test("one's own commit that has nothing to do with the change keeps its id, and a scratch file goes", () => {
  const repo = repoAt("initialised");
  repo.signPolicy({
    ".skill/policy.yaml": { schema_version: 1, guarded: ["src"], checks: ["true"] },
  });
  repo.agent.must("start", "fix", "--workflow", "quick");
  repo.commit({ "README.md": "Meanwhile\n" });
  const meanwhile = repo.head();
  repo.commit({ "test/fix.test.js": "1\n" });
  repo.commit({ "scratch.txt": "1\n" });
  repo.commit({ "scratch.txt": null, "src/fix.js": "1\n" });
  repo.agent.must("check");
  repo.human.must("approve", "--yes");
  repo.agent.must("land");
  expect(repo.git("rev-parse", "HEAD~")).toBe(meanwhile);

  repo.commit({ "src/hand.js": "1\n" }, "hooks-off");
  const hand = repo.head();
  repo.human.must("vouch", "-m", "By hand", "--yes");
  repo.human.must("land");
  expect(subjects(repo, `${hand}..`)).toEqual(["chore(skill): vouch: By hand"]);
});

test("pushed commits stay, what was pulled comes first, and nothing is pushed", () => {
  const { repo } = withServer();
  repo.agent.must("start", "fix", "--workflow", "quick");
  succeeded(push(repo, "main"));
  repo.git("switch", "-qc", "teammate");
  vouchFor(repo, { "README.md": "Theirs\n" });
  succeeded(push(repo, "HEAD:main"));
  const pushed = repo.head();

  repo.git("switch", "-q", "main");
  repo.commit({ "src/fix.js": "1\n" });
  repo.agent.must("check");
  repo.human.must("approve", "--yes");
  repo.git("pull", "-q", "--no-rebase", "--no-edit");
  repo.agent.must("land");
  expect(repo.git("log", "--format=%P", "origin/main..")).toBe(pushed);
  expect(holds(repo, "origin/main", repo.head())).toBe(false);
  succeeded(push(repo, "main"));
  expect(refusal(repo, "--change", "fix").message).toBe("fix is on main already.");
});

test("it says how much of a change stays behind a policy edit, and how to undo it all", () => {
  const repo = repoAt("initialised");
  repo.git("switch", "-qc", "fix");
  repo.agent.must("start", "fix", "--workflow", "quick");
  repo.commit({ "src/first.js": "1\n" });
  repo.human.must("policy", "set", "sign_off", "on", "--yes");
  repo.commit({ "src/second.js": "1\n" });
  repo.agent.must("check");
  repo.human.must("approve", "--yes");
  const { stdout } = repo.human.must("land");
  expect(stdout).toContain("It follows 2 commits of the change that could not be folded in");

  repo.git("switch", "-q", "main");
  succeeded(repo.human.sh(/undoes it all: (.*)/.exec(stdout)[1]));
  expect(repo.list("src")).toEqual(["orders.js"]);
});

test("a policy edit alone on its branch is to be merged", () => {
  const repo = repoAt("initialised");
  repo.git("switch", "-qc", "limit");
  const { id } = repo.human.json("policy", "set", "sign_off", "on", "--yes");
  for (const args of [[], ["--change", id]])
    expect(refusal(repo, ...args).next.command).toBe("git merge limit");
  repo.git("switch", "-q", "main");
  repo.git("merge", "-q", "limit");
  expect(refusal(repo, "--change", id).message).toContain("is a policy edit");
});

test("the target's newer policy is not taken for an edit on a release's branch", () => {
  const { repo } = withBranches();
  repo.human.must("policy", "set", "sign_off", "on", "--yes");
  succeeded(push(repo, "main"));
  repo.git("switch", "-qc", "topic", "origin/release/1");
  expect(refusal(repo).message).toBe("release/1 has all that is finished here.");
});
