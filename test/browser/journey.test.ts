import { expect, test } from "vitest";
import { keyOf } from "../support/people.ts";
import { NO_HOOKS, plainRepo, succeeded } from "../support/repo.ts";
import { CODE, MENDED, ORDERS, PLAN, QUESTION, REVIEW, spec, TODO } from "./feature.ts";
import {
  addAuthenticator,
  bar,
  button,
  comment,
  decide,
  expectAccessible,
  newTab,
  openFromInbox,
  see,
  serve,
  sign,
  useBrowser,
} from "./visitor.ts";

useBrowser();

const SET_UP = {
  async passkey(repo, page) {
    await addAuthenticator(page, { defaultBackupEligibility: true, defaultBackupState: true });
    const init = await serve(repo.human, "init", "--passkey", "--check", "test -d src");
    await page.goto(init.address);
    await button(page, "Create a passkey").waitFor();
    await expectAccessible(page, "create-passkey");
    await decide(page, "Create a passkey");
    await see(page, /alice@example.com, with passkey SHA256:/);
    await expectAccessible(page, "init");
    await decide(page, "Sign");
    await see(bar(page), "Done.");
    expect(await init.exited, init.output).toBe(0);
  },
  async "key file"(repo) {
    repo.human.must("init", "--key", keyOf("alice"), "--check", "test -d src", "--yes");
  },
};

test.each([
  ["passkey", 0, "passkey (synced)"],
  ["key file", 5, "SSH key (ed25519)"],
])(
  "with a %s, a feature goes from init to a server that enforces",
  async (kind, unlocks, keyName) => {
    const repo = plainRepo();
    const { agent, human } = repo;
    const page = await newTab();
    repo.commit({ "src/orders.js": ORDERS });
    await SET_UP[kind](repo, page);
    const origin = repo.addOrigin();
    succeeded(human.sh(`cd ${origin} && git-skill server install`));
    await page.goto((await serve(human, "inbox", "--web")).address);
    await see(page, "Nothing waits for you");

    // A question arrives by itself, and takes a click.
    agent.must("start", "csv");
    repo.artifact("design-spec.json", spec("Any library will do"));
    agent.run("advance");
    await see(page, QUESTION.question);
    await expectAccessible(page, "question");
    await button(page, QUESTION.options[0]).click();
    await page.getByText(QUESTION.question).waitFor({ state: "detached" });
    agent.must("advance");

    // Two categories are signed, and the third is sent back.
    await openFromInbox(page);
    await see(page, `answer: ${QUESTION.options[0]}`);
    await page.getByRole("article", { name: "boundaries" }).getByLabel("Send back").check();
    expect(await button(bar(page), "Sign and send back").isDisabled()).toBe(true);
    await page.keyboard.type("No new dependency");
    await expectAccessible(page, "requirements");
    await sign(page, "Sign and send back");
    expect(agent.json("status").changes[0].gates.slice(0, 3)).toMatchObject([
      { gate: "goal", status: "approved" },
      { gate: "behaviour", status: "approved" },
      { gate: "boundaries", status: "rejected", reason: "boundaries: No new dependency" },
    ]);
    repo.artifact("design-spec.json", spec("No new dependency", QUESTION.options[0]));
    agent.must("reply", "c1", "-m", "It needs none.");
    agent.must("advance");
    await openFromInbox(page, /^Review boundaries/);
    await see(page, "It needs none.");
    await sign(page);

    repo.artifact("todo.md", TODO);
    agent.must("advance");
    await openFromInbox(page, /^Review todo_plan/);
    expect(await page.locator(".item .words").allInnerTexts()).toEqual([
      "Write the exporter #one-row",
      "Quote names in `toCsv` #quote-commas",
    ]);
    expect(await page.locator(".literals code").allInnerTexts()).toEqual([
      "src/**",
      "test/**",
      "node test/export.js",
      "test -d src (from the policy)",
    ]);
    await expectAccessible(page, "todo");
    await sign(page);

    const offerResult = (files) => {
      repo.commit(files);
      agent.must("check");
      repo.artifact("review.json", REVIEW);
      agent.must("advance");
    };
    repo.artifact("plan.json", PLAN);
    agent.must("advance");
    offerResult(CODE);

    // Comments on a line, a range and a requirement are one rejection.
    await page.getByRole("link", { name: /^Inbox/ }).click();
    await see(page, "1 of 1 task done");
    await page.getByRole("link", { name: "Review result" }).waitFor();
    await expectAccessible(page, "home");
    await openFromInbox(page, "Review result");
    await comment(page, "src/export.js:1", "A quote inside a name breaks the cell.");
    await comment(page, "src/orders.js:11", "Is this part of the feature?");
    await button(page, "Comment on src/orders.js:13").click({ modifiers: ["Shift"] });
    await comment(page, "#one-row", "Keep the order of the list.");
    await decide(page, "Send back");
    await see(bar(page), "Sent back result.");
    const { journal } = JSON.parse(repo.read(".skill/changes/csv/state.json"));
    expect(journal.filter(({ gate }) => gate === "result")).toMatchObject([
      {
        comments: [
          { path: "src/export.js", line: 1 },
          {
            path: "src/orders.js",
            line: 11,
            text: "src/orders.js:11-13 Is this part of the feature?",
          },
          { requirement: "one-row" },
        ],
      },
    ]);

    agent.must("reply", "c2", "-m", "Quotes are now doubled.");
    agent.must("reply", "c3", "-m", "Yes: the totals ignored the count.");
    agent.must("reply", "c4", "-m", "It keeps the order.");
    offerResult(MENDED);

    // Each reply stands under what it is about, and no draft is left.
    await openFromInbox(page, "Review result");
    const under = (text) =>
      page
        .locator(".line", { hasText: text })
        .locator("xpath=following-sibling::*[1][contains(@class, 'thread')]");
    await page.locator(".keys").scrollIntoViewIfNeeded();
    await see(under("const quote"), "Quotes are now doubled.");
    await see(under("function totalOf"), "the totals ignored the count");
    await see(page.locator(".entries > li", { hasText: "#one-row" }), "It keeps the order.");
    expect(await page.locator("textarea").count()).toBe(0);
    await expectAccessible(page, "result");
    await page.getByLabel("Since I last looked").check();
    expect(await page.locator(".tree button").allInnerTexts()).toEqual([
      expect.stringContaining("export.js"),
    ]);
    await sign(page);

    // The finished change has the page that `review` writes.
    await page.getByRole("link", { name: "Back to the inbox" }).click();
    await page.getByRole("link", { name: "Finished changes" }).click();
    await page.getByRole("link", { name: /^csv/ }).click();
    await see(page, keyName);
    await see(page, "every commit is legal");
    await expectAccessible(page, "finished");
    expect(agent.must("log", "csv").stdout).toContain(keyName);

    const signed = repo.git("log", "--format=%H", "--committer=git-skill approval").split("\n");
    expect(signed).toHaveLength(5);
    for (const commit of signed)
      expect(succeeded(human.git("verify-commit", commit)).stderr).toContain(
        'Good "git" signature for alice@example.com',
      );
    repo.git(...NO_HOOKS, "push", "origin", "main");
    repo.commit({ "src/loose.js": "1\n" }, "hooks-off");
    expect(human.git(...NO_HOOKS, "push", "origin", "main").output).toMatch(/remote: Refused/);
    expect(repo.unlocks()).toBe(unlocks);
    expect(page.faults).toEqual([]);
  },
);
