import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { keyOf, signerLine } from "../support/people.ts";
import { cloneOf, copyOf, NO_HOOKS, numbered, repoAt } from "../support/repo.ts";

const ORDERS = "src/orders.js";

/** Each lands `feature` on main, with the hooks on. */
const STYLES = {
  merge: (repo) => repo.git("merge", "-q", "--no-ff", "--no-edit", "feature"),
  rebase(repo) {
    repo.git("rebase", "-q", "main", "feature");
    repo.git("switch", "-q", "main");
    repo.git("merge", "-q", "--ff-only", "feature");
  },
  squash(repo) {
    repo.git("merge", "-q", "--squash", "feature");
    repo.git("commit", "-qm", "Squashed");
  },
  "fast-forward after merging main in"(repo) {
    repo.git("switch", "-q", "feature");
    repo.git("merge", "-q", "--no-edit", "main");
    repo.git("switch", "-q", "main");
    repo.git("merge", "-q", "--ff-only", "feature");
  },
};

function onBranch(repo, branch, work, from = "main") {
  repo.git("switch", "-qc", branch, from);
  work();
  repo.git("switch", "-q", "main");
}

/** What a server and an auditor say, each with only what main can reach. */
function verdicts(repo, base) {
  const clone = cloneOf(repo.top, "bob", { init: false, args: ["--single-branch", "-b", "main"] });
  return [
    clone.agent.json("verify", `${base}..HEAD`),
    clone.agent.json("verify", "--root", repo.git("config", "skill.root")),
  ];
}

const expectLands = (repo, base) =>
  expect(verdicts(repo, base).map(({ findings }) => findings)).toEqual([[], []]);

function expectRefused(repo, base, rule = "code-covered") {
  for (const { findings } of verdicts(repo, base))
    expect(findings.map((finding) => finding.rule)).toContain(rule);
}

/** A finished `feature`, and a main that has since edited the same file elsewhere. */
function diverged(mainEdit = { 30: "main" }) {
  const repo = copyOf(`diverged-${Object.keys(mainEdit)}`, (draft) => {
    const repo = repoAt("initialised", draft);
    onBranch(repo, "feature", () =>
      repo.quickChange("csv", { [ORDERS]: numbered({ 5: "feature" }) }),
    );
    repo.quickChange("other", { [ORDERS]: numbered(mainEdit) });
  });
  return { repo, base: repo.head() };
}

const gitlink = (repo, digit) =>
  repo.git("update-index", "--add", "--cacheinfo", `160000,${digit.repeat(40)},vendor`);

function everyKindOfFile(draft) {
  const repo = repoAt("initialised", draft);
  repo.quickChange("seed", {
    "old.txt": "old name\n",
    "gone.txt": "gone\n",
    "logo.bin": Buffer.from([0, 1]),
    dir: "a file\n",
  });
  onBranch(repo, "feature", () => {
    repo.agent.must("start", "csv", "--workflow", "quick");
    chmodSync(join(repo.top, ORDERS), 0o755);
    symlinkSync("README.md", join(repo.top, "link"));
    repo.write({
      "old.txt": null,
      "new.txt": "old name\n",
      "gone.txt": null,
      "logo.bin": Buffer.from([0, 2]),
      dir: null,
      "dir/file": "now a folder\n",
    });
    repo.git("add", "-A");
    gitlink(repo, "1");
    repo.git("commit", "-qm", "Work");
    repo.git("reset", "-q", "--hard");
    repo.agent.must("check");
    repo.human.must("approve", "--yes");
  });
  repo.quickChange("other", { [ORDERS]: numbered({ 30: "main" }) });
}

describe.each(Object.entries(STYLES))("by %s", (_, land) => {
  test("a finished change lands on a moved target with no new signature", () => {
    const { repo, base } = diverged();
    land(repo);
    expect(repo.read(ORDERS)).toBe(numbered({ 5: "feature", 30: "main" }));
    expectLands(repo, base);
    expect(repo.agent.json("status").changes).toEqual([]);
  });

  test("modes, symlinks, submodules, binaries, renames and deletions land, and each later edit is refused", () => {
    const repo = copyOf("every-kind", everyKindOfFile);
    const base = repo.head();
    land(repo);
    expectLands(repo, base);

    repo.write({ link: null, "logo.bin": Buffer.from([0, 3]), "new.txt": null });
    symlinkSync("/etc/passwd", join(repo.top, "link"));
    chmodSync(join(repo.top, ORDERS), 0o644);
    repo.git("add", "-A");
    gitlink(repo, "2");
    repo.git(...NO_HOOKS, "commit", "-q", "--amend", "--no-edit");
    const { findings } = repo.agent.json("verify", `${base}..HEAD`);
    const paths = findings
      .filter(({ rule }) => rule === "code-covered")
      .flatMap((finding) => finding.paths);
    expect(paths.sort()).toEqual(["link", "logo.bin", "new.txt", ORDERS, "vendor"]);
  });
});

