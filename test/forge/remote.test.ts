// Approval from elsewhere, between clones of a bare repository.
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { eventually, inTerminal } from "../cli/terminal.ts";
import { hasSandbox, repoUnder } from "../evidence/support.ts";
import { gitThat } from "../faults/recovery.ts";
import { opened, ownState, pushedAt, twoMustSign, vouchFor } from "../remote/support.ts";
import { keyOf, signerLine } from "../support/people.ts";
import { cloneOf, SPEC, succeeded } from "../support/repo.ts";
import { writeFile } from "../support/world.ts";
import { expectRefused, push } from "../teams/support.ts";

const AT_GATE = "requirements_waiting_confirmation";
const inbox = (desk) => desk.human.run("inbox", "--remote");
const items = (desk) => desk.human.json("inbox", "--remote").items;
const unsent = (desk) => desk.git("for-each-ref", "refs/skill/unsent");
const follow = (repo, refusal) =>
  succeeded(repo.agent.sh(/git p(ush|ull) .*/.exec(refusal.output)[0]));

async function waiting(repo) {
  const running = repo.agent.background("wait", "--remote", "--timeout", "10m");
  onTestFinished(() => void running.child.kill());
  await eventually(() => expect(running.output).toContain("Waiting up to 10m"));
  return running;
}

/** A quick change whose result waits on the pushed branch csv, under a policy with these settings. */
function resultUnder(settings, files, base = undefined) {
  const cloud = repoUnder(settings, base);
  const server = cloud.addOrigin();
  const desk = cloneOf(server);
  cloud.git("switch", "-qc", "csv");
  cloud.agent.must("start", "csv", "--workflow", "quick");
  cloud.commit(files);
  return { cloud, desk, server };
}

function offer(cloud) {
  cloud.agent.must("check");
  cloud.agent.run("advance");
  succeeded(push(cloud, "csv"));
}

test("at a terminal: a branch arrives, is turned down, comes back and is signed, while the agent waits", async () => {
  const { cloud, desk, tip } = pushedAt("requirements_discovery");
  const before = ownState(desk);
  const terminal = inTerminal(desk, "git-skill inbox --remote");
  await terminal.see("nothing waits for you");
  cloud.artifact("design-spec.json", SPEC);
  cloud.agent.must("advance");
  follow(cloud, cloud.agent.run("wait", "--remote"));
  const first = await waiting(cloud);

  await terminal.see("> 1  csv on origin/csv: goal, behaviour, boundaries");
  terminal.press("r");
  await terminal.answer("Why not", "One row per item");
  await terminal.answer("Another comment?", "");
  await terminal.see("Pushed to origin/csv.");
  expect(await first.exited).toBe(0);
  expect(first.output).toContain("One row per item");

  const behaviour = { selected: "One row per item" };
  cloud.artifact("design-spec.json", { ...SPEC, decisions: { ...SPEC.decisions, behaviour } });
  cloud.agent.must("reply", "c1", "-m", "Done");
  cloud.agent.must("advance");
  succeeded(push(cloud, "csv"));
  const second = await waiting(cloud);
  await terminal.see("> 1  csv on origin/csv");
  terminal.press("1");
  await terminal.answer("each in turn]", "y");
  await terminal.unlock();
  await terminal.see("Pushed to origin/csv.");
  await terminal.see("nothing waits for you");
  terminal.press("q");

  expect([await terminal.exited, await second.exited]).toEqual([0, 0]);
  expect([cloud.stage(), cloud.head()]).toEqual(["todo_plan_generating", tip()]);
  expect([ownState(desk), unsent(desk)]).toEqual([before, ""]);
});

test("a result is signed with the person's dependencies, and none of the branch's hooks or filters runs", () => {
  const checks = ["test -f src/a.js && test -f node_modules/dep/index.js"];
  const ran = join(process.env.TEST_SCRATCH, "branch-code-ran");
  const script = `#!/bin/sh\ntouch ${ran}\ncat\n`;
  const files = { "src/a.js": "1\n", ".gitattributes": "* filter=own\n" };
  const { cloud, desk } = resultUnder({ checks }, files, { ".gitignore": "node_modules\n" });
  for (const repo of [cloud, desk]) repo.write({ "node_modules/dep/index.js": "1\n" });
  for (const name of ["reference-transaction", "post-index-change", "pre-push", "tool"])
    writeFile(join(cloud.top, ".hooks", name), script, 0o755);
  cloud.commit();
  offer(cloud);
  desk.git("config", "core.hooksPath", ".hooks");
  desk.git("config", "core.fsmonitor", ".hooks/tool");
  for (const side of ["smudge", "clean"])
    desk.git("config", `filter.own.${side}`, `touch ${ran}; cat`);

  const checkout = opened(desk);
  expect(checkout.list(".").sort()).toEqual([".git", ".skill"]);
  checkout.human.must("approve", "--yes", ...(hasSandbox ? [] : ["--unsandboxed"]));
  expect(succeeded(inbox(desk)).stderr).toContain("Pushed to origin/csv.");
  expect(existsSync(ran)).toBe(false);
  expect(cloud.agent.json("wait", "--remote").next.stage).toBe("complete");
  expect(cloud.agent.json("verify", "origin/main..HEAD", "--draft").approvals).toHaveLength(1);
});

