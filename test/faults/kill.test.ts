import { join } from "node:path";
import { expect, test } from "vitest";
import { succeeded } from "../support/repo.ts";
import {
  exhaustive,
  expectRecovery,
  gitThat,
  oldAndNew,
  play,
  sceneOf,
  stateOf,
} from "./recovery.ts";
import { SCENES } from "./scenes.ts";

const COMMIT = "git commit -q --allow-empty -m Mine";

/** Kills a scene's command before or after it runs a git command. */
function killAt(name, when, command) {
  const repo = sceneOf(name);
  const first = when === "after" ? 'real "$@";' : "";
  const script = `if [ "$verb" = ${command} ]; then ${first} kill -9 $PPID; exit 1; fi`;
  expect(play(name, repo, gitThat(repo, script)).exitCode).toBe(null);
  return repo;
}

/** Returns the repository, unless the command finished in fewer steps. */
function killAtStep(name, step) {
  const repo = sceneOf(name);
  const preload = JSON.stringify(join(import.meta.dirname, "saboteur.cjs"));
  const env = { NODE_OPTIONS: `--require ${preload}`, KILL_AT: String(step) };
  const result = play(name, repo, env);
  if (result.exitCode === null) return repo;
  succeeded(result);
}

/** The commit holds the user's work and nothing else, and leaves nothing stale behind. */
function expectCommitWorks(name, repo, commit = COMMIT) {
  const result = repo.human.sh(commit);
  // A new policy guards README.md too, so after init that commit is rightly refused.
  if (name !== "init") succeeded(result);
  if (result.exitCode === 0)
    expect(repo.git("diff", "--name-only", "HEAD^", "HEAD")).toMatch(/^(README.md)?$/);
  repo.agent.run("status");
  if (name === "init") succeeded(play(name, repo));
  expect(oldAndNew(name, commit)).toContain(stateOf(repo));
}

test.each([
  ["init", "after", "update-ref"],
  ["advance", "before", "update-ref"],
  ["advance", "after", "update-ref"],
  ["result", "after", "update-index"],
  ["rollback", "before", "checkout-index"],
  ["land", "after", "update-index"],
  ["revert", "after", "update-index"],
  ["inbox --remote", "before", "push"],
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
    'if [ "$verb" = update-index ] && mkdir "$HOME/once" 2>/dev/null; then kill -INT 0; fi';
  expect(repo.human.with(gitThat(repo, interrupt)).run("advance").exitCode).toBe(null);
  expect(stateOf(repo)).toBe(oldAndNew("advance")[1]);
});

test("agents install, run again after a kill, leaves its files protected", () => {
  const repo = killAt("agents install", "before", "checkout-index");
  succeeded(play("agents install", repo));
  expect(repo.read(".skill/policy.yaml")).toContain(".claude/settings.json");
  expect(repo.git("status", "--porcelain", ".skill", ".claude")).toBe("");
});

test.each(exhaustive ? Object.keys(SCENES) : ["agents normalize"])(
  "%s survives a kill at each of its writes",
  { timeout: 3_600_000 },
  (name) => {
    let kills = 0;
    for (let repo = killAtStep(name, 1); repo; repo = killAtStep(name, kills + 1)) {
      kills++;
      const unfinished = repo.exists(".git/skill/unfinished.json");
      expectRecovery(name, repo);
      const isOneCommit = !SCENES[name].stepwise && name !== "revert";
      if (unfinished && isOneCommit) expectCommitWorks(name, killAtStep(name, kills));
    }
    if (exhaustive) console.log(`${name}: ${kills} kills`);
    expect(kills).toBeGreaterThan(0);
  },
);
