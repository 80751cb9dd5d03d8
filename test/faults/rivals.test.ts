import { existsSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { askpass, PASSPHRASE } from "../support/people.ts";
import { NO_HOOKS, numbered, repoAt, SPEC } from "../support/repo.ts";
import { exhaustive, expectRecovery, gitThat, oldAndNew, sceneOf, stateOf } from "./recovery.ts";
import { SCENES } from "./scenes.ts";

/** A person during whose passphrase prompt this script runs. */
const meanwhile = (repo, script) =>
  repo.human.with(askpass(repo.home, `(${script}) >&2; echo "${PASSPHRASE}"`));

test.each(["index.lock", "refs/heads/main.lock"])(
  "a held %s changes nothing, and is named",
  (lock) => {
    const repo = sceneOf("advance");
    repo.write({ [`.git/${lock}`]: "" });
    const { exitCode, output } = repo.agent.run("advance");
    expect([exitCode, output]).toEqual([3, expect.stringContaining(lock)]);
    expect(stateOf(repo)).toBe(oldAndNew("advance")[0]);

    repo.write({ [`.git/${lock}`]: null });
    expectRecovery("advance", repo);
  },
);

test("an editor that takes the index at the last moment is waited for", () => {
  const repo = sceneOf("advance");
  const editor =
    '[ "$verb" = update-ref ] && touch .git/index.lock\n[ "$verb" = update-index ] && { real "$@" || ! rm .git/index.lock; exit; }';
  repo.agent.with(gitThat(repo, editor)).must("advance");
  expect(stateOf(repo)).toBe(oldAndNew("advance")[1]);
});

test("a lock whose owner's process id now belongs to another program is broken", () => {
  const repo = sceneOf("advance");
  const owner = `.git/skill/lock/${process.pid}-old`;
  repo.write({ [owner]: "" });
  utimesSync(join(repo.top, owner), 0, 0);
  repo.agent.must("advance");
  expect(repo.exists(".git/skill/lock")).toBe(false);
});

test.each(exhaustive ? ["init", "approve", "result", "vouch", "policy"] : ["approve"])(
  "a cancelled passphrase leaves %s undone",
  (name) => {
    const repo = sceneOf(name);
    const before = stateOf(repo);
    const { exitCode, output } = repo.human
      .with(askpass(repo.home, "exit 1"))
      .run(...SCENES[name].args());
    expect([exitCode, output]).toEqual([1, expect.stringContaining("Nothing was signed")]);
    expect(stateOf(repo)).toBe(before);
    meanwhile(repo, "true").must(...SCENES[name].args());
  },
);

test.each([
  ["approve", "sed -i.bak s/CSV/PDF/ .skill/changes/csv/design-spec.json"],
  ["result", `echo 2 >src/export.js; git ${NO_HOOKS.join(" ")} commit -qam Swap`],
  ["policy", "echo 'rerun: ci' >>.skill/policy.yaml"],
  ["vouch", "echo 2 >src/hand.js; git add src"],
])("what changes between showing and signing is not signed: %s", (name, edit) => {
  const repo = sceneOf(name);
  const receipts = () => repo.git("ls-tree", "-r", "HEAD").match(/receipt\.json/g).length;
  const before = receipts();
  const { exitCode, output } = meanwhile(repo, edit).run(...SCENES[name].args());
  expect([exitCode, output]).toEqual([1, expect.stringContaining("has changed since")]);
  expect(receipts()).toBe(before);
});

test("other work committed between showing and signing is kept, and so is the signature", () => {
  const repo = sceneOf("approve");
  meanwhile(repo, "git commit -qm Meanwhile").must("approve", "--yes");
  expect([repo.stage(), repo.git("show", "HEAD:README.md")]).toEqual([
    "todo_plan_generating",
    "staged",
  ]);
});

test.each([
  ["tagged", "git tag seen", "seen"],
  [
    "absorbed by other bookkeeping",
    "git-skill request lock.json -m Needed",
    "HEAD:.skill/changes/csv/requests",
  ],
])("a tip that is %s while the key is unlocked loses nothing", (_, script, kept) => {
  const repo = repoAt("review");
  repo.human.must("reopen", "todo_plan_waiting_confirmation");
  meanwhile(repo, script).must("approve", "todo_plan", "--yes");
  expect(repo.git("rev-list", "--objects", "HEAD")).toContain(repo.git("rev-parse", kept));
  expect(repo.stage()).toBe("strategy_waiting_confirmation");
});

test("twenty commands at once, over three worktrees, each take effect once", async () => {
  const main = repoAt("requirements_discovery");
  const trees = [main, main.worktree("a"), main.worktree("b")];
  main.artifact("design-spec.json", SPEC);
  // They also race to break a dead command's lock.
  main.write({ [`.git/skill/lock/${2 ** 30}-dead`]: "" });
  const starts = Array.from({ length: 16 }, (_, n) =>
    trees[Math.max(0, (n % 4) - 1)].agent.background("start", `c${n}`),
  );
  const advances = Array.from({ length: 4 }, () =>
    main.agent.background("advance", "--change", "csv"),
  );

  expect(await Promise.all(starts.map(({ exited }) => exited))).toEqual(Array(16).fill(0));
  expect((await Promise.all(advances.map(({ exited }) => exited))).sort()).toEqual([0, 1, 1, 1]);
  expect(trees.map((tree) => tree.list(".skill/changes").length)).toEqual([9, 5, 5]);
  for (const tree of trees) {
    expect(tree.git("status", "--porcelain")).toBe("");
    tree.agent.must("verify");
  }
});

test.each([
  ["an ignored file", "src/orders.js", "orders.js\n"],
  ["a folder", "src/orders.js/notes", ""],
])("rollback saves %s that it must replace", (_, path, ignored) => {
  const repo = repoAt("implementation");
  repo.commit({ "src/orders.js": null, "src/.gitignore": ignored });
  repo.write({ [path]: "mine\n" });
  const { saved } = repo.agent.json("rollback", "--baseline");
  expect([repo.git("show", `${saved}:${path}`), repo.read("src/orders.js")]).toEqual([
    "mine",
    numbered(),
  ]);
});

test("a lock is held while its owner, in another pid namespace, shows signs of life", async () => {
  const repo = sceneOf("advance");
  const owner = `.git/skill/lock/${2 ** 30}-x@elsewhere`;
  repo.write({ [owner]: "" });
  const waiting = repo.agent.background("advance");
  // Each attempt to take the lock touches the folder around it.
  const attempts = new Set();
  const attempt = () => attempts.add(statSync(join(repo.top, ".git/skill")).mtimeMs).size;
  await expect.poll(attempt, { timeout: 60_000, interval: 20 }).toBeGreaterThan(6);
  expect(repo.exists(owner)).toBe(true);
  utimesSync(join(repo.top, owner), 0, 0);
  expect(await waiting.exited).toBe(0);
});

test("uninstall waits for an init that is under way, and the person's hook comes back", async () => {
  const repo = sceneOf("uninstall");
  const [started, go] = ["started", "go"].map((name) => join(repo.home, name));
  // init asks for git's exec path as it begins on the hooks.
  const stall = `if [ "$verb" = --exec-path ]; then touch ${started}; until [ -e ${go} ]; do sleep 0.05; done; fi`;
  const init = repo.human.with(gitThat(repo, stall)).background("init");
  await expect.poll(() => existsSync(started), { timeout: 60_000 }).toBe(true);
  const uninstall = repo.human.background("uninstall");
  await Promise.race([uninstall.exited, setTimeout(300)]);
  writeFileSync(go, "");
  expect(await Promise.all([init.exited, uninstall.exited]), init.output).toEqual([0, 0]);
  expect(stateOf(repo)).toBe(oldAndNew("uninstall")[1]);
});
