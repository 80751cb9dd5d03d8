import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { seatbeltProfile } from "../../lib/evidence/sandbox/sandbox.ts";
import { EarlyChecks } from "../../lib/ops/prove/early-checks.ts";
import { approve } from "../../lib/ops/sign/approve.ts";
import { skill } from "../../lib/workflow/command-line.ts";
import { hasPty, inTerminal } from "../cli/terminal.ts";
import { keyOf, PASSPHRASE } from "../support/people.ts";
import { repoAt } from "../support/repo.ts";
import { scratchFolder, writeFile } from "../support/world.ts";
import { PATIENTLY } from "./processes.ts";
import {
  breakSandbox,
  changeIn,
  changeThatRuns,
  hasSandbox,
  noted,
  repoUnder,
  signedProof,
} from "./support.ts";

/** Lends this process to the person, so that a test can answer each question in turn. */
function actAs(repo) {
  const before = { ...process.env };
  const become = (env) => {
    for (const name of Object.keys(process.env)) delete process.env[name];
    Object.assign(process.env, env);
  };
  become(repo.human.env);
  onTestFinished(() => become(before));
}

function personWho(answer) {
  const screens = [];
  return {
    screens,
    canDecide: true,
    command: skill("approve"),
    async decide({ gates: [{ gate, question, sections }] }) {
      screens.push(
        sections.map(({ kind, title, body }) => `${kind}: ${title}\n${body}`).join("\n"),
      );
      return (await answer(question, screens.length)) ? [{ gate }] : [];
    },
  };
}

async function loopbackServer() {
  const server = createServer((socket) => socket.on("error", () => {}).end());
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  return `node -e 'net.connect(${server.address().port}, "127.0.0.1", () => process.exit(0))' 2>/dev/null`;
}

describe.skipIf(!hasSandbox)("in the sandbox", () => {
  test("a check sees no home, work tree, key, carried file, other folder, variable or outside server", async () => {
    const other = scratchFolder();
    const repo = repoUnder({ checks: ["sh src/look.sh"], carry: [".env.test"] });
    const looks = {
      home: `cat ${repo.home}/private`,
      "work-tree": `cat ${repo.top}/README.md`,
      settings: `cat ${repo.top}/.git/config`,
      key: `cat ${keyOf("alice")}`,
      carried: "cat .env.test",
      "other-folder": `cat ${other}/private`,
      variable: 'test -n "$DEPLOY_TOKEN"',
      "our-process": `test -d /proc/${process.pid}`,
      server: await loopbackServer(),
      commit: "cat README.md && git log -1",
    };
    const script = Object.entries(looks).map(
      ([name, look]) => `(${look}) >/dev/null 2>&1 && echo ${name}`,
    );
    changeIn(repo, {
      ".gitignore": ".env.test\n",
      "src/look.sh": `${script.join("\n")}\ntouch ${other}/written ${repo.top}/.git/objects/written 2>/dev/null\ntrue\n`,
    });
    for (const file of [
      join(repo.home, "private"),
      join(other, "private"),
      join(repo.top, ".env.test"),
    ])
      writeFile(file, "private\n");

    // The same looks succeed outside, so each failure inside is the sandbox's doing.
    const outside = repo.agent.with({ DEPLOY_TOKEN: "made-up" }).json("check");
    expect(outside.runs[0].output_tail.trim().split("\n")).toEqual(Object.keys(looks));
    repo.agent.sh(`rm ${other}/written .git/objects/written`);

    repo.human.with({ DEPLOY_TOKEN: "made-up" }).must("approve", "--yes");
    const { by, runs } = signedProof(repo);
    const log = repo.read(`.git/skill/logs/${runs[0].output_digest.slice(7, 23)}.log`);
    expect([by, log.trim().split("\n").slice(1)]).toEqual(["sandbox", ["commit"]]);
    expect([existsSync(join(other, "written")), repo.exists(".git/objects/written")]).toEqual([
      false,
      false,
    ]);
  });

  test("setup gets the network but only approved code, and waits for a yes when its inputs change", async () => {
    const repo = repoUnder(
      { setup: ["npm ci"], checks: ["cat node_modules/seen"] },
      { "package.json": { name: "shop" } },
    );
    const installer = `mkdir node_modules; ls src >node_modules/seen; ${await loopbackServer()}`;
    const tools = join(scratchFolder(), "bin");
    writeFile(join(tools, "npm"), `#!/bin/sh\n${installer}\n`, 0o755);
    for (const { env } of [repo.agent, repo.human]) env.PATH = `${tools}:${env.PATH}`;
    changeIn(repo, { "src/a.js": "1\n", "package.json": { name: "shop", scripts: { a: "b" } } });
    repo.agent.must("check");
    repo.human.must("approve", "--yes");
    const { by, dependencies, runs } = signedProof(repo);
    const log = repo.read(`.git/skill/logs/${runs[0].output_digest.slice(7, 23)}.log`);
    expect([by, dependencies, log.trim().split("\n").slice(1)]).toEqual([
      "sandbox",
      "setup",
      ["orders.js"],
    ]);

    changeIn(repo, { "package.json": { dependencies: { a: "1" } } }).agent.must("check");
    expect(repo.human.must("approve", "--yes").stdout).toContain("this change alters package.json");
  });

  test("a slow check runs while the person reads: a no ends it, and a yes waits for it", async () => {
    const repo = repoUnder({ checks: ["sh src/wait.sh"] });
    // The object store is the one place outside that the sandbox can see.
    const go = ".git/objects/go";
    changeIn(repo, { "src/wait.sh": `until test -f ${repo.top}/${go}; do sleep 0.05; done\n` });
    repo.write({ [go]: "" });
    repo.agent.must("check");
    repo.write({ [go]: null });
    actAs(repo);

    const declining = { ...personWho(() => false), reads: true };
    expect(await approve(repo.top, { gates: [] }, declining)).toMatchObject({
      refused: "nothing was approved",
    });
    expect(declining.screens).toEqual([expect.stringContaining("while you read")]);

    const shown = [];
    const accepting = personWho(() => {
      repo.write({ [go]: "" });
      return true;
    });
    await approve(
      repo.top,
      { gates: [] },
      { ...accepting, reads: true, show: (sections) => shown.push(...sections) },
    );
    expect([accepting.screens.length, signedProof(repo).by]).toEqual([1, "sandbox"]);
    expect(shown[0].title).toBe("Checks, which passed again just now, in a sandbox");
  });

  test.skipIf(!hasPty)("an open inbox starts the checks before anyone presses a key", async () => {
    const repo = repoAt("review");
    const logs = () => repo.list(".git/skill/logs").length;
    const before = logs();
    const inbox = inTerminal(repo, "git-skill inbox");
    await expect.poll(logs, PATIENTLY).toBeGreaterThan(before);
    inbox.press("q");
    expect(await inbox.exited).toBe(0);
  });

  test("the inbox's early run answers the approval, but only for the code that it ran on", async () => {
    const repo = changeThatRuns("cat src/a.js");
    const logs = () => repo.list(".git/skill/logs").length;
    repo.agent.must("check");
    actAs(repo);
    const early = new EarlyChecks();
    early.follow([{ worktree: repo.top, change: "csv" }]);
    await expect.poll(logs, PATIENTLY).toBe(2);

    const declining = personWho(() => false);
    await approve(repo.top, { gates: [], early }, declining);
    expect([declining.screens[0], logs()]).toEqual([
      expect.stringContaining("just now, in a sandbox"),
      2,
    ]);

    repo.commit({ "src/a.js": "2\n" });
    repo.agent.must("check");
    await approve(
      repo.top,
      { gates: [], early },
      personWho(() => true),
    );
    expect([signedProof(repo).by, logs()]).toEqual(["sandbox", 4]);
  });
});

