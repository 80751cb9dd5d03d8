import { existsSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { stubScript } from "../../lib/store/install/hook-scripts.ts";
import { installBuiltCopy } from "../cli/installed-copy.ts";
import { useRealCommand, useRealHooks } from "../support/cold.ts";
import { numbered, plainRepo, Repo, repoAt, succeeded } from "../support/repo.ts";
import { exec, scratchFolder } from "../support/world.ts";
import {
  countingAgent,
  danglingCommit,
  expectGuarded,
  expectRefused,
  hasConfigHooks,
  hasReftable,
  logOf,
  setUp,
} from "./support.ts";

beforeEach(useRealHooks);

function expectWorking(repo) {
  expectGuarded(repo);
  expectRefused(repo.agent.git("update-ref", "HEAD", danglingCommit(repo)));
  repo.quickChange("fix", { "src/fix.js": "1\n" });
  expect(repo.agent.json("doctor").ok).toBe(true);
}

/** An agent whose PATH has git and little else. */
function bareAgent({ agent }) {
  const bin = scratchFolder();
  for (const name of ["git", "sh", "cat"])
    symlinkSync(agent.sh(`command -v ${name}`).stdout.trim(), join(bin, name));
  return agent.with({ PATH: bin });
}

test("SHA-256", () => expectWorking(setUp(plainRepo(scratchFolder(), "--object-format=sha256"))));

test.runIf(hasReftable)("reftable", () =>
  expectWorking(setUp(plainRepo(scratchFolder(), "--ref-format=reftable"))),
);

test("installing from a linked worktree guards every worktree", () => {
  const repo = repoAt("initialised").clone("alice", { init: false });
  const linked = repo.worktree("work");
  linked.human.in("src").must("init", "--yes");
  expectGuarded(linked);
  expectGuarded(repo);

  linked.agent.must("start", "fix", "--workflow", "quick");
  linked.write({ "src/orders.js": "1\n" });
  succeeded(linked.agent.in("src").git("commit", "-am", "Work"));
  expect(linked.git("show", "--format=", "--name-only")).toBe("src/orders.js");
});

test("a submodule has its own hooks, and a merge conflict in it can be resolved", () => {
  const outer = plainRepo();
  outer.git(
    "-c",
    "protocol.file.allow=always",
    "submodule",
    "add",
    "-q",
    repoAt("initialised").top,
    "lib",
  );
  const inner = new Repo(join(outer.top, "lib"));
  inner.human.must("init", "--yes");
  expectGuarded(inner);

  inner.git("branch", "side");
  inner.commit({ "src/orders.js": numbered({ 1: "ours" }) }, "hooks-off");
  inner.git("switch", "-q", "side");
  inner.commit({ "src/orders.js": numbered({ 1: "theirs" }) }, "hooks-off");
  expect(inner.agent.git("merge", "main").stdout).toContain("CONFLICT");
  inner.commit({ "src/orders.js": numbered({ 1: "both" }) });
  expect(inner.git("log", "-1", "--format=%P").split(" ")).toHaveLength(2);
  outer.commit({ "free.js": "1\n" });
});

test("a guarded repository judges a submodule's pointer, and leaves its commits alone", () => {
  const repo = repoAt("initialised");
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", plainRepo().top, "lib");
  repo.commit({}, "hooks-off");
  new Repo(join(repo.top, "lib")).commit({ "free.js": "1\n" });
  expectRefused(repo.tryCommit());
});

test("a GUI client with no Node on PATH, no terminal and a moved repository", () => {
  const top = join(scratchFolder(), `Ann's "shop" $HOME é`);
  renameSync(repoAt("implementation").top, top);
  const repo = new Repo(top);
  repo.agent = bareAgent(repo);

  repo.commit({ "src/a.js": "1\n" });
  for (const how of ["hooks", "no-verify"])
    expectRefused(repo.tryCommit({ "stray.js": "1\n" }, how), "code-in-scope");
});

test.runIf(existsSync("/bin/bash"))(
  "bash as the shell, as on macOS and Windows, and a Node that has moved",
  () => {
    const repo = repoAt("initialised");
    useRealCommand();
    repo.human.must("init");
    const script = ".git/skill/hooks/reference-transaction";
    repo.write({ [script]: repo.read(script).replace(/^node=.*/m, "node=/gone/node") });
    writeFileSync(join(repo.home, "stub"), stubScript("reference-transaction", "none"));
    const hook = (tip) =>
      bareAgent(repo).sh(`echo 0 ${tip} refs/heads/main | /bin/bash --posix ~/stub prepared`);
    succeeded(hook(repo.head()));
    expectRefused(hook(danglingCommit(repo)));
  },
);

test("a package with CRLF shims, in a folder with a space and a quote, and then removed", () => {
  const copy = join(scratchFolder(), "Ann's tools");
  const launcher = installBuiltCopy(copy);
  for (const name of ["common.sh", "stub.sh", "pre-commit", "reference-transaction"]) {
    const file = join(copy, "githooks", name);
    writeFileSync(file, readFileSync(file, "utf8").replaceAll("\n", "\r\n"));
  }
  const repo = repoAt("initialised");
  succeeded(exec(process.execPath, [launcher, "init"], { cwd: repo.top, env: repo.human.env }));
  expectGuarded(repo);

  rmSync(copy, { recursive: true });
  expectGuarded(repo);

  repo.agent = bareAgent(repo);
  expect(repo.tryCommit({ "stray.js": "1\n" }).stderr).toContain(
    "Install it, then run: git-skill init",
  );
  succeeded(
    repo.agent.sh("git stash && git switch -c side && git reset --hard HEAD~1 && git gc -q"),
  );
  repo.git("switch", "-q", "main");
  repo.human.must("init");
  expectGuarded(repo);
});

test("a shallow clone refuses an illegal commit and takes a legal one", () => {
  const origin = repoAt("implementation");
  const repo = origin.clone("alice", { args: ["--depth=1"] });
  repo.commit({ "src/a.js": "1\n" });
  const head = repo.head();
  expect(repo.tryCommit({ "stray.js": "1\n" }, "no-verify").exitCode).toBe(128);
  expect(repo.head()).toBe(head);
});

test("pre-push refuses unapproved code on the target, and takes it on another branch", () => {
  const repo = repoAt("implementation");
  repo.addOrigin();
  repo.commit({ "src/a.js": "1\n" });
  expectRefused(repo.agent.git("push", "origin", "main"), "code-covered");
  succeeded(repo.agent.git("push", "origin", "main:draft"));
});

const systemGitIsOlder = /^git version 2\.([34]\d|5[0-3])\./.test(
  exec("sh", ["-c", "/usr/bin/git version"], {}).stdout,
);

test.runIf(hasConfigHooks && systemGitIsOlder)(
  "an older git in the same clone is guarded too",
  () => {
    const repo = repoAt("initialised");
    const [newer, bin] = [countingAgent(repo), scratchFolder()];
    symlinkSync("/usr/bin/git", join(bin, "git"));
    repo.agent = repo.agent.with({ PATH: `${bin}:${repo.agent.env.PATH}` });
    expectRefused(repo.tryCommit({ "src/a.js": "1\n" }));
    repo.agent.must("start", "csv");
    expectGuarded(repo);

    repo.agent.must("start", "fix", "--workflow", "quick");
    succeeded(newer.git("commit", "-m", "Work"));
    expect(logOf(repo)).toEqual(["pre-commit"]);
  },
);