test("a standard change lands by squash, with main merged in midway", () => {
  const repo = repoAt("checked");
  repo.git("branch", "-m", "feature");
  repo.git("switch", "-qc", "main", repoAt("initialised").head());
  repo.quickChange("other", {
    [ORDERS]: numbered({ 30: "main" }),
    "README.md": "Outside the scope\n",
  });
  const base = repo.head();
  repo.git("switch", "-q", "feature");
  repo.git("merge", "-q", "--no-edit", "main");
  repo.artifact("review.json", { schema_version: 1, summary: "Done.", findings: [] });
  expect(repo.agent.json("status").changes[0].files).toEqual(["src/export.js"]);
  repo.human.must("approve", "--yes");
  repo.git("switch", "-q", "main");
  STYLES.squash(repo);
  expectLands(repo, base);
});

test("two stacked changes land in one squash on a moved target", () => {
  const { repo, base } = diverged();
  repo.git("switch", "-q", "feature");
  repo.quickChange("more", { [ORDERS]: numbered({ 5: "feature, improved" }) });
  repo.git("switch", "-q", "main");
  STYLES.squash(repo);
  expectLands(repo, base);
});

test("the second of two stacked changes lands after the first was squashed onto a moved target", () => {
  const { repo } = diverged();
  onBranch(
    repo,
    "second",
    () => repo.quickChange("more", { [ORDERS]: numbered({ 5: "feature", 15: "second" }) }),
    "feature",
  );
  STYLES.squash(repo);
  const base = repo.head();
  repo.git("rebase", "-q", "--onto", "main", "feature", "second");
  repo.git("switch", "-qC", "main");
  expectLands(repo, base);
});

test("a branch that is behind the target is judged as their merge", () => {
  const { repo } = diverged();
  expect(repo.agent.run("verify", "main..feature").exitCode).toBe(0);
  STYLES.squash(repo);
  repo.git("switch", "-q", "feature");
  repo.quickChange("more", { "src/more.js": "more\n" });
  expect(repo.agent.json("verify", "main..feature").findings).toEqual([]);

  repo.quickChange("clash", { [ORDERS]: numbered({ 5: "feature", 30: "clash" }) });
  expect(repo.agent.run("verify", "main..feature").stderr).toContain(
    `conflicts with the target in ${ORDERS}`,
  );
});

test("an unguarded edit that the merge would carry into a guarded path does not verify", () => {
  const repo = repoAt("initialised");
  repo.signPolicy({
    ".skill/policy.yaml": repo.read(".skill/policy.yaml").replace('"**"', '"src/**"'),
  });
  repo.commit({ "drafts/tool.js": numbered({ 1: "tool" }) });
  onBranch(repo, "feature", () =>
    repo.commit({ "drafts/tool.js": numbered({ 1: "tool", 9: "unsigned" }) }),
  );
  repo.quickChange("promote", { "drafts/tool.js": null, "src/tool.js": numbered({ 1: "tool" }) });
  expect(repo.agent.run("verify", "main..feature").stderr).toContain(
    "No approval covers src/tool.js",
  );
});

test("a vouch squashed with later work still lands, and the author's clone agrees with the server", () => {
  const repo = repoAt("initialised");
  onBranch(repo, "feature", () => {
    repo.write({ [ORDERS]: numbered({ 5: "by hand" }) });
    repo.git("add", "-A");
    repo.human.must("vouch", "-m", "By hand", "--yes");
    repo.agent.must("start", "csv", "--workflow", "quick");
    repo.commit({ [ORDERS]: numbered({ 5: "reworked" }) });
    repo.git("reset", "-q", "--soft", "main");
    repo.commit();
    repo.agent.must("check");
    repo.human.must("approve", "--yes");
  });
  repo.quickChange("other", { [ORDERS]: numbered({ 30: "main" }) });
  const base = repo.head();
  STYLES.rebase(repo);
  expectLands(repo, base);
  expect(repo.agent.run("verify", `${base}..HEAD`).exitCode).toBe(0);
});

