import { existsSync, readFileSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { conforming } from "../cli/output-schema.ts";
import { danglingCommit, hasReftable, setUp } from "../hooks/support.ts";
import { NO_HOOKS, plainRepo, repoAt, SPEC, succeeded } from "../support/repo.ts";
import { scratchFolder } from "../support/world.ts";

const GIT = `git ${NO_HOOKS.join(" ")}`;
const running = [];
afterEach(() => Promise.all(running.splice(0).map((watcher) => watcher.stop("SIGKILL"))));

const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });

async function watching(repo) {
  const started = repo.human.background("watch", "--json");
  const events = () =>
    started.output
      .split("\n")
      .slice(1, -1)
      .map((line) => conforming("watch", JSON.parse(line)));
  const watcher = {
    pid: started.child.pid,
    events,
    nth: (count) => eventually(() => events()[count - 1] ?? expect.fail(started.output)),
    /** A watcher that is told to stop judges what is left first, so its events are complete after this. */
    async stop(signal = "SIGTERM") {
      started.child.kill(signal);
      await started.exited;
      return events();
    },
  };
  running.push(watcher);
  await eventually(() => expect(started.output).toContain('"ready"'));
  return watcher;
}

test("it rejects a commit, keeps it, leaves index and files alone, and its recovery works", async () => {
  const repo = repoAt("initialised");
  const head = repo.head();
  const watcher = await watching(repo);
  expect(repo.human.json("doctor")).toMatchObject({ ok: true, watched: true });
  repo.write({ "src/a.js": "1\n" });
  repo.git("add", "-A");
  repo.write({ "README.md": "unstaged\n" });
  succeeded(repo.agent.git(...NO_HOOKS, "commit", "-m", "My message"));

  const { rejected, ...event } = await watcher.nth(1);
  expect(event).toMatchObject({
    event: "rejected",
    branch: "main",
    findings: [{ rule: "code-in-stage" }],
  });
  expect([repo.head(), rejected.backTo, repo.git("rev-parse", `${rejected.keptAt}^`)]).toEqual([
    head,
    head,
    head,
  ]);
  expect(repo.git("status", "--porcelain")).toBe("M README.md\nA  src/a.js");

  repo.agent.must("start", "fix", "--workflow", "quick");
  succeeded(repo.agent.sh(rejected.recover));
  expect(await watcher.stop()).toHaveLength(1);
  expect(repo.git("show", "--format=%s", "--name-only")).toBe("My message\n\nsrc/a.js");
  expect(repo.human.json("doctor").watched).toBe(false);
});

test("its message names the rule, the kept commit and the way back", async () => {
  const repo = repoAt("initialised");
  const started = repo.human.background("watch");
  await eventually(() => expect(started.output).toContain("Watching"));
  repo.commit({ "stray.js": "1\n" }, "hooks-off");
  started.child.kill("SIGINT");
  expect(await started.exited).toBe(0);
  expect(started.output).toMatch(
    /Rejected: main is back at \w{8}\.\n.*\[code-in-stage\][\s\S]*with: git commit -C refs\/skill\/rejected\/\w{12}\n$/,
  );
});

test("it rejects plumbing, a new branch's commit, a cherry-pick and an edited merge", async () => {
  const repo = repoAt("initialised");
  const head = repo.head();
  const agent = repo.agent.with({ STRAY: danglingCommit(repo) });
  const watcher = await watching(repo);
  const scripts = [
    `${GIT} update-ref HEAD $STRAY`,
    `${GIT} update-ref refs/heads/a/b/c $STRAY`,
    `git switch -c x/y && echo 1 >x && git add x && ${GIT} commit -m x`,
    `${GIT} cherry-pick $STRAY`,
    `git merge --no-ff --no-commit $(git commit-tree -p HEAD -m x HEAD^{tree}) && echo 1 >x && git add x && ${GIT} commit`,
  ];
  for (const [index, script] of scripts.entries()) {
    succeeded(agent.sh(script));
    const { event, branch } = await watcher.nth(index + 1);
    expect([event, repo.git("rev-parse", branch)], script).toEqual(["rejected", head]);
    repo.git("reset", "-q", "--hard");
  }
  expect(watcher.events()[0].rejected.recover).toMatch(/^git cherry-pick /);
});

test("it only reports a pull, a reset, an amend, a rebase and a pushed commit", async () => {
  const origin = repoAt("initialised");
  const repo = origin.clone();
  origin.commit({ "pulled.js": "1\n" }, "hooks-off");
  await (await watching(repo)).stop();
  const stray = (name) => `echo 1 >${name} && git add -A && ${GIT} commit -qm ${name}`;
  for (const script of [
    "git pull",
    `git switch --detach && ${stray("a")} && git switch main && git reset --hard HEAD@{1}`,
    `${stray("b")} --amend`,
    `${GIT} rebase --exec '${stray("c")}' HEAD~1`,
    `${stray("d")} && ${GIT} push origin main:draft`,
  ]) {
    succeeded(repo.agent.sh(script));
    const head = repo.head();
    const events = await (await watching(repo)).stop();
    expect([events.map(({ event }) => event), repo.head()], script).toEqual([["reported"], head]);
  }
});

