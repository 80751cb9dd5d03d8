import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { useRealHooks } from "../support/cold.ts";
import { signerLine } from "../support/people.ts";
import { NO_HOOKS, numbered, plainRepo, repoAt, succeeded } from "../support/repo.ts";
import { scratchFolder, writeFile } from "../support/world.ts";
import { as, expectRefused, POLICY, push, SIGNERS, withServer } from "./support.ts";

const UNAPPROVED = { "src/extra.js": "1\n" };
const retarget = (repo, name) => ({
  [POLICY]: repo.read(POLICY).replace('target: "main"', `target: ${name}`),
});

function emptyServer(repo, ...options) {
  const server = scratchFolder();
  repo.git("init", "-q", "--bare", "-b", "unborn", server);
  repo.git("remote", "add", "origin", server);
  repo.human.must("server", "install", server, ...options);
  return server;
}

test("unapproved code is refused on the target, leaves no object behind, and lands once vouched for", () => {
  const { repo, server } = withServer();
  useRealHooks();
  repo.commit(UNAPPROVED, "hooks-off");
  expectRefused(push(repo, "main"), "No approval covers src/extra.js. [code-covered]");
  expect(repo.human.git("-C", server, "cat-file", "-e", repo.head()).exitCode).not.toBe(0);

  succeeded(push(repo, "main:draft"));
  repo.human.must("vouch", "-m", "By hand", "--yes");
  succeeded(push(repo, "main"));
});

test("a squash is replayed and a merge is examined while their objects are in quarantine", () => {
  const { repo } = withServer();
  for (const [name, line] of [
    ["one", 2],
    ["two", 20],
    ["three", 38],
  ]) {
    repo.git("switch", "-qc", name, "origin/main");
    repo.quickChange(name, { "src/orders.js": numbered({ [line]: name }) });
  }
  repo.git("switch", "-q", "main");
  repo.git("merge", "-q", "one");
  repo.git("merge", "-q", "--no-edit", "two");
  repo.git("merge", "-q", "--squash", "three");
  repo.commit({}, "hooks-off");
  succeeded(push(repo, "main"));
});

test("the target cannot be wound back, replaced or deleted, under any of its names", () => {
  const { repo, server } = withServer();
  const before = repo.head();
  repo.quickChange("fix", { "src/fix.js": "1\n" });
  succeeded(push(repo, "main"));
  repo.git("-C", server, "symbolic-ref", "refs/heads/master", "refs/heads/main");
  repo.git("-C", server, "config", "receive.denyDeleteCurrent", "ignore");
  const first = repo.git("rev-list", "--max-parents=0", "HEAD");

  expectRefused(push(repo, `+${before}:main`), "[records-kept]");
  expectRefused(push(repo, `+${first}:main`), "[policy-approved]");
  expectRefused(push(repo, `+${before}:master`), "[records-kept]");
  expectRefused(push(repo, ":main"), "cannot be deleted");
  expectRefused(push(repo, ":master"), "cannot be deleted");
  for (const name of ["refs/heads/MAIN", "refs/tags/main"])
    expectRefused(push(repo, `${before}:${name}`), "could be taken for the target");
  expect(repo.git("-C", server, "rev-parse", "main")).toBe(repo.head());
});

test("a push cannot switch the judges off by naming another target", () => {
  const { repo } = withServer();
  repo.commit({ ...UNAPPROVED, ...retarget(repo, "other") }, "hooks-off");
  expectRefused(push(repo, "main"), "[code-covered]");
});

test("a signed move of the target judges what the new one holds, and guards both until the next install", () => {
  const { repo, server } = withServer();
  repo.git("switch", "-qc", "release");
  repo.commit(UNAPPROVED, "hooks-off");
  succeeded(push(repo, "release"));
  repo.git("switch", "-q", "main");
  repo.signPolicy(retarget(repo, "release"));
  expectRefused(push(repo, "main"), "makes refs/heads/release the target");

  succeeded(push(repo, ":release"));
  succeeded(push(repo, "main^^:refs/tags/release"));
  expectRefused(push(repo, "main"), "refs/tags/release could be taken for the target");
  expectRefused(push(repo, "main", ":refs/tags/release"), "in a push of its own");
  succeeded(push(repo, ":refs/tags/release"));
  succeeded(push(repo, "main"));
  expectRefused(push(repo, "release"), "[code-covered]");
  repo.git("commit", "-q", "--allow-empty", "-m", "Later");
  expectRefused(push(repo, "main", "+main^:refs/heads/release"), "which this push moves elsewhere");
  succeeded(push(repo, "main"));
  succeeded(push(repo, "main:release"));
  expectRefused(push(repo, "+release:main"), "[code-covered]");
  // Its policy could otherwise take the guard off the new target.
  repo.signPolicy({ [POLICY]: repo.read(POLICY).replace("target: release", "target: main") });
  expectRefused(push(repo, "main"), "has handed over to refs/heads/release");
  expectRefused(push(repo, "main", "main:release"), "has handed over to refs/heads/release");

  expect(repo.human.json("server", "install", server)).toMatchObject({
    target: "release",
    notices: [expect.stringContaining("New clones start on refs/heads/main")],
  });
  succeeded(push(repo, "+release:main"));
  expectRefused(push(repo, "+release"), "[code-covered]");
});

