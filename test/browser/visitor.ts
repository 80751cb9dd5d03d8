// A person at a browser, and the commands that serve them.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { launchChromium } from "./chromium.ts";

/** Nothing here is timed. This only ends a test that would hang. */
const PATIENCE_MS = 90_000;
const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
export const DESKTOP = { width: 1280, height: 860 };
export const PHONE = { width: 360, height: 740 };

let browser;
const toClose = [];

export const closeLater = (close) => toClose.push(close);

export async function closeAll() {
  for (const close of toClose.splice(0)) await close();
}

export function useBrowser() {
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterEach(closeAll);
  afterAll(() => browser?.close());
}

export const eventually = (read) => expect.poll(read, { timeout: PATIENCE_MS });

/** Starts a command, and waits for the address that it prints. */
export async function serve(actor, ...args) {
  const running = actor.background(...args);
  toClose.push(() => running.child.kill("SIGKILL"));
  return Object.assign(running, { address: await addressIn(running) });
}

export async function addressIn(running) {
  const address = () => /http:\/\/localhost:\d+\/[\w-]+\//.exec(running.output)?.[0];
  await eventually(() => address() ?? running.child.exitCode).not.toBeNull();
  if (!address()) throw new Error(`No address was printed:\n${running.output}`);
  return address();
}

/** `page.faults` are its errors and dialogs, and whatever it asks of another machine. */
export async function newTab(options = {}) {
  const context = await browser.newContext({ viewport: DESKTOP, locale: "en", ...options });
  toClose.push(() => context.close());
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  page.faults = [];
  page.on("pageerror", (error) => page.faults.push(error.message));
  page.on("dialog", (dialog) => page.faults.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => {
    if (!request.url().startsWith("http://localhost:")) page.faults.push(request.url());
  });
  return page;
}

export async function visit(address, options?) {
  const page = await newTab(options);
  await page.goto(address);
  return page;
}

/** Gives the tab an authenticator, whose person is always there. */
export async function addAuthenticator(page, options = {}) {
  const session = await page.context().newCDPSession(page);
  await session.send("WebAuthn.enable");
  const { authenticatorId } = await session.send("WebAuthn.addVirtualAuthenticator", {
    options: {
      protocol: "ctap2",
      transport: "internal",
      hasResidentKey: true,
      hasUserVerification: true,
      isUserVerified: true,
      ...options,
    },
  });
  return (method, params) => session.send(`WebAuthn.${method}`, { authenticatorId, ...params });
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const bar = (page) => page.locator(".bar");
export const see = (scope, text) => scope.getByText(text).first().waitFor();

/** Presses a button of the bar. */
export const decide = (page, name) => button(bar(page), name).click();

export async function openFromInbox(page, name = /^Review/) {
  await page.getByRole("link", { name: /^Inbox/ }).click();
  await page.getByRole("link", { name }).click();
  await button(bar(page), "Not now").waitFor();
}

export async function comment(page, about, text) {
  await button(page, `Comment on ${about}`).click();
  await page.locator("textarea:focus").fill(text);
}

/** Presses a button, and waits for the outcome. The checks of a result ask first, on a machine with no sandbox. */
export async function answer(page, name) {
  await decide(page, name);
  const outside = bar(page).getByText("Run them outside a sandbox?");
  await outside.or(bar(page).locator(".row.good, .row.bad")).waitFor();
  if (await outside.isVisible()) await decide(page, "Yes");
  await bar(page).locator(".row.good, .row.bad").waitFor();
}

export async function sign(page, name = "Sign") {
  await answer(page, name);
  expect(await bar(page).innerText()).toMatch(/Signed in [0-9a-f]{8}/);
}

/** Set SCREENSHOTS to a folder to keep a picture of each view that is checked. */
export async function expectAccessible(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (folder) {
    await page.evaluate(() => scrollTo(0, 0));
    await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
  }
  await page.evaluate(AXE);
  const { violations } = await page.evaluate(() => axe.run({ iframes: false }));
  const found = violations.map(
    ({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`,
  );
  expect.soft(found, name).toEqual([]);
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  expect.soft(overflow, `${name} fits`).toBeLessThanOrEqual(0);
}
