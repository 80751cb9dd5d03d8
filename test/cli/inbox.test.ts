import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { breakSandbox } from "../evidence/support.ts";
import { keyOf, signerLine } from "../support/people.ts";
import { plainRepo, repoAt, SPEC } from "../support/repo.ts";
import { checkedFix } from "./checked-fix.ts";
import { hasPty, inTerminal } from "./terminal.ts";

test("without a terminal it lists every worktree's items, with a command that opens each", () => {
  const repo = repoAt("initialised");
  expect(repo.human.must("inbox").stdout).toBe("Nothing waits for you.\n");
  const [other, gone] = [repo.worktree("other"), repo.worktree("gone")];
  rmSync(gone.top, { recursive: true });
  repo.agent.must("start", "csv");
  repo.artifact("design-spec.json", {
    ...SPEC,
    questions: [{ id: "q", question: "Which\x1b[2J\nformat?" }],
  });
  other.agent.must("start", "pdf");
  other.artifact("design-spec.json", SPEC, "pdf");
  other.agent.must("advance");

  const { items } = repo.human.json("inbox");
  expect(items).toMatchObject([
    { kind: "question", change: "csv", branch: "main", command: "git-skill answer --change csv" },
    {
      kind: "gates",
      change: "pdf",
      worktree: other.top,
      gates: ["goal", "behaviour", "boundaries"],
    },
  ]);
  expect(repo.human.must("inbox").stdout).toContain(
    "csv on main: asks: Which<U+001B>[2J format?\n",
  );
  expect(other.human.sh(`${items[1].command} --yes`).exitCode).toBe(0);
  expect(repo.human.json("inbox", "--change", "pdf").items).toEqual([]);
});

test("a request for scope is listed while the agent works on", () => {
  const repo = repoAt("implementation");
  const { gate } = repo.agent.json("request", "README.md", "-m", "Document it");
  expect(repo.human.json("inbox").items).toMatchObject([{ gates: [gate], blocking: false }]);
});

test("a policy edit that needs another signer is listed until they sign", () => {
  const repo = repoAt("initialised");
  repo.signPolicy({ ".skill/allowed_signers": signerLine("alice") + signerLine("bob") });
  repo.setPolicy("gates:\n  policy: { required: 2 }\n");
  repo.signPolicy({ ".skill/SKILL.md": "Ours\n" });

  const [item] = repo.human.json("inbox").items;
  expect(item).toMatchObject({ kind: "policy", command: "git-skill policy approve" });
  repo.human.must("policy", "approve", "--key", keyOf("bob"), "--yes");
  expect(repo.human.json("inbox").items).toEqual([]);
});

test("it does not say that nothing waits where git-skill is not set up", () => {
  expect(plainRepo().human.run("inbox")).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining("not set up"),
  });
});

