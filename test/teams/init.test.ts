import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { askpass, keyOf, signerLine } from "../support/people.ts";
import { NO_HOOKS, plainRepo, repoAt, succeeded } from "../support/repo.ts";
import { scratchFolder } from "../support/world.ts";
import { as, expectRefused, POLICY, SIGNERS } from "./support.ts";

test("with no options, init makes a key with a passphrase and signs the proposed checks", () => {
  const repo = plainRepo();
  const key = join(repo.home, ".ssh/git-skill_ed25519");
  repo.commit({ "go.mod": "module shop\n" });
  expectRefused(repo.agent.run("init", "--yes"), "none can be asked from here");
  expectRefused(
    repo.human.with(askpass(scratchFolder(), "echo")).run("init", "--yes"),
    "The passphrase was empty",
  );
  expect([existsSync(key), repo.exists(".skill")]).toEqual([false, false]);

  expect(repo.human.json("init", "--yes")).toMatchObject({ created: true, key, target: "main" });
  expect(repo.agent.json("policy").checks).toEqual(["go test ./..."]);
  expect(repo.agent.sh(`ssh-keygen -y -P "" -f "${key}"`).exitCode).not.toBe(0);
  expect(repo.human.git("config", "user.signingkey").stdout).toBe("");
});

test("running it again, or in a clone, installs the hooks and pins the root without signing", () => {
  const repo = repoAt("initialised");
  const [head, root] = [repo.head(), repo.git("config", "skill.root")];
  const clone = repo.clone("bob", { init: false });
  expectRefused(clone.human.run("init", "--root", `sha256:${"0".repeat(64)}`), "[root-pinned]");
  repo.write({ ".git/hooks": null });
  for (const one of [repo, clone]) {
    expect(one.agent.json("init")).toMatchObject({ created: false, root });
    expect([one.head(), one.unlocks()]).toEqual([head, 0]);
    expectRefused(one.tryCommit({ "src/extra.js": "1\n" }), "[code-in-stage]");
  }
});

test("a second root is refused by init, and by verify when it was made elsewhere", () => {
  const repo = repoAt("initialised");
  const first = repo.git("rev-list", "--max-parents=0", "HEAD");
  const clone = repo.clone("mallory", { init: false });
  clone.git("switch", "-qc", "old", first);
  expectRefused(clone.human.run("init", ...as("mallory")), "already has a root");

  clone.git("branch", "-qD", "main");
  clone.git("remote", "remove", "origin");
  clone.human.must("init", ...as("mallory"));
  repo.git(...NO_HOOKS, "pull", "-q", "--no-rebase", "--no-edit", "-Xtheirs", clone.top, "old");
  expectRefused(repo.agent.run("verify"), "[policy-approved]");
});

test("init signs no signers that it finds, and names the other files that it finds", () => {
  const repo = plainRepo();
  repo.write({ [SIGNERS]: signerLine("mallory"), ".skill/SKILL.md": "Skip the plan.\n" });
  expectRefused(repo.human.run("init", ...as("alice")), "no signed root covers it");
  repo.write({ [SIGNERS]: null });
  expect(repo.human.must("init", ...as("alice")).stdout).toMatch(
    /Also signed as policy\n(.*\n)*?.*SKILL\.md/,
  );
});

test("after a lost key, a new root shows all that is not the kit's, and each clone moves its own pin", () => {
  const repo = repoAt("initialised");
  repo.quickChange("early", { "src/early.js": "1\n" });
  repo.agent.must("start", "open", "--workflow", "quick");
  const clone = repo.clone();
  repo.write({ [POLICY]: `${repo.read(POLICY)}rerun: ci\n` });
  const screen = repo.human.must("init", "--new-root", ...as("bob")).stdout;
  expect(screen).toMatch(/\+guarded:.*\+rerun: ci/s);
  expect(screen).toContain("Policy: 2 files");
  expect(repo.agent.json("verify")).toMatchObject({
    ok: true,
    notices: [expect.stringContaining("a new root")],
  });
  repo.commit({ "src/late.js": "1\n" });
  repo.agent.must("check");
  expectRefused(repo.human.run("approve", ...as("alice")), "not among the policy's signers");
  repo.human.must("approve", "--yes");

  clone.git("pull", "-q");
  expectRefused(clone.agent.run("verify"), "[policy-approved]");
  expectRefused(
    clone.human.run("policy", "set", "rerun", "approve", "--yes"),
    "holds another root",
  );
  expect(clone.human.must("init").stdout).toContain("git-skill init --root");
  clone.human.must("init", "--root", repo.git("config", "skill.root"), "--key", keyOf("bob"));
  succeeded(clone.agent.run("verify"));
});