describe.each(["rebase", "merge"])("after a conflict in a %s", (command) => {
  function resolved(content) {
    const { repo, base } = diverged({ 5: "main" });
    repo.git("switch", "-q", "feature");
    expect(repo.agent.git(command, "main").exitCode).toBe(1);
    repo.write({ [ORDERS]: content });
    repo.git("add", "-A");
    expect(repo.agent.git(command, "--continue").exitCode).toBe(0);
    expect(repo.agent.run("verify", "main..HEAD").stderr).toContain("git-skill check --change csv");
    return { repo, base };
  }

  test.each([
    ["both sides", "main and feature"],
    ["the target's side", "main"],
  ])("resolved to %s, checking and approving again is enough", (_, line) => {
    const { repo, base } = resolved(numbered({ 5: line }));
    expect(repo.agent.json("next")).toMatchObject({
      change: "csv",
      stage: "implementation",
      command: "git-skill check",
    });
    const before = repo.head();
    repo.agent.must("check");
    repo.human.must("approve", "--yes");
    expect(repo.human.git("merge-base", "--is-ancestor", before, "HEAD").exitCode).toBe(0);
    repo.git("switch", "-q", "main");
    repo.git("merge", "-q", "--ff-only", "feature");
    expectLands(repo, base);
  });

  test("a vouch is enough too", () => {
    const { repo, base } = resolved(numbered({ 5: "main and feature" }));
    repo.human.must("vouch", "-m", "Resolved", "--yes");
    repo.git("switch", "-q", "main");
    repo.git("merge", "-q", "--ff-only", "feature");
    expectLands(repo, base);
  });
});

describe("these never land:", () => {
  function squashWith(repo, files) {
    repo.human.git("merge", "-q", "--squash", "feature");
    repo.commit(files, "hooks-off");
  }

  test.each([
    ["in the approved file", { [ORDERS]: numbered({ 5: "feature", 15: "extra", 30: "main" }) }],
    ["in another file", { "src/extra.js": "extra\n" }],
  ])("code added after the result, %s, in the same squash or a merge commit", (_, files) => {
    const { repo, base } = diverged();
    squashWith(repo, files);
    expectRefused(repo, base);

    repo.git("reset", "-q", "--hard", base);
    repo.git("merge", "-q", "--no-ff", "--no-commit", "feature");
    expect(repo.tryCommit(files).stderr).toContain("[code-in-stage]");
    repo.commit({}, "hooks-off");
    expectRefused(repo, base);
  });

  test("code added in an octopus merge, though the honest one lands", () => {
    const { repo, base } = diverged();
    onBranch(
      repo,
      "third",
      () => repo.quickChange("third", { [ORDERS]: numbered({ 18: "third" }) }),
      repo.git("merge-base", "main", "feature"),
    );
    repo.git("merge", "-q", "--no-edit", "feature", "third");
    expectLands(repo, base);
    repo.write({ "src/extra.js": "extra\n" });
    repo.git("add", "-A");
    repo.git(...NO_HOOKS, "commit", "-q", "--amend", "--no-edit");
    expectRefused(repo, base, "code-in-stage");
    expectRefused(repo, base);
  });

  test("an approved hunk moved to another place with the same surroundings", () => {
    const repo = repoAt("initialised");
    const body = (checked) => `a\nb\nc\n${checked ? "check()\n" : ""}d\ne\nf\n`;
    const file = (first, second, top = "") =>
      `${top}start\n\n\nview\n${body(first)}admin\n${body(second)}`;
    repo.quickChange("seed", { "src/auth.js": file(true, true) });
    onBranch(repo, "feature", () => repo.quickChange("csv", { "src/auth.js": file(false, true) }));
    repo.quickChange("other", { "src/auth.js": file(true, true, "// header\n") });
    const base = repo.head();
    squashWith(repo, { "src/auth.js": file(true, false, "// header\n") });
    expectRefused(repo, base);
  });

  test("an approved blob restored over the target's later fix", () => {
    const { repo, base } = diverged();
    squashWith(repo, { [ORDERS]: numbered({ 5: "feature" }) });
    expectRefused(repo, base);

    const tree = repo.git("rev-parse", "feature^{tree}");
    repo.git(
      "reset",
      "-q",
      "--hard",
      repo.git("commit-tree", tree, "-p", base, "-p", "feature", "-m", "Merge"),
    );
    expectRefused(repo, base, "records-kept");
  });

  test("half of an approved change", () => {
    const repo = repoAt("initialised");
    const base = repo.head();
    onBranch(repo, "feature", () =>
      repo.quickChange("csv", { "src/open.js": "open\n", "src/guard.js": "guard\n" }),
    );
    squashWith(repo, { "src/guard.js": null });
    expectRefused(repo, base);
  });

  test("an old receipt, replayed in place or under a new name", () => {
    const repo = repoAt("complete");
    repo.agent.must("rollback", "--change", "csv");
    repo.human.must("vouch", "-m", "Revert", "--yes");
    const base = repo.head();
    repo.commit({ "src/export.js": "module.exports = 1;\n" }, "hooks-off");
    expectRefused(repo, base);

    repo.human.sh(
      `mkdir -p .skill/archive/00 && cp -r ${repo.archived()} .skill/archive/00/csv-00000000`,
    );
    repo.commit({}, "hooks-off");
    expectRefused(repo, base);
  });

  test("an approval by a key that the target has removed, until someone else signs", () => {
    const repo = repoAt("initialised");
    const alone = repo.read(".skill/allowed_signers");
    repo.signPolicy({ ".skill/allowed_signers": alone + signerLine("bob") });
    repo.git("config", "skill.key", keyOf("bob"));
    repo.quickChange("earlier", { "src/earlier.js": "landed in time\n" });
    onBranch(repo, "feature", () => repo.quickChange("csv", { "src/late.js": "late\n" }));
    repo.git("config", "skill.key", keyOf("alice"));
    repo.signPolicy({ ".skill/allowed_signers": alone });
    const base = repo.head();
    expect(repo.agent.run("verify").exitCode).toBe(0);
    expect(repo.agent.run("verify", "main..feature").stderr).toContain(
      "not among the policy's signers",
    );

    for (const style of ["merge", "squash", "rebase"]) {
      repo.git("reset", "-q", "--hard", base);
      STYLES[style](repo);
      expectRefused(repo, base);
    }
    repo.git("reset", "-q", "--hard", base);
    repo.git("switch", "-q", "feature");
    repo.human.must("approve", "--yes");
    repo.git("switch", "-q", "main");
    STYLES.squash(repo);
    expectLands(repo, base);
  });

  test("an edit under archive/", () => {
    const repo = repoAt("complete");
    const base = repo.head();
    const review = `${repo.archived()}/review.json`;
    expect(
      repo.tryCommit({ [review]: repo.read(review).replace("Orders", "Invoices") }).stderr,
    ).toContain("[records-kept]");
    repo.commit({}, "hooks-off");
    expectRefused(repo, base, "records-kept");
  });
});

