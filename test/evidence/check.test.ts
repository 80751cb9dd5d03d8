import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { askpass } from "../support/people.ts";
import { repoAt, succeeded } from "../support/repo.ts";
import { expectEnded, PATIENTLY } from "./processes.ts";
import { changeThatRuns, changeUnder, noted } from "./support.ts";

/** Turns a failed run into a passed one by hand, as an agent could. */
function forgeEvidence(repo) {
  const failed = JSON.parse(repo.read(repo.agent.json("check").evidence));
  const runs = failed.runs.map((run) => ({ ...run, exit_code: 0 }));
  repo.artifact("evidence/0123456789abcdef.json", {
    ...failed,
    at: new Date().toISOString(),
    runs,
  });
  repo.commit();
  expect(repo.agent.json("advance").stage).toBe("review");
}

test("in a monorepo, only the checks of touched paths run, each in its folder and its time", () => {
  const checks = [
    { run: "cat a.js", cwd: "web", paths: ["web"] },
    { run: "false", paths: ["api/**"] },
    { run: "sleep 600", timeout: 0.1 },
  ];
  const repo = changeUnder({ checks }, { "web/a.js": "front end\n" });
  const { exitCode, stdout, stderr } = repo.agent.run("check", "--json");
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining("ran out of time")]);
  expect(JSON.parse(stdout).runs).toMatchObject([
    { cwd: "web", exit_code: 0, output_tail: "front end\n" },
    { exit_code: 124, timed_out: true },
  ]);
});

test("a failed run is recorded, proves nothing, and is mended by a passing one", () => {
  const repo = repoAt("checked");
  repo.commit({ "src/export.js": "BROKEN\n" });
  const { passed, evidence } = repo.agent.json("check");
  expect(passed).toBe(false);
  expect(JSON.parse(repo.git("show", `HEAD:${evidence}`)).runs).toContainEqual(
    expect.objectContaining({ exit_code: 1 }),
  );
  expect(repo.agent.run("advance").output).toContain("failed");

  repo.commit({ "src/export.js": "2\n" });
  repo.agent.must("check");
  expect(repo.agent.json("advance").stage).toBe("review");
});

test("a check that edits the code gives no evidence", () => {
  const repo = changeThatRuns("echo 2 >src/a.js");
  expect(repo.agent.run("check").output).toContain("from the commit: src/a.js. [work-committed]");
  expect(repo.exists(".skill/changes/csv/evidence")).toBe(false);
});

test("no output reaches a git object, and an agent reads only the lines that name a failure", () => {
  const token = "ghp_16C7e42F292c6912E7710c838347Ae178B4a";
  const noisy = 'cat "$HOME/password"; echo $DEPLOY; seq 20000';
  const repo = changeUnder({
    checks: [noisy, `${noisy}; echo not ok 7 $(echo commas | tr a-z A-Z); seq 5000; false`],
  });
  repo.agent.sh('echo madeUpPassw0rd >"$HOME/password"');
  const { output } = repo.agent.with({ DEPLOY: token }).run("check");
  expect([output.length < 1500, output]).toEqual([
    true,
    expect.stringContaining("not ok 7 COMMAS"),
  ]);

  const log = readFileSync(/The whole output: (.*)/.exec(output)[1], "utf8");
  expect(log).toContain("madeUpPassw0rd\n[redacted $DEPLOY]\n1\n");
  const everything = repo.git("cat-file", "--batch-all-objects", "--batch");
  expect(everything).toContain(hash("sha256", log));
  expect(everything).not.toMatch(/madeUpPassw0rd|COMMAS|ghp_/);
});

