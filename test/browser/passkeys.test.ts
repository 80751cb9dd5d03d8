import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PASSKEY_TYPE } from "../../lib/trust/passkey.ts";
import { shellWord } from "../../lib/workflow/command-line.ts";
import { keyOf } from "../support/people.ts";
import { cloneOf, plainRepo, repoAt, succeeded } from "../support/repo.ts";
import { background, scratchFolder, writeFile } from "../support/world.ts";
import {
  addAuthenticator,
  bar,
  button,
  closeLater,
  decide,
  eventually,
  newTab,
  see,
  serve,
  useBrowser,
} from "./visitor.ts";

useBrowser();

/** Runs a command that serves one decision, and presses these buttons in turn. */
async function through(page, actor, args, buttons) {
  const running = await serve(actor, ...args);
  await page.goto(running.address);
  for (const name of buttons) await decide(page, name);
  return { exitCode: await running.exited, output: running.output };
}

const lastApproval = (repo) =>
  repo.git("log", "-1", "--format=%H", "--committer=git-skill approval");

test("a spare passkey is a signed policy edit, and then signs in the page while the key file signs in a terminal", async () => {
  const repo = repoAt("todo_plan_waiting_confirmation");
  const page = await newTab();
  const authenticator = await addAuthenticator(page);
  const spare = ["policy", "spare", "--passkey"];
  const head = repo.head();
  expect(await through(page, repo.human, spare, ["Cancel"])).toMatchObject({
    exitCode: 1,
    output: expect.stringContaining("No passkey was made"),
  });
  expect((await through(page, repo.human, spare, ["Create a passkey", "Not now"])).exitCode).toBe(
    1,
  );
  expect(repo.head()).toBe(head);

  const enrolled = succeeded(await through(page, repo.human, spare, ["Create a passkey", "Sign"]));
  expect(enrolled.output).toContain("Your spare key is passkey SHA256:");
  expect(repo.human.must("policy").stdout).toMatch(/alice@example.com +passkey +SHA256:/);
  expect(repo.unlocks()).toBe(1);

  // A click signs nothing: the authenticator must verify the person.
  await authenticator("setResponseOverrideBits", { isBadUV: true });
  const unverified = await through(page, repo.human, ["approve", "todo_plan", "--web"], ["Sign"]);
  expect(unverified).toMatchObject({
    exitCode: 1,
    output: expect.stringContaining("did not verify the person"),
  });
  expect(repo.stage()).toBe("todo_plan_waiting_confirmation");

  await authenticator("setResponseOverrideBits", {});
  succeeded(await through(page, repo.human, ["approve", "todo_plan", "--web"], ["Sign"]));
  expect(repo.unlocks()).toBe(1);
  repo.human.must("approve", "--yes");
  expect(repo.unlocks()).toBe(2);
  expect(repo.agent.must("log").stdout).toMatch(
    /approved todo_plan.*passkey \(on one device\)[\s\S]*approved strategy.*SSH key/,
  );
});

test("a key file is rotated to a passkey, which then signs a spare key file in", async () => {
  const repo = repoAt("initialised");
  const page = await newTab();
  await addAuthenticator(page);
  succeeded(
    await through(
      page,
      repo.human,
      ["policy", "rotate", "--passkey"],
      ["Create a passkey", "Sign"],
    ),
  );
  expect(repo.human.json("policy").signers).toMatchObject([{ passkey: true }]);
  expect(repo.human.run("doctor").output).toMatch(/passkey SHA256:\S+ signs in a browser/);

  const env = { ...repo.human.env, BROWSER: "true" };
  const command = `git-skill policy spare ${keyOf("spare")} --yes`;
  const inTerminal = {
    background: () => background("script", ["-qefc", command, "/dev/null"], { cwd: repo.top, env }),
  };
  succeeded(await through(page, inTerminal, [], ["Use your passkey"]));
  expect(repo.human.json("policy").signers.map(({ type }) => type)).toEqual([
    PASSKEY_TYPE,
    "ssh-ed25519",
  ]);
});

test("a newcomer joins with a passkey, and finds it again in another clone", async () => {
  const repo = repoAt("requirements_waiting_confirmation");
  const page = await newTab();
  await addAuthenticator(page);
  const first = cloneOf(repo.top, "bob", { init: false });
  const { output } = succeeded(
    await through(page, first.human, ["policy", "join", "--passkey"], ["Create a passkey"]),
  );
  expect(first.human.run("approve", "--web").stderr).toContain("not among the policy's signers");
  repo.human.must(.../policy add .*/.exec(output)[0].split(" "), "--yes");

  const second = cloneOf(repo.top, "bob", { init: false });
  succeeded(await through(page, second.human, ["init", "--passkey"], ["Use your passkey"]));
  expect(second.human.run("approve", "--yes").stderr).toContain("Only a person can sign");
  succeeded(await through(page, second.human, ["approve", "--web"], ["Sign"]));
  expect(succeeded(second.human.git("verify-commit", lastApproval(second))).stderr).toContain(
    "bob@example.com",
  );
  expect(second.unlocks()).toBe(0);

  const stranger = await newTab();
  await addAuthenticator(stranger);
  const third = cloneOf(repo.top, "eve", { init: false });
  succeeded(
    await through(stranger, third.human, ["policy", "join", "--passkey"], ["Create a passkey"]),
  );
  const unlisted = await through(
    stranger,
    third.human,
    ["init", "--passkey"],
    ["Use your passkey"],
  );
  expect(unlisted).toMatchObject({
    exitCode: 1,
    output: expect.stringContaining("That passkey is not among"),
  });
});

test("in a SHA-256 repository, a command at a terminal opens the browser for the passkey, by an address that works once", async () => {
  const repo = plainRepo(scratchFolder(), "--object-format=sha256");
  const page = await newTab();
  await addAuthenticator(page);
  succeeded(await through(page, repo.human, ["init", "--passkey"], ["Create a passkey", "Sign"]));
  repo.write({ "README.md": "By hand\n" });
  repo.git("add", "-A");

  const [opened, BROWSER] = ["opened", "browser"].map((name) => join(repo.home, name));
  writeFile(BROWSER, `#!/bin/sh\nprintf %s "$1" >${shellWord(opened)}\n`, 0o755);
  const env = { ...repo.human.env, BROWSER };
  const terminal = background("script", ["-qefc", "git-skill vouch -m Typo --yes", "/dev/null"], {
    cwd: repo.top,
    env,
  });
  closeLater(() => terminal.child.kill("SIGKILL"));
  const address = () => (existsSync(opened) ? readFileSync(opened, "utf8") : "");
  await eventually(address).toContain("/enter/");
  await page.goto(address());
  expect(terminal.output).toContain(page.url());
  expect((await page.request.get(address())).status()).toBe(404);

  await see(page, "By hand");
  await button(bar(page), "Use your passkey").click();
  expect(await terminal.exited, terminal.output).toBe(0);
  succeeded(repo.human.git("verify-commit", lastApproval(repo)));
  repo.agent.must("verify");
});