test("a target that hands over twice in one push has the last one judged too", () => {
  const { repo } = withServer();
  repo.signPolicy(retarget(repo, "release"));
  repo.git("switch", "-qc", "release");
  repo.signPolicy({ [POLICY]: repo.read(POLICY).replace("target: release", "target: stable") });
  repo.git("switch", "-qc", "stable");
  repo.commit(UNAPPROVED, "hooks-off");
  expectRefused(push(repo, "main", "release", "stable"), "makes refs/heads/stable the target");
  succeeded(push(repo, "main", "release", "release:refs/heads/stable"));
});

test("other branches refuse an unsigned edit of the signers, and take tags of any kind", () => {
  const { repo } = withServer();
  repo.git("tag", "-m", "A blob", "blob", "HEAD:README.md");
  repo.git("tag", "-m", "A release", "v1");
  succeeded(push(repo, "--tags"));
  repo.commit({ [SIGNERS]: repo.read(SIGNERS) + signerLine("mallory") }, "hooks-off");
  expectRefused(push(repo, "main:join"), ".skill/allowed_signers is policy");
  repo.human.must("policy", "approve", "--yes");
  succeeded(push(repo, "main:join"));
});

test("an empty server judges the first policy from its root, then pins it", () => {
  const repo = repoAt("initialised");
  const server = emptyServer(repo);
  repo.commit(UNAPPROVED, "hooks-off");
  expectRefused(push(repo, "main"), "[code-covered]");
  expectRefused(push(repo, "main^:refs/heads/main", "main:refs/tags/main"), "[ref-unambiguous]");
  succeeded(push(repo, "main^:refs/heads/main"));
  expect(repo.git("-C", server, "config", "skill.root")).toBe(repo.git("config", "skill.root"));
  expectRefused(push(repo, "main"), "[code-covered]");
});

test("an empty server with a pinned root takes no other, and trusts nothing that was pushed before it", () => {
  const repo = repoAt("initialised");
  const server = emptyServer(repo, "--root", repo.git("config", "skill.root"));
  const stranger = plainRepo();
  stranger.git("remote", "add", "origin", server);
  stranger.human.must("init", ...as("mallory"));
  expectRefused(push(stranger, "main"), "[root-pinned]");

  repo.git("switch", "-qc", "planted", repo.git("rev-list", "--max-parents=0", "HEAD"));
  repo.commit(UNAPPROVED, "hooks-off");
  succeeded(push(repo, "planted:main"));
  repo.git(...NO_HOOKS, "merge", "-q", "--no-edit", "main");
  expectRefused(push(repo, "planted:main"), "[code-covered]");
  succeeded(push(repo, "+main"));
});

test("a server that guards the wrong branch says so, instead of leaving the target open", () => {
  const repo = repoAt("initialised");
  const server = emptyServer(repo);
  const stranger = plainRepo(scratchFolder(), "-b", "squat");
  stranger.human.must("init", ...as("mallory"));
  stranger.git("push", "-q", server, "squat");
  expectRefused(push(repo, "main"), "the server guards refs/heads/squat");

  repo.human.must(
    "server",
    "install",
    server,
    "--root",
    repo.git("config", "skill.root"),
    "--target",
    "main",
  );
  succeeded(push(repo, "main"));
  expectRefused(push(repo, ":main"), "cannot be deleted");
});

test("a new root lands only once the server's pin has moved, and then the old key signs nothing", () => {
  const { repo, server } = withServer();
  const old = repo.clone();
  const { root } = repo.human.json("init", "--new-root", ...as("bob"));
  expectRefused(push(repo, "main"), "git-skill server install --root");

  expect(repo.human.json("server", "install", server, "--root", root).notices[0]).toContain(
    "does not hold this root",
  );
  old.git("remote", "set-url", "origin", server);
  old.quickChange("fix", { "src/fix.js": "1\n" });
  expectRefused(push(old, "main"), "[root-pinned]");
  succeeded(push(repo, "main"));
  expectRefused(push(old, "+main"), "[root-pinned]");
  expect(repo.human.json("server", "install", server).root).toBe(root);
});

