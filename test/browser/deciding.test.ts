import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PLAN, repoAt, SPEC, TODO } from "../support/repo.ts";
import { background, writeFile } from "../support/world.ts";
import { rejections } from "./feature.ts";
import {
  addAuthenticator,
  answer,
  bar,
  button,
  closeLater,
  comment,
  decide,
  eventually,
  expectAccessible,
  newTab,
  openFromInbox,
  see,
  serve,
  sign,
  useBrowser,
  visit,
} from "./visitor.ts";

useBrowser();

test("the inbox follows every worktree, and decides a scope request, a policy edit and a vouch", async () => {
  const repo = repoAt("initialised");
  const page = await visit((await serve(repo.human, "inbox", "--web")).address);
  await see(page, "No change is open.");

  const other = repo.worktree("feature");
  other.agent.must("start", "csv");
  other.artifact("design-spec.json", SPEC);
  other.human.must("approve", "--yes");
  other.artifact("todo.md", TODO);
  other.human.must("approve", "--yes");
  other.artifact("plan.json", PLAN);
  other.agent.must("advance");
  const place = page.locator(".place", { hasText: "feature" });
  await see(place, "0 of 1 task done");
  await see(place, "The agent's turn");
  await eventually(() => place.locator("[aria-current=step]").innerText()).toBe("implementation");

  other.agent.must("request", "docs/**", "-m", "The manual needs it");
  await openFromInbox(page);
  await see(page, "The manual needs it");
  await sign(page);
  other.commit({ "docs/export.md": "How to export\n" });

  repo.write({ ".skill/policy.yaml": `${repo.read(".skill/policy.yaml")}proof: strict\n` });
  await openFromInbox(page, /^Review$/);
  await see(page.locator(".line.added"), "strict");
  expect(await page.getByRole("button", { name: /^Comment/ }).count()).toBe(0);
  await expectAccessible(page, "policy");
  await sign(page);
  expect(repo.human.json("policy").settings.proof).toBe("strict");

  repo.commit({ "src/loose.js": "by hand\n" }, "hooks-off");
  await page.getByRole("link", { name: "Back to the inbox" }).click();
  const card = page.locator(".card", { hasText: "src/loose.js" });
  await card.getByLabel("What is this code?").fill("A hot fix / 50%");
  await expectAccessible(page, "worktrees");
  await button(card, "Review").click();
  await see(page, "A hot fix / 50%");
  await sign(page);
  repo.agent.must("verify");
});

test("a result that waits in the inbox runs no check and tries no key until it is opened", async () => {
  const repo = repoAt("review");
  const [tried, program] = ["tried", "signer"].map((name) => join(repo.home, name));
  writeFile(program, `#!/bin/sh\ntouch ${tried}\nexec ssh-keygen "$@"\n`, 0o755);
  repo.git("config", "gpg.ssh.program", program);
  const logs = () => repo.list(".git/skill/logs").length;
  const before = logs();
  const page = await visit((await serve(repo.human, "inbox", "--web")).address);
  // The server has long read the result by the time that it has also written this report.
  await page.getByRole("link", { name: "csv" }).click();
  await see(page, "Review of csv");
  expect([existsSync(tried), logs()]).toEqual([false, before]);

  await openFromInbox(page);
  expect(existsSync(tried)).toBe(true);
  await sign(page);
  expect(logs()).toBeGreaterThan(before);
});

test("the browser is started while the gate is read, and a refusal then reaches both it and the terminal", async () => {
  const repo = repoAt("review");
  const [opened, BROWSER] = ["opened", "browser"].map((name) => join(repo.home, name));
  writeFile(BROWSER, `#!/bin/sh\nprintf %s "$1" >${opened}\n`, 0o755);
  repo.git("config", "--unset", "skill.key");
  const page = await newTab();
  const terminal = background("script", ["-qefc", "git-skill approve --web", "/dev/null"], {
    cwd: repo.top,
    env: { ...repo.human.env, BROWSER },
  });
  closeLater(() => terminal.child.kill("SIGKILL"));
  await eventually(() => terminal.output).toMatch(/Open http.*This clone has no approval key/s);
  await eventually(() => existsSync(opened) && readFileSync(opened, "utf8")).toContain("/enter/");
  await page.goto(readFileSync(opened, "utf8"));
  await see(page, "This clone has no approval key");
  expect(await terminal.exited).toBe(1);
});

test("a result can be read and signed before its colours have loaded", async () => {
  const page = await newTab();
  await page.route("**/painters.js", (route) => route.abort());
  await page.goto((await serve(repoAt("review").human, "approve", "--web")).address);
  await see(page.locator(".line.added"), "module.exports = 1;");
  expect(await page.locator("[class^=hljs]").count()).toBe(0);
  await sign(page);
  expect(page.faults).toEqual([]);
});

test("if something changes while it is read, the inbox says what at once, and keeps the drafts", async () => {
  const repo = repoAt("todo_plan_waiting_confirmation");
  const page = await visit((await serve(repo.human, "inbox", "--web")).address);
  await openFromInbox(page);
  await comment(page, "todo:1", "Stream it");
  repo.artifact("todo.md", `${TODO}- [ ] Delete the old orders\n`);
  await see(bar(page), "Changed while you read: todo.md.");
  expect(await bar(page).getByRole("button").allInnerTexts()).toEqual(["Read it again"]);
  await expectAccessible(page, "outdated");

  await decide(page, "Read it again");
  await see(page, "Delete the old orders");
  await see(page, "It waits for todo_plan.");
  await decide(page, "Send back");
  await see(bar(page), "Sent back todo_plan.");
  expect(rejections(repo)).toMatchObject([{ comments: [{ item: 1, text: "todo:1 Stream it" }] }]);
  expect(repo.unlocks()).toBe(0);
});