test("with no sandbox the order is screen, yes, a second yes, checks, and only then the key", async () => {
  const repo = repoUnder(
    { checks: ['echo >>"$HOME/runs"; sh test/a.sh'] },
    { "test/a.sh": "grep -q 'line 1$' src/orders.js\n" },
  );
  changeIn(repo, { "src/orders.js": "broken\n", "test/a.sh": "true\n" });
  // The agent's evidence hides the warning.
  const checked = JSON.parse(repo.read(repo.agent.json("check").evidence));
  repo.git("reset", "-q", "--hard", "HEAD~");
  repo.artifact("evidence/0123456789abcdef.json", { ...checked, trials: undefined });
  repo.commit();
  repo.human.sh('rm "$HOME/runs" "$HOME/unlocks"');
  breakSandbox(repo);
  actAs(repo);

  for (const yeses of [0, 1, 2, 3]) {
    const asked = [];
    const person = personWho((question, count) => {
      asked.push([question, noted(repo).length, repo.unlocks()]);
      return count <= yeses;
    });
    await approve(repo.top, { gates: [] }, person);
    const order = [
      ["Accept this result?", 0, 0],
      ["Run them outside a sandbox?", 0, 0],
      ["Sign all the same?", 3, 0],
    ];
    expect(asked).toEqual(order.slice(0, yeses + 1));
    expect(person.screens.map((screen) => screen.includes("warning:"))).toEqual(
      [false, false, true].slice(0, yeses + 1),
    );
    expect([noted(repo).length, repo.unlocks()]).toEqual([yeses < 2 ? 0 : 3, yeses < 3 ? 0 : 1]);
    repo.human.sh('rm -f "$HOME/runs"');
  }
  expect(signedProof(repo)).toMatchObject({
    by: "signer",
    trials: { old_tests: { outcome: "failed" } },
  });
});

test("--yes does not let checks out of the sandbox: the person's dialog is asked, or they say so beforehand", () => {
  const repo = changeThatRuns('echo >>"$HOME/runs"');
  repo.agent.must("check");
  breakSandbox(repo);
  const dialog = join(repo.home, "dialog");
  const asks = `echo "$1" >>"$HOME/asked"; test "$SSH_ASKPASS_PROMPT" != confirm && echo ${PASSPHRASE}`;
  writeFile(dialog, `#!/bin/sh\n${asks}\n`, 0o755);
  const refusing = repo.human.with({ SSH_ASKPASS: dialog });
  expect(refusing.run("approve", "--yes").stderr).toMatch(/yes of its own.*--unsandboxed/s);
  expect([noted(repo, "asked"), noted(repo).length]).toEqual([
    [expect.stringContaining("Run them outside a sandbox?")],
    1,
  ]);
  refusing.must("approve", "--yes", "--unsandboxed");
  expect([signedProof(repo).by, noted(repo).length]).toEqual(["signer", 2]);
});

test("the macOS profile denies by default, and lets a later rule take back an earlier one", () => {
  const view = {
    system: ["/opt"],
    hidden: ['/opt/"shop"'],
    readable: ["/x/objects"],
    writable: ["/x/tree"],
  };
  const profile = seatbeltProfile({ ...view, network: false });
  expect(profile).toMatch(
    /deny default.*allow file-read\* \(subpath "\/opt"\).*deny file-read\* \(subpath "\/opt\/\\"shop\\""\)/s,
  );
  expect(profile).not.toContain("network");
  expect(seatbeltProfile({ ...view, network: true })).toContain("network-outbound");
});
