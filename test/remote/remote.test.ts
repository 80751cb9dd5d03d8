// The rest, with terminals and hostile branches, is in test/forge/remote.test.ts.
import { expect, test } from "vitest";
import { cloneOf, numbered, succeeded } from "../support/repo.ts";
import { as, expectRefused, POLICY, push, withBranches } from "../teams/support.ts";
import { opened, ownState, pushedAt, twoMustSign, vouchFor } from "./support.ts";

test("a decision goes from the person's clone to the agent's, and touches none of their work", () => {
  const { cloud, desk, tip } = pushedAt("requirements_waiting_confirmation");
  desk.write({ "README.md": "Mine\n", "notes.txt": "Mine\n" });
  const before = ownState(desk);
  expect(desk.human.json("inbox", "--remote").items).toMatchObject([
    { change: "csv", branch: "origin/csv", command: "git-skill inbox --remote --change csv" },
  ]);
  expectRefused(cloud.agent.run("wait", "--remote", "-t", "0"), "No decision yet");

  const read = tip();
  opened(desk).human.must("approve", "--yes");
  expect(desk.human.must("inbox", "--remote")).toMatchObject({
    stdout: "Nothing waits for you.\n",
    stderr: "Pushed to origin/csv.\n",
  });
  expect(ownState(desk)).toBe(before);

  expect(cloud.agent.json("wait", "--remote")).toMatchObject({
    outcome: "decided",
    next: { stage: "todo_plan_generating" },
  });
  expect([cloud.head(), cloud.git("merge-base", read, "HEAD")]).toEqual([tip(), read]);
  expect(cloud.git("status", "--porcelain")).toBe("");
});

test("a signature is not pushed onto requirements that were edited meanwhile, and is kept", () => {
  const { cloud, desk, tip } = pushedAt("requirements_waiting_confirmation");
  const checkout = opened(desk);
  checkout.human.must("approve", "--yes");
  const signed = checkout.head();
  const spec = ".skill/changes/csv/design-spec.json";
  cloud.commit({ [spec]: cloud.read(spec).replace("One row", "Two rows") });
  cloud.git("push", "-q", "origin", "csv");

  const refused = desk.human.run("inbox", "--remote");
  expectRefused(refused, "origin/csv has moved since you read it");
  expect(refused.output).toContain("csv on origin/csv: goal");
  expect(tip()).toBe(cloud.head());
  expect(desk.git("rev-parse", /refs\/skill\/unsent\/\w+/.exec(refused.output)[0])).toBe(signed);
  expect(checkout.read(spec)).toContain("Two rows");
});

test("a decision from elsewhere follows the clone's commit.gpgsign", () => {
  const { desk, tip } = pushedAt("requirements_waiting_confirmation");
  desk.human.sh("ssh-keygen -qt ed25519 -N '' -f .git/everyday");
  desk.git("config", "commit.gpgsign", "true");
  desk.git("config", "gpg.format", "ssh");
  desk.git("config", "user.signingkey", ".git/everyday");
  opened(desk).human.must("approve", "--yes");
  desk.human.must("inbox", "--remote");
  expect(desk.git("cat-file", "commit", tip())).toMatch(/^gpgsig .*Bookkeeping: /ms);
});

test("a vouch that needs a second signer is listed until it has one, or another has covered its code", () => {
  const { repo, desk } = twoMustSign();
  vouchFor(repo, { "src/hand.js": "1\n" }, "By hand");
  expect(repo.human.json("inbox").items).toMatchObject([
    { kind: "vouch", command: expect.stringMatching(/^git-skill vouch -m .By hand.$/) },
  ]);
  expect(desk.human.must("inbox", "--remote").stdout).toContain(
    "A vouch on origin/topic needs 1 signature from any signer but alice@example.com: By hand",
  );

  vouchFor(repo, { "src/hand.js": "2\n" }, "Second thoughts");
  expect(desk.human.json("inbox", "--remote").items).toMatchObject([
    { kind: "vouch", message: "Second thoughts", command: "git-skill inbox --remote" },
  ]);
  expect(opened(desk).human.json("vouch", "-m", "Read", ...as("bob")).missing).toBeUndefined();
  expect(desk.human.must("inbox", "--remote")).toMatchObject({
    stdout: "Nothing waits for you.\n",
    stderr: "Pushed to origin/topic.\n",
  });
  repo.git("pull", "-q", "--ff-only", "origin", "topic");
  succeeded(push(repo, "HEAD:main"));
});

test("a half-signed vouch is not listed once its code has landed another way, unless it holds up more", () => {
  const { repo, desk } = twoMustSign();
  const listed = () => desk.human.json("inbox", "--remote").items.map(({ branch }) => branch);
  const landByTwo = (content) => {
    repo.git("switch", "-q", "main");
    repo.write({ "src/hand.js": content });
    repo.git("add", "-A");
    for (const name of ["alice", "bob"]) repo.human.must("vouch", "-m", "Again", ...as(name));
    succeeded(push(repo, "main"));
    repo.git("switch", "-q", "topic");
  };
  vouchFor(repo, { "src/hand.js": "1\n" }, "By hand");
  landByTwo("0\n");
  expect(listed()).toEqual(["origin/topic"]);
  for (const content of ["1\n", "2\n"]) {
    landByTwo(content);
    expect([listed(), repo.human.json("inbox").items]).toEqual([[], []]);
  }

  repo.commit({ "src/more.js": "1\n" }, "hooks-off");
  succeeded(push(repo, "HEAD"));
  expect(listed()).toEqual(["origin/topic"]);
});

