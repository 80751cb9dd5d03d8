// Comments reach the agent as they were meant, whatever has changed meanwhile.
import { expect, test } from "vitest";
import { numbered, REVIEW, repoAt, TODO } from "../support/repo.ts";
import { rejections, spec } from "./feature.ts";
import {
  answer,
  bar,
  button,
  comment,
  decide,
  eventually,
  openFromInbox,
  see,
  serve,
  sign,
  useBrowser,
  visit,
} from "./visitor.ts";

useBrowser();

function offer(repo, files) {
  repo.commit(files);
  repo.agent.must("check");
  repo.artifact("review.json", REVIEW);
  repo.agent.must("advance");
}

function offerAgain(repo, files) {
  repo.agent.must("reopen", "implementation");
  offer(repo, files);
}

const inbox = async (repo) => visit((await serve(repo.human, "inbox", "--web")).address);

test.each([
  ["review", "src/export.js:1", (repo) => offerAgain(repo, { "src/b.js": "unseen\n" }), "src/b.js"],
  [
    "todo_plan_waiting_confirmation",
    "todo:1",
    (repo) => repo.artifact("todo.md", `${TODO}- [ ] Delete the old orders\n`),
    "todo.md",
  ],
])(
  "at %s, sending back records nothing as seen that was not shown",
  async (stage, about, edit, name) => {
    const repo = repoAt(stage);
    const page = await visit((await serve(repo.human, "approve", "--web")).address);
    await comment(page, about, "Stream it");
    await button(bar(page), "Send back").waitFor();
    edit(repo);
    await answer(page, "Send back");
    await see(bar(page), `Changed: ${name}.`);
    expect(rejections(repo)).toEqual([]);

    await page.goto((await serve(repo.human, "approve", "--web")).address);
    await answer(page, "Send back");
    expect(rejections(repo)).toMatchObject([{ comments: [{ text: `${about} Stream it` }] }]);
  },
);

test("a draft on a line that has moved is sent with what it was written on", async () => {
  const repo = repoAt("implementation");
  offer(repo, { "src/export.js": "keep();\ndebug();\n" });
  const page = await inbox(repo);
  await openFromInbox(page);
  await comment(page, "src/export.js:2", "Delete this line");
  offerAgain(repo, { "src/export.js": "start();\nkeep();\ndebug();\n" });
  await bar(page).locator(".row.waiting").waitFor();
  await openFromInbox(page);

  await see(page, "Drafts on what has changed");
  expect(await page.locator(".draft code").allInnerTexts()).toEqual(['src/export.js "debug();"']);
  await answer(page, "Send back");
  const text = 'src/export.js "debug();" Delete this line';
  expect(rejections(repo).flatMap(({ comments }) => comments)).toEqual([{ text }]);
});

test("so is one on an item that has moved, and what was picked stays picked", async () => {
  const repo = repoAt("todo_plan_waiting_confirmation");
  const page = await inbox(repo);
  await openFromInbox(page);
  await page.getByLabel("multi-agent").check();
  await comment(page, "todo:1", "Drop this item");
  repo.artifact("todo.md", TODO.replace("- [ ]", "- [ ] Back up the database\n- [ ]"));
  await decide(page, "Read it again");
  await see(page, "Back up the database");
  expect(await page.getByLabel("multi-agent").isChecked()).toBe(true);
  await answer(page, "Send back");
  const text = 'todo "Write the exporter" Drop this item';
  expect(rejections(repo).flatMap(({ comments }) => comments)).toEqual([{ text }]);
});

test("categories that go back together are each rejected, in one commit", async () => {
  const repo = repoAt("requirements_discovery");
  repo.artifact("design-spec.json", spec("None", "No, leave them out"));
  repo.agent.must("advance");
  const page = await inbox(repo);
  await openFromInbox(page);
  await comment(page, "goal", "Wrong goal");
  await comment(page, "#one-row", "One row per item");
  await page.getByRole("article", { name: "boundaries" }).getByLabel("Later").check();
  await answer(page, "Send back");
  expect(repo.git("log", "-1", "--format=%s")).toMatch(/turn down .*goal.*behaviour/);
  expect(repo.agent.json("status").changes[0].gates.slice(0, 3)).toMatchObject([
    { gate: "goal", status: "rejected", reason: "goal: Wrong goal" },
    { gate: "behaviour", status: "rejected", reason: "#one-row One row per item" },
    { gate: "boundaries", status: "pending" },
  ]);

  const mended = spec("None", "No, leave them out");
  mended.decisions.behaviour.selected[0].text = "Each item is one row";
  repo.artifact("design-spec.json", mended);
  repo.agent.must("reply", "c1", "-m", "It is what was asked for.");
  repo.agent.must("reply", "c2", "-m", "Done.");
  repo.agent.must("advance");
  await openFromInbox(page);
  const goal = page.getByRole("article", { name: "goal" });
  await see(goal, "It is what was asked for.");
  await see(goal, "Unchanged since the last look");
});

