import { chmodSync, existsSync, readdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { conforming } from "../cli/output-schema.ts";
import { useRealHooks } from "../support/cold.ts";
import { repoAt, succeeded } from "../support/repo.ts";
import { writeFile } from "../support/world.ts";
import { expectGuarded, expectRefused, hasConfigHooks, logOf, writeHook } from "./support.ts";

beforeEach(useRealHooks);

/** A repository with the policy, where `prepare` runs before the hooks are installed. */
function installedAfter(prepare, point = "initialised") {
  const repo = repoAt(point);
  repo.human.must("uninstall");
  prepare(repo);
  repo.human.must("init");
  return repo;
}

const snapshot = (repo, folder) =>
  repo.human.sh(
    `cd ${folder} && find . | sort && find . -type f | sort | xargs cksum && ls -l | cut -c1-10`,
  ).stdout;

describe("hooks that were there before", () => {
  test("keep their name, neighbours, arguments, input and veto, and uninstall restores them", () => {
    let before;
    const repo = installedAfter((repo) => {
      const hooks = join(repo.top, ".git/hooks");
      writeHook(join(hooks, "dispatch"), 'exec "$(dirname "$0")/$(basename "$0").d/run" "$@"');
      for (const name of ["pre-commit", "pre-push"]) {
        symlinkSync("dispatch", join(hooks, name));
        writeHook(
          join(hooks, `${name}.d/run`),
          `echo ${name} $1 $(cut -d" " -f3) >>~/log; test ! -f ~/veto`,
        );
      }
      const node = `#!${process.execPath}\nconst { basename } = require("path");
        if (process.argv[2] === "committed") require("fs").writeFileSync(process.env.HOME + "/name", basename(__filename));`;
      writeFile(join(hooks, "reference-transaction"), node, 0o755);
      before = snapshot(repo, ".git/hooks");
    }, "implementation");
    repo.human.must("init");
    repo.addOrigin();

    repo.commit({ "src/a.js": "1\n" });
    repo.git("push", "-q", "origin", "main:draft");
    expect(logOf(repo)).toEqual(["pre-commit", "pre-push origin refs/heads/draft"]);
    expect(repo.human.sh("cat ~/name").stdout).toBe("reference-transaction");
    expectRefused(repo.agent.git("push", "origin", "main"), "code-covered");
    expectRefused(repo.tryCommit({ "stray.js": "1\n" }, "no-verify"), "code-in-scope");
    writeFile(join(repo.home, "veto"), "");
    expect(repo.tryCommit({ "stray.js": null, "src/b.js": "1\n" }).exitCode).toBe(1);

    repo.agent.must("uninstall");
    expect(snapshot(repo, ".git/hooks")).toBe(before);
    expect(repo.list(".git").filter((name) => name.startsWith("hooks"))).toEqual(["hooks"]);
  });

  test("a link into the work tree still resolves, and a hook that was switched off stays off", () => {
    const repo = installedAfter((repo) => {
      writeHook(join(repo.top, "src/hook"), "echo linked >>~/log");
      symlinkSync("../../src/hook", join(repo.top, ".git/hooks/pre-commit"));
      writeFile(join(repo.top, ".git/hooks/reference-transaction"), "exit 1\n");
    }, "implementation");
    repo.commit();
    expect(logOf(repo)).toEqual(["linked"]);
    repo.human.must("uninstall");
    expect(readlinkSync(join(repo.top, ".git/hooks/pre-commit"))).toBe("../../src/hook");
  });

  test("what a formatter stages is judged, whichever hook runs first", () => {
    const repo = installedAfter(
      (repo) =>
        writeHook(
          join(repo.top, ".git/hooks/pre-commit"),
          'echo formatted >"$FILE"; git add "$FILE"',
        ),
      "implementation",
    );
    const commit = (FILE) =>
      repo.agent.with({ FILE }).sh("echo 1 >src/a.js && git add -A && git commit -m Work");
    expectRefused(commit("README.md"), "code-in-scope");
    repo.git("reset", "-q", "--hard");
    succeeded(commit("src/a.js"));
    expect(repo.git("show", "HEAD:src/a.js")).toBe("formatted");
  });

  test.skipIf(hasConfigHooks)(
    "uninstall leaves a hook that has since replaced ours, and loses neither",
    () => {
      const file = (repo) => join(repo.top, ".git/hooks/reference-transaction");
      const repo = installedAfter((repo) => writeHook(file(repo), ": first"));
      writeHook(file(repo), ": second");
      repo.human.must("uninstall");
      expect(repo.read(".git/hooks/reference-transaction")).toContain("second");
      expect(repo.read(".git/hooks.before-git-skill/reference-transaction")).toContain("first");
    },
  );
});

describe("core.hooksPath", () => {
  test("into the work tree: tracked hooks stay as they are, and ours stay out of commits", () => {
    const repo = installedAfter((repo) => {
      for (const name of ["pre-commit", "pre-push"])
        writeHook(join(repo.top, "my hooks", name), "echo ran >>~/log");
      repo.commit();
      repo.git("config", "core.hooksPath", "my hooks/");
    });
    expect(repo.git("status", "--porcelain")).toBe("");
    expectGuarded(repo);
    expect(repo.git("config", "core.hooksPath")).toBe("my hooks/");

    const prePush = () =>
      repo.human.json("doctor").diagnoses.find(({ subject }) => subject === "pre-push");
    if (!hasConfigHooks) {
      expect(logOf(repo)).toEqual(["ran"]);
      writeHook(join(repo.top, "my hooks/pre-push"), prePush().repair.split("with: ")[1]);
    }
    expect(prePush().status).toBe("ok");
    repo.addOrigin();
    repo.commit({ "stray.js": "1\n" }, "hooks-off");
    expectRefused(repo.agent.git("push", "origin", "main"), "code-covered");

    repo.human.must("uninstall");
    expect(repo.list("my hooks")).toEqual(["pre-commit", "pre-push"]);
    expect(repo.human.sh("cat .git/info/exclude").stdout).toBe("");
  });

  test("global: other repositories are not guarded, and the last uninstall cleans up", () => {
    const [first, second, other] = [1, 2, 3].map(() => repoAt("initialised"));
    const shared = join(first.home, "hooks");
    writeHook(join(shared, "pre-commit"), "echo global >>~/log");
    for (const repo of [first, second, other]) {
      repo.human.must("uninstall");
      repo.git("config", "--global", "core.hooksPath", repo === first ? "~/hooks" : shared);
    }
    for (const repo of [first, second]) repo.human.must("init");
    expectGuarded(first);
    other.commit({ "stray.js": "1\n" });
    expect(logOf(other)).toEqual(["global"]);
    expect(first.human.git("config", "--local", "core.hooksPath").exitCode).toBe(1);

    first.human.must("uninstall");
    first.commit({ "stray.js": "1\n" });
    expectGuarded(second);
    second.human.must("uninstall");
    expect(readdirSync(shared)).toEqual(["pre-commit"]);
  });

  test("set for one command only, it does not decide where the hooks go", () => {
    const repo = repoAt("initialised");
    repo.human.must("uninstall");
    repo.human
      .with({ GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "core.hooksPath", GIT_CONFIG_VALUE_0: "" })
      .must("init");
    expectGuarded(repo);
    expect(repo.git("status", "--porcelain", "--ignored")).toBe("");
  });

  test("/dev/null switches off only a git without config hooks, and init says so", () => {
    const repo = repoAt("initialised");
    repo.git("config", "core.hooksPath", "/dev/null");
    expect(repo.human.json("init").notices).toHaveLength(hasConfigHooks ? 0 : 3);
    expect(repo.human.json("doctor").ok).toBe(hasConfigHooks);
  });
});

describe("doctor and uninstall", () => {
  const statuses = (report) =>
    Object.fromEntries(
      conforming("doctor", report).diagnoses.map(({ subject, status }) => [subject, status]),
    );

  test("doctor proves the hooks with manual on, and leaves refs, index and files alone", () => {
    const repo = repoAt("implementation");
    repo.human.must("manual", "on");
    repo.write({ "README.md": "staged\n" });
    repo.git("add", "-A");
    const state = () =>
      repo.human.sh("git for-each-ref; git status --porcelain; git reflog --all").stdout;
    const before = state();
    const { stdout } = repo.human.must("doctor");
    expect(stdout).toContain("The hooks refused an illegal commit");
    expect(stdout).toContain("needs a person");
    expect(stdout).toContain(repo.git("config", "skill.root"));
    expect([state(), repo.unlocks()]).toEqual([before, 0]);
  });

  test("after uninstall commits pass, doctor sees that, verify still refuses, and init mends it", () => {
    const repo = repoAt("initialised");
    expect(conforming("uninstall", repo.agent.json("uninstall")).removed).not.toEqual([]);
    expect(repo.agent.json("uninstall").removed).toEqual([]);
    expect([repo.list(".git/hooks"), repo.read(".git/config").includes("[hook")]).toEqual([
      [],
      false,
    ]);
    expect(repo.human.run("doctor").exitCode).toBe(1);
    expect(statuses(repo.human.json("doctor"))).toMatchObject({
      pin: "ok",
      "illegal commit": "problem",
    });
    expect(repo.git("branch")).toBe("* main");
    repo.commit({ "free.js": "1\n" });
    expect(repo.agent.run("verify").exitCode).toBe(1);
    repo.human.must("init");
    expectGuarded(repo);
  });

  test.skipIf(hasConfigHooks)("doctor finds a hook that lost its executable bit", () => {
    const repo = repoAt("initialised");
    chmodSync(join(repo.top, ".git/hooks/reference-transaction"), 0o644);
    expect(statuses(repo.human.json("doctor"))).toMatchObject({
      "reference-transaction": "problem",
      "illegal commit": "problem",
    });
    repo.human.must("init");
    repo.human.must("doctor");
  });

  test.runIf(hasConfigHooks)("doctor finds a config hook that is switched off", () => {
    const repo = repoAt("initialised");
    expect(existsSync(join(repo.top, ".git/hooks/pre-push"))).toBe(false);
    repo.git("config", "hook.git-skill-reference-transaction.enabled", "false");
    expect(statuses(repo.human.json("doctor"))).toMatchObject({
      "reference-transaction": "problem",
      "illegal commit": "problem",
    });
    repo.human.must("init");
    repo.human.must("doctor");
  });

  test("doctor finds a key that signs unattended, a lost key, a missing pin and a wrong one", () => {
    const repo = repoAt("initialised");
    const key = join(repo.home, "key");
    succeeded(repo.human.sh("ssh-keygen -q -t ed25519 -N '' -f ~/key"));
    repo.git("config", "skill.key", key);
    repo.git("config", "--unset", "skill.root");
    expect(statuses(repo.human.json("doctor"))).toMatchObject({
      "approval key": "problem",
      pin: "problem",
    });
    rmSync(key);
    expect(repo.human.run("doctor").output).toContain("There is no key at");
    repo.git("config", "skill.root", `sha256:${"0".repeat(64)}`);
    expect(repo.human.run("doctor").output).toContain("does not hold the pinned root");
  });
});