test("a bad commit that is already published blocks neither later work nor, once vouched for, the audit", () => {
  const repo = repoAt("initialised");
  repo.commit({ [ORDERS]: numbered({ 5: "bad" }) }, "hooks-off");
  repo.addOrigin();
  const base = repo.head();
  repo.quickChange("later", { [ORDERS]: numbered({ 5: "bad, reworked" }) });
  expect(verdicts(repo, base).map(({ ok }) => ok)).toEqual([true, false]);
  repo.human.must("vouch", "-m", "Read it", "--yes");
  expectLands(repo, base);
});

test("a shallow clone that lacks needed history exits 3 and says what to fetch", () => {
  const repo = repoAt("complete");
  const shallow = cloneOf(`file://${repo.top}`, "bob", { init: false, args: ["--depth", "3"] });
  const root = repo.git("config", "skill.root");
  for (const args of [["--root", root], [`${repo.git("rev-parse", "HEAD~8")}..HEAD`]]) {
    const { exitCode, stderr } = shallow.agent.run("verify", ...args);
    expect([exitCode, stderr]).toEqual([3, expect.stringContaining("git fetch --unshallow")]);
  }
  shallow.git("fetch", "-q", "--unshallow");
  expect(shallow.agent.run("verify", "--root", root).exitCode).toBe(0);
});

test("no git setting, attribute or replacement object changes a verdict", () => {
  const { repo, base } = diverged();
  STYLES.merge(repo);
  const good = repo.head();
  repo.write({ ".git/info/attributes": "* merge=ours -diff\n" });
  const settings = {
    "merge.ours.driver": "touch ran",
    "diff.ignoreSubmodules": "all",
    "diff.renames": "copies",
    "log.showSignature": "true",
    "merge.conflictStyle": "diff3",
  };
  for (const setting of Object.entries(settings)) repo.git("config", ...setting);
  expect([repo.agent.run("verify", `${base}..HEAD`).exitCode, repo.exists("ran")]).toEqual([
    0,
    false,
  ]);

  repo.commit({ "src/extra.js": "extra\n" }, "hooks-off");
  repo.git("replace", "HEAD", good);
  expect(repo.agent.run("verify").exitCode).toBe(1);
});