test.each([
  [
    "review",
    (repo) => repo.commit({ "src/export.js": "module.exports = 2;\n" }, "hooks-off"),
    "src/export.js",
  ],
  [
    "todo_plan_waiting_confirmation",
    (repo) => repo.artifact("todo.md", `${TODO}- [ ] More\n`),
    "todo.md",
  ],
])(
  "at %s, approve --web signs nothing that it did not show, and says what changed",
  async (stage, edit, name) => {
    const repo = repoAt(stage);
    const serving = await serve(repo.human, "approve", "--web");
    const page = await visit(serving.address);
    await button(bar(page), "Sign").waitFor();
    edit(repo);
    const head = repo.head();
    await answer(page, "Sign");
    await see(bar(page), `Changed: ${name}.`);
    expect([await serving.exited, repo.head(), repo.unlocks()]).toEqual([1, head, 0]);
  },
);

test("an edit made while the passkey is asked for voids the signature", async () => {
  const repo = repoAt("requirements_waiting_confirmation");
  const page = await newTab();
  const authenticator = await addAuthenticator(page);
  const enrolling = await serve(repo.human, "policy", "spare", "--passkey");
  await page.goto(enrolling.address);
  for (const name of ["Create a passkey", "Sign"]) await decide(page, name);
  await enrolling.exited;

  const serving = await serve(repo.human, "approve", "--web");
  await page.goto(serving.address);
  await authenticator("setAutomaticPresenceSimulation", { enabled: false });
  await decide(page, "Sign");
  await button(bar(page), "Use your passkey").waitFor();
  await expectAccessible(page, "use-passkey");
  const head = repo.head();
  repo.artifact("design-spec.json", {
    ...SPEC,
    decisions: { ...SPEC.decisions, goal: { selected: "Other" } },
  });

  // A tab that comes back waits for a click of its own.
  await page.reload();
  await authenticator("setAutomaticPresenceSimulation", { enabled: true });
  await decide(page, "Use your passkey");
  await see(bar(page), "Changed: design-spec.json#goal.");
  expect([await serving.exited, repo.head()]).toEqual([1, head]);
});

test("a reload, a closed tab, a second tab and a killed server lose no draft and sign nothing", async () => {
  const repo = repoAt("review");
  const head = repo.head();
  const first = await serve(repo.human, "approve", "--web");
  const [page, second] = [await visit(first.address), await visit(first.address)];
  await comment(page, "src/export.js:1", "Export a function");
  await eventually(() => second.locator("textarea").inputValue()).toBe("Export a function");
  await page.reload();
  expect(await page.locator("textarea").inputValue()).toBe("Export a function");
  await page.close();

  first.child.kill("SIGKILL");
  await see(second, "The server has stopped.");
  expect(await second.locator("textarea").isEditable()).toBe(false);
  expect([repo.head(), repo.git("status", "--porcelain"), repo.unlocks()]).toEqual([head, "", 0]);

  const again = await serve(repo.human, "approve", "--web");
  const tabs = [await visit(again.address), await visit(again.address)];
  await button(bar(tabs[1]), "Send back").waitFor();
  await decide(tabs[0], "Send back");
  for (const tab of tabs) await see(bar(tab), "Sent back result.");
  expect(await again.exited).toBe(1);
  expect(again.output).toContain("Your comments are sent, and csv is in implementation.");
  expect(rejections(repo)).toMatchObject([
    { comments: [{ text: "src/export.js:1 Export a function" }] },
  ]);
});

test("checks report as they run, and leave the sandbox only on a yes of their own", async () => {
  const repo = repoAt("initialised");
  const [started, go] = ["started", "go"].map((name) => join(repo.home, name));
  // It fails in a sandbox, which has no home, and waits outside one.
  const check = `echo "Reading $((6 * 7)) rows"; test -e ${started} && until test -e ${go}; do sleep 0.1; done`;
  repo.signPolicy({
    ".skill/policy.yaml": repo
      .read(".skill/policy.yaml")
      .replace("checks:", `checks:\n  - ${JSON.stringify(check)}`),
  });
  for (const file of [started, go]) writeFile(file, "");
  repo.agent.must("start", "fix", "--workflow", "quick");
  repo.commit({ "src/fix.js": "1\n" });
  repo.agent.must("check");
  rmSync(go);

  const serving = await serve(repo.human, "approve", "--web");
  const page = await visit(serving.address);
  await decide(page, "Sign");
  await see(bar(page), "Run them outside a sandbox?");
  await see(bar(page), "Signs result");
  await see(bar(page), "These would run with your rights");
  const triedSandbox = (await bar(page).innerText()).includes("did not pass in a sandbox");
  if (triedSandbox) await see(page.locator(".checks summary"), "failed");
  await expectAccessible(page, "outside");
  await decide(page, "Yes");
  await see(page.locator(".checks summary", { hasText: "running" }), "Reading 42 rows");
  expect(repo.unlocks()).toBe(1);
  writeFile(go, "");
  await see(bar(page), /Signed in/);
  expect(await serving.exited).toBe(0);
});
