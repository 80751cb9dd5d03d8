import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { PASSPHRASE } from "../support/people.ts";
import { PLAN, REVIEW, repoAt, SPEC, succeeded, TODO } from "../support/repo.ts";
import { exec } from "../support/world.ts";
import { atKeyboard, eventually, installed } from "./terminal.ts";

test.skipIf(!installed("tmux", "-V"))(
  "a standard change needs only the inbox pane and three unlocks",
  async () => {
    const repo = repoAt("initialised");
    const options = { cwd: repo.top, env: atKeyboard(repo) };
    const tmux = (...args) =>
      succeeded(exec("tmux", ["-S", join(repo.home, "tmux"), "-f", "/dev/null", ...args], options))
        .stdout;
    const newPane = (...args) => tmux(...args, "-P", "-F", "#{pane_id}", "exec sh").trim();
    const agent = newPane("new-session", "-d", "-x", "200", "-y", "100");
    onTestFinished(() => void tmux("kill-server"));
    const person = newPane("split-window", "-h");

    const screen = (pane) => tmux("capture-pane", "-p", "-J", "-S", "-", "-t", pane);
    const type = (pane, line) => tmux("send-keys", "-t", pane, line, "Enter");
    const sees = (pane, text) => eventually(() => expect(screen(pane)).toContain(text));
    const decide = async (item, question) => {
      await sees(agent, `for a decision on csv (${item})`);
      await sees(person, `> 1  csv on main: ${item}`);
      type(person, "");
      await sees(person, question);
      type(person, "y");
      await eventually(() => expect(screen(person).trimEnd()).toMatch(/Enter passphrase.*:$/));
      type(person, PASSPHRASE);
    };

    type(person, "git-skill inbox");
    type(agent, "export CLAUDECODE=1; git-skill start csv");
    await sees(agent, "csv: requirements_discovery");
    repo.artifact("design-spec.json", SPEC);
    type(agent, "git-skill advance && git-skill wait");
    await decide("goal, behaviour, boundaries", "Approve goal, behaviour, boundaries?");

    await sees(agent, "csv: todo_plan_generating");
    repo.artifact("todo.md", TODO);
    type(agent, "git-skill advance && git-skill wait");
    await decide("todo_plan, strategy", "Approve todo_plan, strategy=single-agent?");

    await sees(agent, "csv: implementation_plan_generating");
    repo.artifact("plan.json", PLAN);
    type(
      agent,
      "git-skill advance && echo 'module.exports = 1;' >src/export.js && git add src && git commit -qm Export",
    );
    type(agent, "git-skill check && git-skill advance");
    await sees(agent, "csv: review");
    repo.artifact("review.json", REVIEW);
    type(agent, "git-skill wait && git-skill verify");
    await decide("result", "Accept this result?");

    await sees(agent, "csv: complete");
    await sees(agent, "Verified");
    await sees(person, "Inbox: nothing waits for you");
    expect(screen(person)).toContain("| +module.exports = 1;");
    expect(screen(person).match(/Enter passphrase/g)).toHaveLength(3);
    expect(screen(agent)).not.toContain("passphrase");
  },
);
