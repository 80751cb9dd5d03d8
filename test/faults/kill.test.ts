import { expect, test } from "vitest";
import { succeeded } from "../support/repo.ts";
import {
  exhaustive,
  expectRecovery,
  gitThat,
  killed,
  oldAndNew,
  SCENES,
  sceneOf,
  stateOf,
} from "./scenes.ts";

const COMMIT = "git commit -q --allow-empty -m Mine";

/** Returns the repository, unless the command finished before that call. */
function killAt(name, when, call) {
  const repo = sceneOf(name);
  const script = killed(when, typeof call === "number" ? `$n = ${call}` : `"$1" = ${call}`);
  return repo.human.with(gitThat(repo, script)).run(...SCENES[name].args()).exitCode === null
    ? repo
    : undefined;
}

/** The commit holds the user's work and nothing else, and leaves nothing stale behind. */
function expectCommitWorks(name, repo, commit = COMMIT) {
  const result = repo.human.sh(commit);
  // A new policy guards README.md too, so after init that commit is rightly refused.
  if (name !== "init") succeeded(result);
  if (result.exitCode === 0)
    expect(repo.git("diff", "--name-only", "HEAD^", "HEAD")).toMatch(/^(README.md)?$/);
  repo.agent.run("status");
  expect(oldAndNew(name, commit)).toContain(stateOf(repo));
}

test.each([
  ["init", "after", "update-ref"],
  ["advance", "before", "update-ref"],
  ["advance", "after", "update-ref"],
  ["result", "after", "update-index"],
  ["rollback", "before", "checkout-index"],
])("%s, killed %s %s, leaves the old state or the new", (name, when, call) => {
  expectRecovery(name, killAt(name, when, call));
});

test.each([COMMIT, "git commit -qa -m Mine", "git commit -q -m Mine README.md"])(
  "after a kill, %s does not undo the command",
  (commit) => {
    expectCommitWorks("advance", killAt("advance", "after", "update-ref"), commit);
  },
);

test("after init is killed, a commit does not delete what it added", () => {
  expectCommitWorks("init", killAt("init", "after", "update-ref"));
});

test("work done after a kill is kept, and a half-written file is finished", () => {
  const repo = killAt("start", "after", "update-ref");
  repo.artifact("todo.md", "- [ ] Staged\n");
  repo.git("add", ".skill/changes/csv/todo.md");
  repo.artifact("plan.json", "Mine");
  repo.artifact("state.json", '{\n  "sch');
  repo.agent.must("status");
  expect(repo.git("status", "--porcelain", ".skill")).toBe(
    "M .skill/changes/csv/plan.json\nM  .skill/changes/csv/todo.md",
  );
  expect([
    repo.read(".skill/changes/csv/plan.json"),
    repo.git("show", ":.skill/changes/csv/todo.md"),
  ]).toEqual(["Mine", "- [ ] Staged"]);
});

test("Ctrl-C once the branch has moved takes effect when the files are in line", () => {
  const repo = sceneOf("advance");
  const interrupt =
    'if [ "$1" = update-index ] && mkdir "$HOME/once" 2>/dev/null; then kill -INT 0; fi';
  expect(repo.human.with(gitThat(repo, interrupt)).run("advance").exitCode).toBe(null);
  expect(stateOf(repo)).toBe(oldAndNew("advance")[1]);
});

const sweeps = Object.keys(SCENES).flatMap((name) =>
  ["before", "after"].map((when) => [name, when]),
);

test.each(exhaustive ? sweeps : [])(
  "%s survives a kill %s each call of git",
  { timeout: 3_600_000 },
  (name, when) => {
    let kills = 0;
    // A call that outlives the command kills nothing, so only a run of those is the end.
    for (let call = 1, misses = 0; misses < 3; call++) {
      const repo = killAt(name, when, call);
      misses = repo ? 0 : misses + 1;
      if (!repo) continue;
      kills++;
      const unfinished = repo.exists(".git/skill/unfinished.json");
      expectRecovery(name, repo);
      if (unfinished) expectCommitWorks(name, killAt(name, when, call));
    }
    console.log(`${name}: ${kills} kills ${when} a call`);
    expect(kills).toBeGreaterThan(3);
  },
);