test("after a kill it catches up: what was pulled or legal stays, and the rest goes", async () => {
  const origin = repoAt("implementation");
  const repo = origin.clone();
  await (await watching(repo)).stop("SIGKILL");
  expect(repo.human.json("doctor").watched).toBe(false);
  origin.commit({ "pulled.js": "1\n" }, "hooks-off");
  repo.git("pull", "-q");
  repo.commit({ "src/a.js": "1\n" });
  const legal = repo.head();
  repo.commit({ "stray.js": "1\n" }, "hooks-off");
  repo.commit({ "src/b.js": "1\n" });
  const tip = repo.head();

  const { rejected } = await (await watching(repo)).nth(1);
  expect([repo.head(), repo.git("rev-parse", rejected.keptAt)]).toEqual([legal, tip]);
});

test("it never takes back a commit that has an approval on top, or one from before its first run", async () => {
  const repo = repoAt("requirements_waiting_confirmation");
  repo.commit({ "early.js": "1\n" }, "hooks-off");
  expect(await (await watching(repo)).stop()).toEqual([]);
  repo.commit({ "stray.js": "1\n" }, "hooks-off");
  repo.human.must("approve", "--yes");
  const head = repo.head();
  expect(await (await watching(repo)).stop()).toMatchObject([{ event: "reported" }]);
  expect(repo.head()).toBe(head);
});

test("two watchers and a burst: every commit is rejected once or kept under another, and none is lost", async () => {
  const repo = repoAt("initialised");
  const head = repo.head();
  const watchers = await Promise.all([watching(repo), watching(repo)]);
  repo.agent.sh(`for i in 1 2 3 4 5 6 7 8 9 10 11 12; do
    echo $i >$i.js; git add -A; until ${GIT} commit -qm $i; do :; done; done`);
  const events = (await Promise.all(watchers.map((watcher) => watcher.stop()))).flat();

  expect(repo.head()).toBe(head);
  expect(new Set(events.map(({ event }) => event))).toEqual(new Set(["rejected"]));
  expect(new Set(events.map(({ rejected }) => rejected.keptAt)).size).toBe(events.length);
  expect(
    new Set(repo.git("log", "--format=%s", "--glob=refs/skill/rejected", `^${head}`).split("\n"))
      .size,
  ).toBe(12);
  expect(repo.git("diff", "--cached", "--name-only").split("\n")).toHaveLength(12);
});

test("it leaves a whole legal change alone, and still sees commits after a gc and in other worktrees", async () => {
  const repo = repoAt("initialised");
  const watcher = await watching(repo);
  repo.quickChange("fix", { "src/a.js": "1\n" });
  repo.git("gc", "-q");
  const linked = repo.worktree("team/work");
  const head = repo.head();
  for (const [index, where] of [linked, repo].entries()) {
    where.commit({ [`${index}.js`]: "1\n" }, "hooks-off");
    expect((await watcher.nth(index + 1)).rejected.recover).toMatch(/^git commit -C /);
    expect(where.head()).toBe(head);
  }
});

test.runIf(hasReftable)("reftable", async () => {
  const repo = setUp(plainRepo(scratchFolder(), "--ref-format=reftable"));
  const head = repo.head();
  const watcher = await watching(repo);
  for (const count of [1, 2, 3]) {
    repo.commit({ "stray.js": `${count}\n` }, "hooks-off");
    expect([(await watcher.nth(count)).event, repo.head()]).toEqual(["rejected", head]);
  }
});

test("it validates files as they are saved, also after .skill/ has gone and come back", async () => {
  const repo = repoAt("requirements_discovery");
  const watcher = await watching(repo);
  const spec = ".skill/changes/csv/design-spec.json";
  repo.write({ [spec]: '{ "schema_version": 1, "decisions": [] }' });
  expect(await watcher.nth(1)).toMatchObject({
    event: "invalid",
    path: spec,
    findings: [{ rule: "file-valid" }],
  });
  repo.write({ "spec.tmp": SPEC });
  succeeded(repo.agent.sh(`mv spec.tmp ${spec}`));
  expect(await watcher.nth(2)).toMatchObject({ event: "valid", path: spec });

  succeeded(repo.agent.sh("mv .skill ~/kit && sleep 0.2 && cp -R ~/kit .skill"));
  for (const path of [
    ".skill/policy.yaml",
    ".skill/workflows/quick.yaml",
    ".skill/changes/csv/state.json",
  ]) {
    repo.write({ [path]: "{ broken" });
    await eventually(() =>
      expect(watcher.events().at(-1)).toMatchObject({ event: "invalid", path }),
    );
  }
});

test.runIf(existsSync("/proc/self/status"))("when nothing happens, it does not wake", async () => {
  const { pid } = await watching(repoAt("initialised"));
  const wakes = () =>
    /^voluntary_ctxt_switches:.*/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[0];
  await eventually(async () => {
    const before = wakes();
    await new Promise((resolve) => setTimeout(resolve, 1200));
    expect(wakes()).toBe(before);
  });
});