test("a check that would test the person's own work tree is refused", () => {
  const { cloud, desk } = resultUnder({ checks: ["test -d src"] }, { "src/a.js": "1\n" });
  offer(cloud);
  desk.write({ "node_modules/.keep": "" });
  symlinkSync(join(desk.top, "src"), join(desk.top, "node_modules/shop"));
  const refused = opened(desk).human.run("approve", "--yes", "--unsandboxed");
  expectRefused(refused, "Yours does not hold this branch");
  expectRefused(refused, "Check the branch out and approve it there");
});

test("code that was pushed after a result was read is not signed for", () => {
  const { cloud, desk, tip } = pushedAt("review");
  opened(desk).human.must("approve", "--yes", "--unsandboxed");
  cloud.commit({ "src/late.js": "1\n" }, "hooks-off");
  succeeded(push(cloud, "csv"));
  expectRefused(inbox(desk), "origin/csv has moved since you read it");
  expect(tip()).toBe(cloud.head());
});

test("a decision follows a branch that gains other work, even in the moment of the push", () => {
  const { cloud, desk, server, tip } = pushedAt("implementation");
  const { gate } = cloud.agent.json("request", "README.md", "-m", "Document it");
  succeeded(push(cloud, "csv"));
  opened(desk).human.must("approve", gate, "--yes");
  cloud.commit({ "src/export.js": "1\n" });
  succeeded(push(cloud, "csv:refs/kept/late"));

  const rival = `if [ "$verb" = push ] && mkdir "$HOME/once" 2>/dev/null; then real -C ${server} update-ref refs/heads/csv refs/kept/late; fi`;
  desk.human.with(gitThat(desk, rival)).must("inbox", "--remote");
  expect([tip("csv^"), unsent(desk)]).toEqual([cloud.head(), ""]);

  // The agent has gone on again, so only a merge can take the decision in.
  cloud.commit({ "src/export.js": "2\n" });
  const apart = cloud.agent.run("wait", "--remote");
  expectRefused(apart, "each have commits that the other lacks");
  follow(cloud, apart);
  cloud.commit({ "README.md": "Now in scope\n" });
});

test("a deleted branch stays deleted, and dropped commits stay dropped", () => {
  const { cloud, desk, server, tip } = pushedAt(AT_GATE);
  opened(desk).human.must("reject", "-m", "Too wide");
  succeeded(push(cloud, "+main:csv"));
  expectRefused(inbox(desk), "has moved");
  expect(tip()).toBe(tip("main"));

  succeeded(push(cloud, "csv"));
  const checkout = opened(desk);
  checkout.human.must("reject", "-m", "Far too wide");
  succeeded(push(cloud, ":csv"));
  const refused = inbox(desk);
  expectRefused(refused, "origin/csv was deleted");
  expect(desk.git("show", /refs\/skill\/unsent\/\w+/.exec(refused.output)[0])).toContain("Far too");
  expect([desk.git("-C", server, "branch", "-l", "csv"), checkout.exists(".")]).toEqual([
    "",
    false,
  ]);
});

test("a push that the server refuses is made again later, with no new signature", () => {
  const { desk, server, tip } = pushedAt(AT_GATE);
  const checkout = opened(desk);
  checkout.human.must("approve", "--yes");
  const hook = join(server, "hooks/pre-receive");
  writeFile(hook, "#!/bin/sh\necho Read-only today\nexit 1\n", 0o755);
  const refused = inbox(desk);
  expectRefused(refused, "Read-only today");
  expectRefused(refused, "origin/csv: Your decision on it is not pushed yet");

  rmSync(hook);
  const signed = checkout.head();
  succeeded(inbox(desk));
  expect([tip(), unsent(desk)]).toEqual([signed, ""]);
});

