// One server, and the tabs that a person leaves open on it.
import { expect, test } from "vitest";
import { repoAt } from "../support/repo.ts";
import { QUESTION, spec } from "./feature.ts";
import {
  answer,
  bar,
  comment,
  eventually,
  openFromInbox,
  see,
  serve,
  sign,
  useBrowser,
  visit,
} from "./visitor.ts";

useBrowser();

async function beside(page) {
  const tab = await page.context().newPage();
  await tab.goto(page.url());
  return tab;
}

/** A headless browser shows every tab. */
const setHidden = (page, value) =>
  page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, value);

test("eight tabs do not use up the browser's connections, and a hidden one catches up", async () => {
  const tabs = [await visit((await serve(repoAt("review").human, "inbox", "--web")).address)];
  await openFromInbox(tabs[0]);
  while (tabs.length < 8) {
    await setHidden(tabs.at(-1), true);
    tabs.push(await beside(tabs[0]));
    await see(bar(tabs.at(-1)), "Not now");
  }
  await comment(tabs[7], "src/export.js:1", "Export a function");
  await answer(tabs[7], "Send back");
  await setHidden(tabs[5], false);
  await see(bar(tabs[5]), "Sent back result.");
});

test("a policy edit is one decision in two tabs, and a further edit of its file ends it at once", async () => {
  const repo = repoAt("initialised");
  const policy = repo.read(".skill/policy.yaml");
  repo.write({ ".skill/policy.yaml": `${policy}proof: strict\n` });
  const page = await visit((await serve(repo.human, "inbox", "--web")).address);
  await openFromInbox(page, /^Review$/);
  repo.write({ ".skill/policy.yaml": `${policy}sign_off: true\n` });
  await see(bar(page), "Changed while you read: .skill/policy.yaml.");

  await openFromInbox(page, /^Review$/);
  await sign(await beside(page));
  await see(bar(page), /Signed in/);
  expect(repo.human.json("policy").settings.sign_off).toBe(true);
});

test("an answer that is half typed outlasts a reload", async () => {
  const repo = repoAt("requirements_discovery");
  repo.artifact("design-spec.json", spec("None"));
  repo.agent.run("advance");
  const page = await visit((await serve(repo.human, "inbox", "--web")).address);
  const field = page.locator(".question", { hasText: QUESTION.question }).getByRole("textbox");
  await field.fill("Only those of this year");
  await page.reload();
  await eventually(() => field.inputValue()).toBe("Only those of this year");
});