test("Ctrl-C, or a kill, ends the check's processes and records nothing", async () => {
  const repo = changeThatRuns("sleep 600 & echo $! >$HOME/pid; wait");
  const head = repo.head();
  for (const signal of ["SIGINT", "SIGKILL"]) {
    const running = repo.agent.background("check");
    await expect.poll(() => noted(repo, "pid"), PATIENTLY).toHaveLength(1);
    running.child.kill(signal);
    expect(await running.exited).toBe(signal === "SIGINT" ? 130 : null);
    await expectEnded(noted(repo, "pid")[0]);
    repo.agent.sh("rm $HOME/pid");
  }
  expect(repo.head()).toBe(head);
});

describe("forged evidence", () => {
  test("is caught at approve, before the key is unlocked", () => {
    const repo = repoAt("initialised");
    repo.agent.must("start", "csv", "--workflow", "quick");
    repo.commit({ "src/a.js": "BROKEN\n" });
    forgeEvidence(repo);
    expect(repo.human.json("approve", "--yes").findings).toMatchObject([
      { rule: "evidence-passing" },
    ]);
    expect(repo.unlocks()).toBe(0);
  });

  test("is caught by verify --rerun where the policy leaves it to CI", () => {
    const repo = changeUnder({ rerun: "ci", checks: ["false"] });
    forgeEvidence(repo);
    repo.human.must("approve", "--yes");
    expect(repo.agent.json("verify").ok).toBe(true);
    expect(repo.agent.json("verify", "--rerun").findings).toMatchObject([
      { rule: "evidence-passing" },
    ]);
  });

  test("cannot send a rollback outside the work tree", () => {
    const repo = repoAt("checked");
    const [file] = repo.list(".skill/changes/csv/evidence");
    const evidence = JSON.parse(repo.read(`.skill/changes/csv/evidence/${file}`));
    for (const path of ["src/../../a", ".git/hooks/pre-commit"]) {
      repo.artifact("evidence/forged.json", {
        ...evidence,
        manifest: [{ ...evidence.manifest[0], path }],
      });
      expect(repo.tryCommit().output).toContain("expected a path inside the work tree");
    }
  });
});

test("a re-run has no terminal, input or SSH agent, and comes before the key", () => {
  const isolated =
    'test -z "$SSH_AUTH_SOCK$SSH_ASKPASS$(cat)" && ! (: </dev/tty) && test -e "$HOME/bin" && echo check >>"$HOME/order"';
  const repo = changeThatRuns(isolated);
  const human = repo.human.with({
    SSH_AUTH_SOCK: join(repo.home, "no-agent"),
    ...askpass(repo.home, 'echo key >>"$HOME/order"; echo "correct horse"'),
  });
  for (const args of [["check"], ["approve", "--yes"], ["verify", "--rerun"]]) human.must(...args);
  expect(repo.human.sh('cat "$HOME/order"').stdout).toBe("check\ncheck\nkey\ncheck\n");
});

test("hooks and verify run neither a repository's checks nor its merge drivers", () => {
  const repo = repoAt("initialised");
  const ran = join(repo.home, "ran");
  repo.signPolicy({ ".skill/policy.yaml": { schema_version: 1, checks: ['echo >>"$HOME/ran"'] } });
  repo.quickChange("attributes", { ".gitattributes": "*.js merge=spy diff=spy\n" });
  const edit = (line) => ({
    "src/orders.js": repo.read("src/orders.js").replace(`line ${line}\n`, "edited\n"),
  });
  repo.addOrigin();
  repo.git("switch", "-qc", "side");
  repo.quickChange("top", edit(1));
  repo.git("switch", "-q", "main");
  repo.quickChange("bottom", edit(40));
  repo.git("merge", "--no-commit", "side");

  succeeded(repo.human.sh('rm "$HOME/ran"'));
  for (const key of ["merge.spy.driver", "diff.spy.command", "diff.spy.textconv"])
    repo.git("config", key, `touch '${ran}'; false`);
  repo.git("commit", "-qm", "Merge");
  repo.git("push", "-q", "origin", "main");
  repo.agent.must("verify");
  expect(existsSync(ran)).toBe(false);
});