test("a branch lists only its own changes, and a broken one hides no other", () => {
  const { cloud, desk } = pushedAt(AT_GATE);
  const pushedFrom = (name, files) => {
    cloud.git("switch", "-qc", name, "csv");
    cloud.commit(files, "hooks-off");
    succeeded(push(cloud, name));
  };
  succeeded(push(cloud, "csv:main"));
  pushedFrom("bystander", { "src/other.js": "1\n" });
  pushedFrom("broken", { ".skill/archive": null, ".skill/changes/csv/todo.md": "1\n" });
  const known = desk.git("for-each-ref", "refs/remotes");

  expect(desk.human.json("inbox", "--remote")).toMatchObject({
    items: [{ branch: "origin/main" }],
    problems: [{ branch: "origin/broken", error: expect.stringContaining("pinned root") }],
  });
  expect(desk.git("for-each-ref", "refs/remotes")).toBe(known);
});

test("a second signer finds a policy edit, from a shallow clone", () => {
  const { cloud, server } = pushedAt("initialised");
  cloud.signPolicy({ ".skill/allowed_signers": signerLine("alice") + signerLine("bob") });
  cloud.setPolicy("gates:\n  policy: { required: 2 }\n");
  succeeded(push(cloud, "csv:main"));
  cloud.signPolicy({ ".skill/SKILL.md": "Ours\n" });
  succeeded(push(cloud, "csv"));

  const desk = cloneOf(`file://${server}`, "bob", { args: ["--depth=1"], init: false });
  expectRefused(inbox(desk), "no pinned root");
  desk.git("config", "skill.root", cloud.git("config", "skill.root"));
  expect(items(desk)).toMatchObject([{ kind: "policy", branch: "origin/csv" }]);
  opened(desk).human.must("policy", "approve", "--key", keyOf("bob"), "--yes");
  expect(items(desk)).toEqual([]);
  cloud.git("pull", "-q", "origin", "csv");
  cloud.agent.must("verify", "origin/main..HEAD");
});

test("at a terminal, a second signer joins a vouch", async () => {
  const { repo, desk } = twoMustSign();
  vouchFor(repo, { "src/hand.js": "by hand\n" }, "Tidy up");
  const terminal = inTerminal(desk, `git-skill inbox --remote --key ${keyOf("bob")}`);
  await terminal.see("> 1  A vouch on origin/topic needs 1 signature from");
  terminal.press("1");
  await terminal.see("+by hand");
  await terminal.answer("Vouch for this code?", "y");
  await terminal.unlock();
  await terminal.see("Vouched.");
  await terminal.see("Pushed to origin/topic.");
  terminal.press("q");
  expect(await terminal.exited).toBe(0);
  repo.git("pull", "-q", "--ff-only", "origin", "topic");
  succeeded(push(repo, "HEAD:main"));
});

test("wait --remote works in a shallow clone of the one branch, and keeps uncommitted work", () => {
  const { cloud, desk, server, tip } = pushedAt("review");
  // The target is then further back than the first deepening reaches.
  const pile =
    'c=HEAD; for n in $(seq 70); do c=$(git commit-tree -p $c -m $n "HEAD^{tree}"); done';
  succeeded(cloud.agent.sh(`${pile}; git push -q --no-verify origin $c:refs/heads/csv`));
  const args = ["--depth=1", "--branch=csv"];
  const agent = cloneOf(`file://${server}`, "agent", { args, init: false });
  expectRefused(agent.agent.run("wait", "--remote", "-t", "0"), "No decision yet");
  opened(desk).human.must("reject", "-m", "src/export.js:1 Name it");
  succeeded(inbox(desk));

  agent.write({ "notes.txt": "Mine\n" });
  expect(agent.agent.must("wait", "--remote").stdout).toContain("Name it");
  expect([agent.head(), agent.git("status", "--porcelain")]).toEqual([tip(), "?? notes.txt"]);
});

test("wait --remote says what nobody can see yet, and outlasts a remote that is away", async () => {
  const { cloud, server } = pushedAt("requirements_discovery");
  cloud.git("switch", "-qc", "other");
  cloud.git("branch", "-u", "origin/main");
  cloud.artifact("design-spec.json", { ...SPEC, questions: [{ id: "a", question: "Which?" }] });
  follow(cloud, cloud.agent.run("wait", "--remote"));
  expectRefused(cloud.agent.run("wait", "--remote"), "design-spec.json is not committed");
  cloud.agent.run("advance");
  follow(cloud, cloud.agent.run("wait", "--remote"));
  cloud.git("commit", "-q", "--amend", "-m", "Reworded");
  const rewritten = cloud.agent.run("wait", "--remote");
  expectRefused(rewritten, "git push --force-with-lease=refs/heads/other:");
  follow(cloud, rewritten);

  const running = cloud.agent.background("wait", "--remote", "-t", "10s");
  await eventually(() => expect(running.output).toContain("Waiting up to"));
  rmSync(server, { recursive: true });
  expect(await running.exited).toBe(1);
  expect(running.output).toMatch(/git fetch failed for the remote origin.*No decision yet/s);
});