test("a comment on further context has one editor, and its reply stands under its own line", async () => {
  const repo = repoAt("implementation");
  offer(repo, { "src/export.js": "1\n", "src/orders.js": numbered({ 38: "edited" }) });
  const page = await inbox(repo);
  const revealContext = () => page.locator(".gutter.more").first().click();
  await openFromInbox(page);
  await revealContext();
  await comment(page, "src/orders.js:20", "Why is this here?");
  await eventually(() => page.locator("textarea").count()).toBe(1);
  await answer(page, "Send back");

  repo.agent.must("reply", "c1", "-m", "It was there before.");
  offer(repo, { "src/export.js": "2\n" });
  await openFromInbox(page);
  await see(page, "It was there before.");
  expect(await page.locator(".diff .thread").count()).toBe(0);
  await revealContext();
  expect(await page.locator(".line:has(+ .thread)").innerText()).toContain("line 20");
});

test("a result that comes back at once can be signed at the first click", async () => {
  const repo = repoAt("review");
  const page = await inbox(repo);
  await openFromInbox(page);
  const address = new URL(page.url());
  const key = address.hash.split("/").find((part) => /^[0-9a-f]{16}$/.test(part));
  await decide(page, "Not now");

  // It is opened while the inbox still waits for the agent's commands to settle.
  offerAgain(repo, { "src/export.js": "module.exports = 2;\n" });
  const opened = await page.request.post(`${address.origin}${address.pathname}open/${key}`, {
    headers: { Origin: address.origin },
    data: {},
  });
  const { sitting } = await opened.json();
  const reopened = page.waitForResponse(/\/open\//);
  await page.waitForTimeout(500);
  await decide(page, "Read it again");
  expect(await (await reopened).json()).toEqual({ sitting });
  await button(bar(page), "Sign").waitFor();
});

test("a result stays signed when a request for scope is turned down with it", async () => {
  const repo = repoAt("review");
  repo.agent.must("request", "README.md", "-m", "To describe it");
  const page = await inbox(repo);
  await openFromInbox(page, /^Review result/);
  await page.getByRole("button", { name: /^Comment on scope-/ }).click();
  await page.locator("textarea:focus").fill("Leave it alone");
  await sign(page, "Sign and send back");
  await see(bar(page), "has lapsed ungranted");
  expect(repo.stage()).toBeUndefined();
  repo.agent.must("verify");
});

test("a result that the person has mended by hand can still go back", async () => {
  const repo = repoAt("review");
  repo.write({ "src/export.js": "module.exports = 2;\n" });
  repo.git("commit", "-qam", "Mend it");
  const page = await inbox(repo);
  await openFromInbox(page);
  await comment(page, "src/export.js:1", "Export a function");
  await answer(page, "Send back");
  await see(bar(page), "Sent back result.");
  expect(repo.agent.json("next")).toMatchObject({
    stage: "implementation",
    comments: [{ line: 1 }],
  });
});

test("an Accept from an earlier look does not overrule a new comment", async () => {
  const page = await inbox(repoAt("review"));
  await openFromInbox(page);
  for (const verdict of ["Send back", "Accept"]) await page.getByLabel(verdict).check();
  await decide(page, "Not now");
  await decide(page, "Read it again");
  await button(bar(page), "Sign").waitFor();
  await comment(page, "src/export.js:1", "Export a function");
  await button(bar(page), "Send back").waitFor();
});

test("a comment and its reply stay on their line in a file whose name the screen spells out", async () => {
  const repo = repoAt("implementation");
  const path = "src/a\\b.js";
  offer(repo, { "src/export.js": "1\n", [path]: "keep();\ndebug();\n" });
  const page = await inbox(repo);
  await openFromInbox(page);
  await comment(page, "src/a\\\\b.js:2", "Why?");
  await answer(page, "Send back");
  expect(rejections(repo)).toMatchObject([{ comments: [{ path, line: 2, quote: "debug();" }] }]);

  repo.agent.must("reply", "c1", "-m", "It logs the export.");
  offer(repo, { "src/export.js": "2\n" });
  await openFromInbox(page);
  await see(page.locator(".file", { hasText: "keep();" }), "It logs the export.");
});