test("a half-signed vouch for what landed in a pilot is listed until that code is covered", () => {
  const { repo, desk } = twoMustSign();
  const listed = () => desk.human.json("inbox", "--remote").items.map(({ branch }) => branch);
  repo.git("switch", "-q", "main");
  repo.human.must("policy", "set", "outside_changes", "report", "--yes");
  repo.human.must("policy", "approve", ...as("bob"));
  repo.commit({ "src/hand.js": "1\n" }, "hooks-off");
  succeeded(push(repo, "main"));
  repo.git("switch", "-qC", "topic");
  vouchFor(repo, {}, "What landed");
  expect(listed()).toEqual(["origin/topic"]);

  repo.git("switch", "-q", "main");
  for (const name of ["alice", "bob"]) repo.human.must("vouch", "-m", "Again", ...as(name));
  succeeded(push(repo, "main"));
  expect(listed()).toEqual([]);
});

test("a job's log says who is missing from a result, and a squash takes what waited off the list", () => {
  const { repo, desk } = twoMustSign();
  const listed = () => desk.human.json("inbox", "--remote").items.map(({ kind }) => kind);
  const verified = () => repo.agent.run("verify", "origin/main..HEAD").output;
  const squash = (branch) => {
    const tree = `${branch}^{tree}`;
    const commit = repo.git("commit-tree", "-p", "origin/main", "-m", "Squash", tree);
    succeeded(push(repo, `${commit}:refs/heads/main`));
  };
  repo.agent.must("start", "fix", "--workflow", "quick");
  repo.commit({ "src/fix.js": "1\n" });
  repo.agent.must("check");
  expect(verified()).not.toContain("still needs");
  repo.agent.run("advance");
  expect(verified()).toContain("The result of fix still needs 2 signatures from any signer.");
  repo.human.must("approve", "--yes", "--unsandboxed");
  expect(verified()).toContain("still needs 1 signature from any signer but alice@example.com.");
  succeeded(push(repo, "HEAD"));
  expect(listed()).toEqual(["gates"]);
  repo.human.must("approve", ...as("bob"), "--unsandboxed");
  squash("topic");
  expect(listed()).toEqual([]);

  repo.git("switch", "-qc", "edit", "origin/main");
  repo.human.must("policy", "set", "sign_off", "on", "--yes");
  succeeded(push(repo, "HEAD"));
  expect(listed()).toEqual(["policy"]);
  repo.human.must("policy", "approve", ...as("bob"));
  squash("edit");
  expect(listed()).toEqual([]);
});

test("the first of two signatures on a result is not pushed onto code that came after it was read", () => {
  const { repo, desk } = twoMustSign();
  const offer = (files) => {
    repo.commit(files, "hooks-off");
    repo.agent.must("check");
    repo.agent.run("advance");
    succeeded(push(repo, "HEAD"));
  };
  const approveThere = () => opened(desk).human.must("approve", ...as("bob"), "--unsandboxed");
  repo.agent.must("start", "fix", "--workflow", "quick");
  offer({ "src/fix.js": "1\n" });
  approveThere();
  repo.commit({ "src/late.js": "1\n" }, "hooks-off");
  succeeded(push(repo, "HEAD"));
  expectRefused(desk.human.run("inbox", "--remote"), "origin/topic has moved since you read it");
  expect(repo.git("ls-remote", "origin", "topic")).toContain(repo.head());

  offer({ "src/late.js": "2\n" });
  expect(approveThere().output).toContain("src/late.js");
  expect(desk.human.must("inbox", "--remote").stderr).toBe("Pushed to origin/topic.\n");
});

test("a result for a release is read from that release's content, and lands there", () => {
  const { repo, server } = withBranches();
  repo.git("switch", "-q", "release/1");
  repo.quickChange("earlier", { "src/earlier.js": "1\n" });
  succeeded(push(repo, "HEAD"));
  // Read from the target, the earlier fix would now be arriving without this check.
  repo.git("switch", "-q", "main");
  repo.signPolicy({
    [POLICY]: repo.read(POLICY).replace("checks:", "checks:\n  - test -d .skill"),
  });
  succeeded(push(repo, "main"));
  repo.git("switch", "-qc", "hotfix", "release/1");
  repo.agent.must("start", "hotfix", "--workflow", "quick");
  repo.commit({ "src/orders.js": numbered({ 5: "hot" }) });
  repo.agent.must("check");
  repo.agent.run("advance");
  succeeded(push(repo, "HEAD"));

  const desk = cloneOf(server, "bob");
  const screen = opened(desk).human.must("approve", ...as("bob"), "--unsandboxed").output;
  expect(screen).toContain("release/1 only");
  expect(screen).not.toContain("earlier.js");
  desk.human.must("inbox", "--remote");
  repo.git("pull", "-q", "--ff-only", "origin", "hotfix");
  succeeded(push(repo, "HEAD:release/1"));
});

test("a second signer is told of the first, and the first that the change has ended", () => {
  const { repo, desk } = twoMustSign();
  repo.quickChange("fix", { "src/fix.js": "1\n" });
  succeeded(push(repo, "topic"));
  desk.git("fetch", "-q");
  desk.git("switch", "-q", "topic");
  const screen = desk.human.must("approve", ...as("bob")).stdout;
  expect(screen).toContain("Signed so far, as it stands here, by\n  | alice@example.com");
  expect(screen).not.toContain("renewing");
  desk.human.must("land");
  succeeded(push(desk, "main"));

  repo.git("fetch", "-q");
  expect(repo.agent.json("next")).toMatchObject({
    summary: expect.stringContaining("fix has ended on main"),
    command: "git switch main",
  });
  expect(repo.agent.json("status").changes[0].command).toBe("git switch main");
});
