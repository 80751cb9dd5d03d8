import { describe, expect, test } from "vitest";
import { breakSandbox } from "../evidence/support.ts";
import { PASSPHRASE } from "../support/people.ts";
import { repoAt, SPEC, TODO } from "../support/repo.ts";
import { checkedFix } from "./checked-fix.ts";
import { hasPty, installed, inTerminal } from "./terminal.ts";

const gatesOf = (repo) =>
  Object.fromEntries(
    repo.agent
      .json("status")
      .changes[0].gates.map((gate) => [gate.gate, gate.choice ?? gate.status]),
  );

function repoWithLongTodo() {
  const repo = repoAt("todo_plan_generating");
  repo.artifact(
    "todo.md",
    TODO + Array.from({ length: 60 }, (_, index) => `- [ ] Step ${index + 1}\n`).join(""),
  );
  return repo;
}

describe.skipIf(!hasPty)("approve in a terminal", () => {
  test("one yes and one typed passphrase approve every category", async () => {
    const repo = repoAt("requirements_waiting_confirmation");
    const terminal = inTerminal(repo, "git-skill approve");
    await terminal.answer("Approve goal, behaviour, boundaries? [y/N; e for each in turn]", "y");
    await terminal.unlock();

    expect(await terminal.exited).toBe(0);
    expect(terminal.raw()).toContain("\x1b[36m== goal ==");
    expect(terminal.raw()).not.toContain(PASSPHRASE);
    expect(repo.stage()).toBe("todo_plan_generating");
  });

  test("some categories can be accepted and others declined, here with NO_COLOR", async () => {
    const repo = repoAt("requirements_waiting_confirmation");
    const terminal = inTerminal(repo, "git-skill approve", { env: { NO_COLOR: "1" } });
    await terminal.answer("each in turn]", "maybe");
    await terminal.answer("each in turn]", "e");
    await terminal.answer("goal: Is this the right goal?", "y");
    await terminal.answer("behaviour: Is this how", "n");
    await terminal.answer("boundaries: Are these", "yes");
    await terminal.unlock();

    expect(await terminal.exited).toBe(0);
    expect(terminal.raw()).not.toContain("\x1b");
    expect(gatesOf(repo)).toMatchObject({
      goal: "approved",
      behaviour: "pending",
      boundaries: "approved",
    });
  });

  test("a number picks the strategy", async () => {
    const repo = repoAt("todo_plan_waiting_confirmation");
    const terminal = inTerminal(repo, "git-skill approve");
    await terminal.answer("1 single-agent, 2 multi-agent", "2");
    await terminal.unlock();

    expect(await terminal.exited).toBe(0);
    expect(gatesOf(repo)).toMatchObject({ todo_plan: "approved", strategy: "multi-agent" });
  });

  test.each([
    ["Enter alone", ["\n"]],
    ["the end of input", ["\x04"]],
    ["declining the TODO, which the strategy builds on,", ["e\n", "n\n"]],
  ])("%s signs nothing", async (_, replies) => {
    const repo = repoAt("todo_plan_waiting_confirmation");
    const head = repo.head();
    const terminal = inTerminal(repo, "git-skill approve");
    for (const reply of replies) {
      await terminal.see("[y/N");
      terminal.press(reply);
    }
    expect(await terminal.exited).toBe(1);
    expect(repo.head()).toBe(head);
  });

  test("a wrong passphrase signs nothing", async () => {
    const repo = repoAt("strategy_waiting_confirmation");
    const terminal = inTerminal(repo, "git-skill approve");
    await terminal.answer("One agent, or several", "multi-agent");
    await terminal.unlock("wrong");

    expect(await terminal.exited).toBe(1);
    expect(terminal.text()).toContain("Nothing was signed");
    expect(repo.stage()).toBe("strategy_waiting_confirmation");
  });

  test("what is edited while the person reads is not signed", async () => {
    const repo = repoAt("requirements_waiting_confirmation");
    const terminal = inTerminal(repo, "git-skill approve");
    await terminal.see("[y/N");
    repo.artifact("design-spec.json", {
      ...SPEC,
      decisions: { ...SPEC.decisions, goal: { selected: "Drop orders" } },
    });
    terminal.press("y\n");

    expect(await terminal.exited).toBe(1);
    expect(terminal.text()).toContain("What you were shown has changed");
    expect(gatesOf(repo).goal).toBe("pending");
  });

  test.skipIf(!installed("less"))("a tall screen is paged before the question", async () => {
    const terminal = inTerminal(repoWithLongTodo(), "git-skill approve", { rows: 20 });
    await terminal.see("Space for more");
    expect(terminal.text()).not.toContain("Step 60");
    terminal.press("G");
    await terminal.see("Step 60");
    await terminal.see("Press q to answer");
    terminal.press("q");
    await terminal.see("lines in all.");
    await terminal.answer("[y/N", "n");
    expect(await terminal.exited).toBe(1);
  });

  test("the screen is still shown when the pager is broken and stdout is redirected", async () => {
    for (const command of [
      "PAGER=no-such-pager git-skill approve",
      "PAGER=cat git-skill approve >/dev/null",
    ]) {
      const terminal = inTerminal(repoWithLongTodo(), command, { rows: 20 });
      await terminal.see("Step 60");
      await terminal.answer("[y/N", "n");
      expect(await terminal.exited).toBe(1);
    }
  });

  test("a slow check shows its latest line as progress", async () => {
    const repo = checkedFix(
      'test -z "$HOLD" || { echo compiling; until test -f "$HOME/go"; do sleep 0.05; done; }',
    );

    breakSandbox(repo);
    const terminal = inTerminal(repo, "HOLD=1 git-skill approve");
    await terminal.answer("Accept this result?", "y");
    await terminal.answer("Run them outside a sandbox?", "y");
    await terminal.see(" s: compiling");
    repo.human.sh('touch "$HOME/go"');
    await terminal.see("passed (");
    await terminal.unlock();
    expect(await terminal.exited).toBe(0);
  });
});
