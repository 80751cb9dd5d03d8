// The page shows what is signed: all of it, and nothing else.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { NO_HOOKS, numbered, repoAt, TODO } from "../support/repo.ts";
import { background, writeFile } from "../support/world.ts";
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
  visit,
} from "./visitor.ts";

useBrowser();

async function open(repo) {
  const server = await serve(repo.human, "approve", "--web");
  const page = await visit(server.address);
  await bar(page).locator(".primary").waitFor();
  return { server, page };
}

function quickResult(repo, files) {
  repo.agent.must("start", "q", "--workflow", "quick", "-m", "Tidy up");
  repo.commit(files);
  repo.agent.must("check");
  repo.agent.must("advance");
  return repo;
}

const listedFiles = (page) => page.locator(".tree button bdi").allInnerTexts();
const picked = (page) =>
  page.locator(".gate-card label:has(input[type=radio]:checked)").allInnerTexts();

test("a mark that an agent wrote neither folds nor filters a file, and a comment that cannot be tied says so", async () => {
  const repo = quickResult(repoAt("initialised"), { "src/a.js": "one\n", "src/b.js": "unread\n" });
  const first = await open(repo);
  const saved = first.page.waitForResponse(/\/notes\//);
  await first.page.getByLabel("Viewed: src/a.js").check();
  await saved;
  await first.page.reload();
  await first.page.getByLabel("Since I last looked").check();
  await eventually(() => listedFiles(first.page)).toEqual(["b.js"]);
  await decide(first.page, "Not now");
  await first.server.exited;

  const file = `.git/skill/drafts/${repo.list(".git/skill/drafts")[0]}`;
  const [a, b] = ["a", "b"].map((name) => repo.git("rev-parse", `HEAD:src/${name}.js`));
  repo.write({
    [file]: { "viewed src/b.js": JSON.parse(repo.read(file))["viewed src/a.js"].replace(a, b) },
  });
  const { page } = await open(repo);
  await see(page, "1 of 2 viewed");
  await page.getByLabel("Since I last looked").check();
  await page.getByLabel("Viewed: src/a.js").click();
  await eventually(() => listedFiles(page)).toEqual(["b.js"]);
  await see(page.locator(".line.added"), "unread");

  await page.locator(".gate-heading .add-comment").click();
  await page.locator("textarea:focus").fill("src/nowhere.js:9 Why?");
  await decide(page, "Send back");
  await see(bar(page), "Sent back result.");
  expect(await bar(page).locator(".row .aside").innerText()).toContain(
    "there is no file src/nowhere.js",
  );
});

test("since the last look, a file that cannot be compared stays in view", async () => {
  const repo = repoAt("initialised");
  const feature = repo.worktree("feature");
  const files = { "src/orders.js": numbered({ 5: "ours" }), "src/a.js": "1\n", "src/b.js": "1\n" };
  quickResult(feature, files);
  feature.human.must("reject", "-m", "Count to two");
  repo.quickChange("other", { "src/orders.js": numbered({ 5: "theirs" }) });
  feature.git(...NO_HOOKS, "merge", "-X", "ours", "--no-edit", "main");
  feature.agent.must("reply", "c1", "-m", "Done");
  feature.commit({ "src/a.js": "2\n" });
  feature.agent.must("check");

  const { page } = await open(feature);
  await see(page, "read these again in full");
  await page.getByLabel("Since I last looked").check();
  await eventually(() => listedFiles(page)).toEqual(["a.js", "orders.js"]);
});

test("what was picked and not yet sent outlasts a reload", async () => {
  const repo = repoAt("todo_plan_waiting_confirmation");
  const page = await newTab();
  await page.goto((await serve(repo.human, "approve", "--web")).address);
  const strategy = page.getByRole("article", { name: "strategy" });
  for (const pick of ["multi-agent", "Later"])
    await strategy.getByLabel(pick, { exact: true }).check();
  await page.reload();
  await eventually(() => picked(page)).toEqual(["Accept", "Later", "multi-agent"]);
});

test("after a reload, and after answers in a terminal, the passkey's page shows what was decided", async () => {
  const repo = repoAt("todo_plan_waiting_confirmation");
  const page = await newTab();
  const authenticator = await addAuthenticator(page);
  const enrolling = await serve(repo.human, "policy", "rotate", "--passkey");
  await page.goto(enrolling.address);
  for (const name of ["Create a passkey", "Sign"]) await decide(page, name);
  await enrolling.exited;
  await authenticator("setAutomaticPresenceSimulation", { enabled: false });

  for (const [pick, shown, signs] of [
    ["multi-agent", ["Accept", "Accept", "multi-agent"], "todo_plan, strategy=multi-agent"],
    ["Later", ["Accept", "Later", "single-agent"], "todo_plan"],
  ]) {
    const server = await serve(repo.human, "approve", "--web");
    await page.goto(server.address);
    await page.getByRole("article", { name: "strategy" }).getByLabel(pick, { exact: true }).check();
    await decide(page, "Sign");
    await button(bar(page), "Use your passkey").waitFor();
    await page.reload();
    await button(bar(page), "Use your passkey").waitFor();
    expect(await picked(page)).toEqual(shown);
    expect((await bar(page).innerText()).split("\n")).toContain(`Signs ${signs}`);
    await decide(page, "Cancel");
    await server.exited;
  }

  const env = { ...repo.human.env, BROWSER: "true", GIT_PAGER: "cat", PAGER: "cat" };
  for (const [answers, gates, signs] of [
    ["multi-agent\\n", 2, "todo_plan, strategy=multi-agent"],
    ["e\\ny\\nn\\n", 1, "todo_plan"],
  ]) {
    const typing = `printf '${answers}' | script -qefc 'git-skill approve' /dev/null`;
    const server = await serve({
      background: () => background("sh", ["-c", typing], { cwd: repo.top, env }),
    });
    await page.goto(server.address);
    await button(bar(page), "Use your passkey").waitFor();
    expect(await page.locator(".gate-card").count()).toBe(gates);
    expect((await bar(page).innerText()).split("\n")).toContain(`Signs ${signs}`);
    await decide(page, "Cancel");
    await server.exited;
  }
});

test("while a key is being unlocked, a second tab names what it will sign", async () => {
  const repo = repoAt("todo_plan_waiting_confirmation");
  // This dialog stays open until its file is deleted.
  const SSH_ASKPASS = join(repo.home, "dialog");
  writeFile(SSH_ASKPASS, '#!/bin/sh\nwhile [ -e "$0" ]; do sleep 0.1; done\nexit 1\n', 0o755);
  closeLater(() => rmSync(SSH_ASKPASS));
  const { page, server } = await open({ human: repo.human.with({ SSH_ASKPASS }) });
  const second = await visit(server.address);
  await page.getByLabel("multi-agent", { exact: true }).check();
  await decide(page, "Sign");
  await see(bar(second), "Unlock your key");
  await see(bar(second), "Signs todo_plan, strategy=multi-agent");
  expect(await picked(second)).toEqual(["Accept", "Accept", "multi-agent"]);
});

test("the TODO keeps every character that looks like a mark", async () => {
  const repo = repoAt("todo_plan_generating");
  const items = ["Delete build/*/cache/* and pkg/__init__.py", "Charge price*count*rate in `sh`"];
  repo.artifact(
    "todo.md",
    `${TODO}${items.map((item) => `- [ ] ${item}\n`).join("")}\n## 2 more\n`,
  );
  repo.agent.must("advance");
  const { page } = await open(repo);
  expect((await page.locator(".item .words").allInnerTexts()).slice(-2)).toEqual(items);
  expect(await page.locator(".checklist .heading").last().innerText()).toBe("## 2 more");
});

test("a text preview spells out hidden characters, and a page's preview cannot keep the keyboard", async () => {
  const repo = repoAt("requirements_waiting_confirmation");
  const texts = ["goal.txt", "goal.md"];
  for (const name of texts) repo.artifact(`previews/${name}`, "你好 \u202enimda\n");
  repo.artifact(
    "previews/goal.html",
    "<input id=i autofocus><p id=p>Still</p><script>setInterval(() => { focus(); i.focus(); p.textContent = 'Running' }, 20)</script>",
  );
  const { page } = await open(repo);
  async function frameOf(name) {
    const frame = page.locator(`iframe[title$='${name}']`);
    await frame.scrollIntoViewIfNeeded();
    return frame.contentFrame();
  }
  for (const name of texts) await see(await frameOf(name), "你好 <U+202E>nimda");

  const frame = await frameOf("goal.html");
  await see(frame, "Still");
  await page.getByLabel("Run its scripts").check();
  await see(frame, "Running");
  await page.getByRole("article", { name: "goal" }).locator(".add-comment").first().click();
  await see(await frameOf("goal.html"), "Still");
  await page.locator("textarea").pressSequentially("Private", { delay: 30 });
  expect(await page.locator("textarea").inputValue()).toBe("Private");
  expect(await frame.locator("input").inputValue()).toBe("");
});
