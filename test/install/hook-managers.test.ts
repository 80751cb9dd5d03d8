// Real hook managers and formatters. Git LFS and pre-commit.com are not on npm, so those tests need them on PATH.
import { readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { expectGuarded, expectRefused, hasConfigHooks, logOf, setUp } from "../hooks/support.ts";
import { plainRepo, repoAt, succeeded } from "../support/repo.ts";
import { exec, scratchFolder } from "../support/world.ts";
import { npm, sourceRepository } from "./support.ts";

const TOOLS = ["husky@9.1.7", "lefthook@2.3.3", "lint-staged@16.4.0", "prettier@3.6.2"];
const onPath = (program) => exec("sh", ["-c", `command -v ${program}`], {}).exitCode === 0;
let tools;

beforeAll(() => {
  tools = scratchFolder();
  npm(tools, "install", "--prefix", tools, "--ignore-scripts", ...TOOLS);
});

function withTools(repo) {
  const PATH = [join(tools, "node_modules/.bin"), repo.human.env.PATH].join(delimiter);
  return Object.assign(repo, {
    human: repo.human.with({ PATH }),
    agent: repo.agent.with({ PATH }),
  });
}

const logs = (hook) => `echo ${hook} >>"$HOME/log"`;
const HOOKS = ["pre-commit", "pre-push"];
const local = (hook) => ({
  id: hook,
  name: hook,
  language: "system",
  entry: `sh -c '${logs(hook)}'`,
  always_run: true,
  pass_filenames: false,
  stages: [hook],
});

describe.each([
  {
    install: "husky",
    files: Object.fromEntries(HOOKS.map((hook) => [`.husky/${hook}`, logs(hook)])),
  },
  {
    install: "lefthook install",
    files: {
      "lefthook.json": Object.fromEntries(
        HOOKS.map((hook) => [hook, { jobs: [{ run: logs(hook) }] }]),
      ),
    },
  },
  {
    install: "pre-commit install -t pre-commit -t pre-push",
    files: { ".pre-commit-config.yaml": { repos: [{ repo: "local", hooks: HOOKS.map(local) }] } },
    missing: !onPath("pre-commit"),
  },
])("$install", ({ install, files, missing }) => {
  test.skipIf(missing).each(["first", "second"])("run %s, and again later", (order) => {
    const repo = withTools(plainRepo());
    repo.commit(files);
    const installOther = () => succeeded(repo.human.sh(install));
    if (order === "first") installOther();
    setUp(repo);
    repo.addOrigin();
    if (order === "second") installOther();

    const expectTheirsRun = (name) => {
      repo.human.sh("rm -f ~/log");
      repo.commit({ [`src/${name}.js`]: "1\n" });
      repo.git("push", "-q", "origin", "main:draft");
      expect(logOf(repo)).toEqual(HOOKS);
    };
    for (const name of ["one", "two"]) {
      expectGuarded(repo);
      repo.agent.must("start", name, "--workflow", "quick");
      expectTheirsRun(name);
      expectRefused(repo.agent.git("push", "origin", "main"), "code-covered");
      repo.human.must("doctor");
      repo.agent.must("check");
      repo.human.must("approve", "--yes");
      repo.git("push", "-q", "origin", "main");
      installOther();
    }
    repo.human.must("init");
    repo.human.must("uninstall");
    expectTheirsRun("free");
    expect(repo.git("status", "--porcelain")).toBe("");
    expect(
      repo.human.sh(
        "grep -rl 'Installed by git-skill' .git .husky; find . -name '*.before-git-skill'",
      ).stdout,
    ).toBe("");
  });
});

test("husky, new to a project that has git-skill, and a new worktree of it", () => {
  const repo = withTools(repoAt("initialised"));
  succeeded(repo.human.sh("husky"));
  for (const [index, where] of [repo, repo.worktree("work")].entries()) {
    // An older git then looks only in husky's folder, until the next command puts the hooks there.
    expect(where.human.json("doctor").ok).toBe(hasConfigHooks);
    where.agent.must("start", `change${index}`);
    expectGuarded(where);
    expect(where.git("status", "--porcelain")).toBe("");
  }
});

test.runIf(onPath("git-lfs")).each(["first", "second"])(
  "Git LFS, installed %s, uploads its files",
  (order) => {
    const repo = plainRepo();
    if (order === "first") repo.git("lfs", "install", "--local");
    setUp(repo);
    const origin = repo.addOrigin();
    if (order === "second")
      expect(repo.human.git("lfs", "install", "--local").exitCode).toBe(hasConfigHooks ? 0 : 2);
    repo.agent.must("start", "data", "--workflow", "quick");
    repo.git("lfs", "track", "*.bin");
    repo.commit({ "data.bin": "large\n" });
    expectRefused(repo.agent.git("push", "origin", "main"), "code-covered");
    repo.agent.must("check");
    repo.human.must("approve", "--yes");
    repo.git("push", "origin", "main");
    expect(repo.git("show", "HEAD:data.bin")).toContain("oid sha256:");
    expect(readdirSync(join(origin, "lfs/objects"))).toHaveLength(1);
  },
);

test.runIf(onPath("pre-commit"))(
  "pre-commit.com installs and runs the hook in .pre-commit-hooks.yaml",
  () => {
    const repo = plainRepo();
    const rev = exec("git", ["rev-parse", "HEAD"], { cwd: sourceRepository() }).stdout.trim();
    const repos = [
      { repo: sourceRepository(), rev, hooks: [{ id: "git-skill", language_version: "system" }] },
    ];
    repo.commit({ ".pre-commit-config.yaml": { repos } });
    setUp(repo).human.must("uninstall");
    const PRE_COMMIT_HOME = scratchFolder();
    // It calls npm, which needs the caller's registry.
    succeeded(
      exec("pre-commit", ["install", "--install-hooks"], {
        cwd: repo.top,
        env: { ...process.env, PRE_COMMIT_HOME },
      }),
    );
    repo.agent = repo.agent.with({ PRE_COMMIT_HOME });

    expectRefused(repo.tryCommit({ "src/a.js": "1\n" }));
    repo.agent.must("start", "fix", "--workflow", "quick");
    repo.commit();
  },
);

describe("formatters", () => {
  test("lint-staged and Prettier format code on its way in, and the change completes", () => {
    const repo = withTools(plainRepo());
    repo.commit({
      ".husky/pre-commit": "lint-staged\n",
      ".lintstagedrc": { "*": "prettier -u --write" },
    });
    succeeded(repo.human.sh("husky"));
    setUp(repo).quickChange("fix", { "src/a.js": "let  a=1\n" });
    expect(repo.git("show", "HEAD:src/a.js")).toBe("let a = 1;");
    repo.agent.must("verify");
  });

  test.each(["", "--tab-width 4 --single-quote --print-width 40 --prose-wrap always"])(
    "prettier %s over an open change's files voids no approval",
    (options) => {
      const repo = withTools(repoAt("review"));
      succeeded(repo.agent.sh(`prettier --no-config ${options} --write .skill/changes`));
      expect(repo.git("status", "--porcelain")).not.toBe("");
      repo.commit();
      expect(repo.stage()).toBe("review");
      repo.human.must("approve", "--yes");
      repo.agent.must("verify");
    },
  );

  test("prettier over the whole repository passes .skill/ by", () => {
    const repo = withTools(repoAt("complete"));
    repo.agent.must("start", "next");
    succeeded(repo.agent.sh("prettier --check .skill"));
    expect(repo.agent.sh("prettier --write .").stdout).toContain("src/export.js");
    expect(repo.git("status", "--porcelain", ".skill")).toBe("");
  });
});