test("a hook that was there keeps running, and uninstall puts it back", () => {
  const repo = repoAt("initialised");
  const server = repo.addOrigin();
  const hook = join(server, "hooks/pre-receive");
  const theirs = "#!/bin/sh\n! grep frozen\n";
  writeFile(hook, theirs, 0o755);
  for (const _ of [1, 2]) repo.human.must("server", "install", server);
  useRealHooks();
  expectRefused(push(repo, "main:frozen"), "refs/heads/frozen");
  repo.commit(UNAPPROVED, "hooks-off");
  expectRefused(push(repo, "main"), "[code-covered]");

  repo.human.must("server", "uninstall", server);
  expect(readFileSync(hook, "utf8")).toBe(theirs);
  expect(existsSync(`${hook}.chained`)).toBe(false);
  succeeded(push(repo, "main"));
});

test("the server refuses every push when the tool is gone, and never runs a repository's commands", () => {
  const { repo, server } = withServer();
  const mark = join(scratchFolder(), "ran");
  repo.signPolicy({ [POLICY]: repo.read(POLICY).replace("checks:", `checks:\n  - touch ${mark}`) });
  repo.quickChange("fix", { "src/fix.js": "1\n" });
  rmSync(mark);
  succeeded(push(repo, "main"));
  expect(existsSync(mark)).toBe(false);

  const hook = join(server, "hooks/pre-receive");
  writeFile(hook, readFileSync(hook, "utf8").replace(/^launcher=.*/m, "launcher=/gone"));
  expectRefused(push(repo, "main:other"), "no longer at /gone");
});

test("install needs a bare repository", () => {
  const { human } = repoAt("initialised");
  expect(human.run("server", "install")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("not a bare"),
  });
  expect(human.run("server", "install", "missing").exitCode).toBe(2);
});

test("a merge answers for what it takes from a parent whose policy is retired", () => {
  const { repo } = withServer();
  repo.git("switch", "-qc", "retired");
  repo.human.must("policy", "retire", "--yes");
  const junk = { ".skill/archive/zz/junk/approvals/run.json": "echo unsigned\n" };
  repo.commit(junk, "hooks-off");
  repo.git("switch", "-q", "main");
  repo.write(junk);
  repo.git("add", "-A");
  const merge = repo.git(
    "commit-tree",
    "-p",
    "retired",
    "-p",
    "main",
    "-m",
    "Join",
    repo.git("write-tree"),
  );
  expectRefused(push(repo, `${merge}:refs/heads/main`), "archive/zz/junk");
});

test("an empty folder in the archive, which an index drops, holds up no later work", () => {
  const { repo } = withServer();
  const graft = `add() { { git ls-tree "$1" | grep -v "\t$2$"; echo "040000 tree $3\t$2"; } | git mktree; }
    empty=$(git mktree </dev/null)
    add HEAD .skill $(add HEAD:.skill archive $(add HEAD:.skill/archive ab $(add $empty x-ab000000 $empty)))`;
  const tree = succeeded(repo.agent.sh(graft)).stdout.trim();
  repo.git(
    ...NO_HOOKS,
    "reset",
    "-q",
    "--hard",
    repo.git("commit-tree", "-p", "HEAD", "-m", "Tidy", tree),
  );
  succeeded(push(repo, "main"));
  repo.git("read-tree", "--empty");
  repo.git("add", "-A");
  repo.git(...NO_HOOKS, "commit", "-q", "--allow-empty", "-m", "Work");
  expect(repo.git("ls-tree", "HEAD:.skill/archive")).not.toContain("\tab");
  succeeded(push(repo, "main"));
});

test("when the target is handed back and forth, the branch with the newest policy leads", () => {
  const { repo, server } = withServer();
  const handOver = (from, to) => {
    repo.signPolicy({ [POLICY]: repo.read(POLICY).replace(/^target: .*/m, `target: ${to}`) });
    succeeded(push(repo, `main:refs/heads/${from}`));
  };
  handOver("main", "a");
  handOver("a", "b");
  const stale = repo.head();
  handOver("b", "a");
  expectRefused(push(repo, `${stale}:main`), "has handed over to refs/heads/b");

  repo.git("switch", "-qc", "old", stale);
  repo.quickChange("late", { "src/late.js": "1\n" });
  expectRefused(push(repo, "old:a"), "has handed over to refs/heads/b");
  repo.git("switch", "-qc", "onward", "main");
  repo.quickChange("more", { "src/more.js": "1\n" });
  expectRefused(push(repo, "main:a", "onward:b"), "in a push of its own");
  succeeded(push(repo, "main:a"));
  expect(repo.human.json("server", "install", server).target).toBe("a");
});