describe.skipIf(!hasPty)("the live inbox", () => {
  test("hears of a worktree made after it opened, and takes a yes and a no with a reason", async () => {
    const repo = repoAt("initialised");
    const inbox = inTerminal(repo, "git-skill inbox");
    await inbox.see("nothing waits for you");
    const other = repo.worktree("other");
    other.agent.must("start", "csv");
    other.artifact("design-spec.json", SPEC);
    other.agent.must("advance");

    await inbox.see("> 1  csv on other: goal, behaviour, boundaries");
    inbox.press("1");
    await inbox.answer("each in turn]", "e");
    await inbox.answer("goal: Is this", "y");
    await inbox.answer("behaviour: Is this", "n");
    await inbox.answer("Why not behaviour?", "One row per item");
    await inbox.answer("Another comment?", "");
    await inbox.answer("boundaries: Are these", "");
    await inbox.answer("Why not boundaries?", "");
    await inbox.unlock();
    await inbox.see("nothing waits for you");
    inbox.press("q");

    expect(await inbox.exited).toBe(0);
    expect(other.agent.json("status").changes[0].gates.slice(0, 3)).toMatchObject([
      { gate: "goal", status: "approved" },
      { gate: "behaviour", status: "rejected", reason: "One row per item" },
      { gate: "boundaries", status: "pending" },
    ]);
  });

  test("a no with no comment leaves the gate waiting, and is no refusal", async () => {
    const inbox = inTerminal(repoAt("todo_plan_waiting_confirmation"), "git-skill inbox");
    await inbox.see("csv on main: todo_plan");
    inbox.press("1");
    await inbox.answer("each in turn]", "n");
    await inbox.answer("Why not todo_plan", "");
    await inbox.see("Left waiting.");
    expect(inbox.text()).not.toContain("Refused");
    inbox.press("q");
    expect(await inbox.exited).toBe(0);
  });

  test("rejects the gate of the requirement that a comment names", async () => {
    const repo = repoAt("requirements_discovery");
    const behaviour = { selected: [{ id: "rows", text: "One row each", example: "2 -> 2" }] };
    repo.artifact("design-spec.json", { ...SPEC, decisions: { ...SPEC.decisions, behaviour } });
    repo.agent.must("advance");
    const inbox = inTerminal(repo, "git-skill inbox");
    await inbox.see("csv on main: goal");
    inbox.press("r");
    await inbox.answer("Why not goal, behaviour, boundaries?", "#rows One per item");
    await inbox.answer("Another comment?", "");
    await inbox.see("nothing waits for you");
    inbox.press("q");
    expect(await inbox.exited).toBe(0);
    expect(repo.agent.json("next").comments).toMatchObject([
      { gate: "behaviour", requirement: "rows" },
    ]);
  });

  test("records no rejection of what changed while it was read", async () => {
    const repo = repoAt("requirements_waiting_confirmation");
    const inbox = inTerminal(repo, "git-skill inbox");
    await inbox.see("csv on main: goal");
    inbox.press("\r");
    await inbox.answer("Approve goal, behaviour, boundaries?", "n");
    const goal = { selected: "Something else" };
    repo.artifact("design-spec.json", { ...SPEC, decisions: { ...SPEC.decisions, goal } });
    await inbox.answer("Why not goal, behaviour, boundaries?", "Too wide");
    await inbox.answer("Another comment?", "");
    await inbox.see("Changed: design-spec.json#goal.");
    await inbox.see("q: quit");
    inbox.press("q");
    expect(await inbox.exited).toBe(0);
    expect(repo.read(".skill/changes/csv/state.json")).not.toContain("Too wide");
  });

  test("takes a reason after a no to leaving the sandbox", async () => {
    const repo = repoAt("review");
    breakSandbox(repo);
    const inbox = inTerminal(repo, "git-skill inbox");
    await inbox.see("csv on main: result");
    inbox.press("\r");
    await inbox.answer("Accept this result?", "y");
    await inbox.answer("Run them outside a sandbox?", "n");
    await inbox.answer("Why not result?", "Make it pass inside");
    await inbox.answer("Another comment?", "");
    await inbox.see("nothing waits for you");
    inbox.press("q");
    expect(await inbox.exited).toBe(0);
    expect(repo.agent.json("next").comments).toMatchObject([{ text: "Make it pass inside" }]);
  });

  test("shows a question with its recommendation, and takes an option's number", async () => {
    const repo = repoAt("requirements_discovery");
    const question = { id: "q", question: "Which?", options: ["CSV", "PDF"], recommended: "CSV" };
    repo.artifact("design-spec.json", { ...SPEC, questions: [question] });
    const inbox = inTerminal(repo, "git-skill inbox");
    await inbox.see("asks: Which?");
    inbox.press("1");
    await inbox.see("Recommended: CSV");
    await inbox.answer("Your answer", "2");
    await inbox.see("nothing waits for you");
    inbox.press("q");
    expect(await inbox.exited).toBe(0);
    expect(repo.agent.json("next").answers).toEqual([{ id: "q", answer: "PDF" }]);
  });

  test("runs no check with the person's rights until they agree, and offers to send a failing one back", async () => {
    const repo = checkedFix('test -z "$REVIEWER" || { touch "$HOME/ran"; echo it broke; false; }');
    repo.agent.must("advance");
    breakSandbox(repo);
    const ran = () => repo.human.sh('test -f "$HOME/ran"').exitCode === 0;

    const inbox = inTerminal(repo, "REVIEWER=1 git-skill inbox");
    await inbox.see("fix on main: result");
    inbox.press("r");
    await inbox.answer("Why not result?", "");
    await inbox.see("q: quit");
    expect(ran()).toBe(false);

    inbox.press("\r");
    await inbox.answer("Accept this result?", "y");
    await inbox.see("These would run with your rights");
    expect(ran()).toBe(false);
    await inbox.answer("Run them outside a sandbox?", "y");
    await inbox.see("  | it broke");
    await inbox.answer("Why not result?", "It fails here");
    await inbox.answer("Another comment?", "And here");
    await inbox.answer("Another comment?", "");
    await inbox.see("nothing waits for you");
    inbox.press("\x03");
    expect(await inbox.exited).toBe(0);
    expect(ran()).toBe(true);
    expect(repo.agent.json("next")).toMatchObject({
      stage: "implementation",
      comments: [{ text: "It fails here" }, { text: "And here" }],
    });
  });

  test("lists a result as soon as its review is saved, and moves between items with the arrows", async () => {
    const repo = repoAt("checked");
    repo.agent.must("advance");
    const other = repo.worktree("other");
    const { gate } = other.agent.json("request", "README.md", "-m", "Document it");
    const inbox = inTerminal(repo, "git-skill inbox");
    await inbox.see(`> 1  csv on other: ${gate}`);

    repo.artifact("review.json", { schema_version: 1, summary: "Done.", findings: [] });
    await inbox.see("  2  csv on main: result");
    inbox.press("\x1b[B");
    await inbox.see("> 2  csv on main: result");
    inbox.press("\x1b[A\r");
    await inbox.see("| README.md");
    await inbox.answer("these paths too?", "y");
    await inbox.unlock();
    await inbox.see("> 1  csv on main: result");
    inbox.press("q");
    expect(await inbox.exited).toBe(0);
    expect(other.agent.json("next").requests).toBeUndefined();
  });
});
