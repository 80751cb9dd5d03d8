import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { hostileRepo, MARKUP_FIELDS, MARKUP_PATH, realisticRepo } from "../report/showcase.ts";
import { scratchFolder } from "../support/world.ts";
import { launchChromium } from "./chromium.ts";

const SCREENS = {
  desktop: { width: 1200, height: 900 },
  tablet: { width: 800, height: 1000 },
  phone: { width: 360, height: 740 },
};
const VIEWS = Object.keys(SCREENS).flatMap((screen) =>
  ["light", "dark"].map((scheme) => ({ screen, scheme })),
);
/** Set SCREENSHOTS to a folder to keep them. */
const screenshots = process.env.SCREENSHOTS ?? scratchFolder();
const files = {};
let browser;

beforeAll(async () => {
  for (const [name, repo, range] of [
    ["realistic", realisticRepo(), "main..HEAD"],
    ["hostile", hostileRepo(), "HEAD"],
  ]) {
    files[name] = join(scratchFolder(), "review.html");
    repo.agent.must("review", range, "--output", files[name]);
  }
  browser = await launchChromium();
});
afterAll(() => browser?.close());

/** The page's own content policy is switched off, so that escaping alone is on trial. */
async function open(name, { screen = "desktop", scheme = "light" } = {}) {
  const page = await browser.newPage({
    viewport: SCREENS[screen],
    colorScheme: scheme,
    offline: true,
    bypassCSP: true,
  });
  const events = [];
  page.on("request", (request) => events.push(request.url()));
  page.on("dialog", (dialog) => events.push(dialog.message()) && dialog.dismiss());
  page.on("pageerror", (error) => events.push(error.message));
  await page.goto(pathToFileURL(files[name]).href);
  return { page, events };
}

/** Runs in the page: the lowest contrast ratio of any text against what lies behind it. */
function lowestContrast() {
  const luminance = (colour) => {
    const [r, g, b] = colour
      .match(/[\d.]+/g)
      .map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
  };
  const ratios = [...document.querySelectorAll("body *")]
    .filter((element) => element.textContent.trim())
    .map((element) => luminance(getComputedStyle(element).color) / luminance(behind(element)));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}

test("markup in every text field stays text, and the page asks for nothing", async () => {
  const { page, events } = await open("hostile");
  const text = await page.locator("body").textContent();
  for (const field of MARKUP_FIELDS)
    expect(text).toContain(`${field}:"'></pre></details></title></style><script>`);
  expect(text).toContain(MARKUP_PATH);
  expect(text).toContain("<U+001B>[2J<U+202E> &amp;");
  expect(await page.locator("script, img, b, [onerror], a:not([href^='#card-'])").count()).toBe(0);
  expect(await page.locator("h1").count()).toBe(1);
  expect(await page.title()).toBe("Review of csv");
  expect(events).toEqual([pathToFileURL(files.hostile).href]);
});

test("it draws the workflow with the current stage marked, the timeline and the diffs", async () => {
  const { page } = await open("realistic");
  expect(await page.locator(".workflow li").count()).toBe(9);
  expect(await page.locator("[aria-current=step]").innerText()).toBe("review");
  expect(await page.locator(".timeline").innerText()).toMatch(
    /rejected.*Names can hold commas.*failed.*passed/s,
  );
  expect(await page.locator(".diff .added", { hasText: "exports.toCsv" }).isVisible()).toBe(true);

  const plan = page.locator("details", { has: page.locator("summary", { hasText: "todo.md" }) });
  expect(await plan.locator("pre").isVisible()).toBe(false);
  await plan.locator("summary").press("Enter");
  expect(await plan.locator("pre").isVisible()).toBe(true);
});

describe.each(["realistic", "hostile"])("the %s page", (name) => {
  test.each(VIEWS)("fits a $screen and is legible in $scheme", async (view) => {
    const { page } = await open(name, view);
    await page.screenshot({
      path: join(screenshots, `${name}-${view.screen}-${view.scheme}.png`),
      fullPage: true,
    });
    await page
      .locator("details")
      .evaluateAll((all) => all.map((one) => one.setAttribute("open", "")));

    const rightmost = await page
      .locator("body *")
      .evaluateAll((all) => Math.max(...all.map((one) => one.getBoundingClientRect().right)));
    expect(rightmost).toBeLessThanOrEqual(SCREENS[view.screen].width);
    expect(await page.evaluate(lowestContrast)).toBeGreaterThanOrEqual(4.5);
    const red = await page.evaluate(() =>
      Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]),
    );
    expect(red < 128 ? "dark" : "light").toBe(view.scheme);
    await page.close();
  });
});
