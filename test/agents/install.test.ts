import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { withContent, withoutContent } from "../../lib/agents/contents.ts";
import { conforming } from "../cli/output-schema.ts";
import { hasPty, inTerminal } from "../cli/terminal.ts";
import { keyOf } from "../support/people.ts";
import { plainRepo, repoAt } from "../support/repo.ts";
import { exec, projectRoot, writeFile } from "../support/world.ts";
import { pathWithoutAgents, standIn } from "./support.ts";

const ALL = ["claude", "codex", "gemini", "opencode", "cursor", "copilot"];
const OWN_SETTINGS = `${JSON.stringify({ model: "opus", hooks: { Stop: [{ hooks: [{ type: "command", command: "say done" }] }] } }, null, 4)}\n`;

function vouched(repo, files) {
  repo.write(files);
  repo.git("add", "-A");
  repo.human.must("vouch", "-m", "Our own settings", "--yes");
  return repo;
}

test("one signature installs every agent, merged with the project's own files, and one undoes it", () => {
  const own = {
    ".claude/settings.json": OWN_SETTINGS,
    "AGENTS.md": "Use tabs.\n",
    ".claude/agents/reviewer.md": "Ours.\n",
  };
  const repo = vouched(repoAt("initialised"), own);
  const [before, unlocks] = [repo.head(), repo.unlocks()];
  const planned = conforming("agents", repo.human.json("agents", "install", ...ALL, "--dry-run"));
  expect([repo.head(), repo.git("status", "--porcelain")]).toEqual([before, ""]);

  const done = repo.human.json("agents", "install", ...ALL, "--yes");
  expect(done.files).toEqual(planned.files);
  expect(done.notices.join("\n")).toMatch(
    /reviewer.md is yours[\s\S]*Cursor .* untested[\s\S]*Copilot .* untested/,
  );
  expect([repo.unlocks(), repo.git("status", "--porcelain")]).toEqual([unlocks + 1, ""]);
  expect(JSON.parse(repo.read(".claude/settings.json"))).toMatchObject({
    model: "opus",
    hooks: { Stop: [JSON.parse(OWN_SETTINGS).hooks.Stop[0], {}] },
  });
  expect(repo.read(".agents/skills/git-skill/SKILL.md")).toMatch(/^---\n#.*\nname: git-skill\n/);
  expect(
    repo.human.git("grep", "-lF", "-e", repo.top, "-e", repo.home, "-e", projectRoot).stdout,
  ).toBe("");
  repo.human.must("verify");
  expect(repo.human.must("agents", "install", "--yes").stdout).toContain("Nothing to change.");
  expect(repo.tryCommit({ ".claude/settings.json": "{}" }).stderr).toContain(
    ".claude/settings.json is policy",
  );
  repo.git("reset", "-q", "--hard");

  repo.human.must("agents", "uninstall", "codex", "--yes");
  expect(
    [".codex/hooks.json", ".agents/skills/git-skill/SKILL.md"].map((path) => repo.exists(path)),
  ).toEqual([false, true]);
  repo.human.must("agents", "uninstall", "--yes");
  expect(repo.git("diff", "--name-only", before, "--", ":!.skill/archive")).toBe(
    ".skill/policy.yaml",
  );
  expect(repo.git("status", "--porcelain")).toBe("");
  repo.human.must("verify");
});

test("with nobody to sign, the files wait on disk", () => {
  const repo = repoAt("initialised");
  expect(repo.agent.must("agents", "install", "gemini").stdout).toMatch(
    /Next \(human\).*git-skill policy approve/,
  );
  repo.human.must("policy", "approve", "--yes");
  expect(repo.git("status", "--porcelain")).toBe("");
  expect(repo.git("ls-files", "GEMINI.md")).toBe("GEMINI.md");

  repo.write({ "GEMINI.md": null });
  repo.human.must("agents", "install", "gemini", "--yes");
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("settings that git does not track are edited but never committed", () => {
  const repo = repoAt("initialised");
  repo.write({
    ".git/info/exclude": ".codex/\n",
    ".claude/settings.json": { env: { TOKEN: "secret" } },
  });
  expect(repo.human.must("agents", "install", "claude", "codex", "--yes").stdout).toContain(
    "Not committed",
  );
  expect(repo.git("ls-files", ".codex", ".claude/settings.json")).toBe("");
  expect(repo.read(".claude/settings.json")).toMatch(/secret[\s\S]*git-skill-hook/);
  expect(repo.exists(".codex/hooks.json")).toBe(true);
});

test("roles follow their source, and a linked AGENTS.md stays a link", () => {
  const repo = repoAt("initialised");
  symlinkSync("README.md", join(repo.top, "AGENTS.md"));
  repo.agent.must("agents", "install", "codex");
  expect(readlinkSync(join(repo.top, "AGENTS.md"))).toBe("README.md");
  expect(repo.read("README.md")).toContain("How to work");

  repo.write({
    ".skill/roles/architect.md": null,
    ".skill/roles/tester.md": "---\nname: tester\ndescription: Tests.\ntier: fast\n---\nTest.",
  });
  repo.agent.must("agents", "install", "codex");
  expect(repo.list(".codex/agents")).toEqual([
    "implementer.toml",
    "researcher.toml",
    "reviewer.toml",
    "tester.toml",
  ]);
  expect(repo.read(".codex/agents/tester.toml")).toContain('model_reasoning_effort = "low"');
});

test.each([
  [{ ".claude/settings.json": '{\n"hooks": }' }, ".claude/settings.json: line 2 is not valid JSON"],
  [{ ".claude/settings.json": { hooks: { Stop: "x" } } }, '"hooks.Stop" is not a list'],
  [
    { ".skill/roles/bad.md": "---\nname: ../bad\ndescription: x\n---\nx" },
    'bad.md: its "name" is not understood',
  ],
])("a bad file is named, and nothing is written: %#", (files, message) => {
  const repo = repoAt("initialised");
  repo.write(files);
  expect(repo.agent.run("agents", "install", "codex", "claude")).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining(message),
  });
  expect(repo.exists(".codex")).toBe(false);
});

test("the committed hook finds a global, a local or this clone's install, and does nothing without one", () => {
  const repo = repoAt("initialised");
  repo.agent.must("agents", "install", "codex");
  const { command } = JSON.parse(repo.read(".codex/hooks.json")).hooks.SessionStart[0].hooks[0];
  const env = { HOME: repo.home, ...pathWithoutAgents(repo) };
  const run = (cwd = join(repo.top, "src")) =>
    exec("sh", ["-c", command], { cwd, env, input: "{}" });
  const answers = { exitCode: 0, stdout: expect.stringContaining("No change is open") };
  const setting = repo.git("config", "skill.launcher");
  repo.git("config", "--unset", "skill.launcher");
  expect(run()).toMatchObject(answers);
  rmSync(join(repo.home, "bin/git-skill"));
  expect(run()).toMatchObject({ exitCode: 0, output: "" });
  expect(run(repo.home)).toMatchObject({ exitCode: 0, stdout: "" });

  repo.git("config", "skill.launcher", setting);
  expect(run()).toMatchObject(answers);
  repo.git("config", "--unset", "skill.launcher");
  mkdirSync(join(repo.top, "node_modules"));
  symlinkSync(projectRoot, join(repo.top, "node_modules/git-skill"));
  expect(run()).toMatchObject(answers);
});

test("a user install links to one copy, keeps the user's own settings, and is undone", () => {
  const repo = plainRepo();
  const at = (path) => join(repo.home, path);
  const user = repo.human.with(pathWithoutAgents(repo));
  expect(user.run("agents", "install", "--user")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("No agent was found"),
  });
  writeFile(at(".claude/settings.json"), OWN_SETTINGS);
  const before = readdirSync(repo.home, { recursive: true });
  expect(user.json("agents", "install", "--user", "--dry-run").agents).toEqual(["claude"]);
  expect(existsSync(at(".local"))).toBe(false);

  user.must("agents", "install", "--user", ...ALL);
  expect(readlinkSync(at(".claude/rules/git-skill.md"))).toBe(at(".local/share/git-skill/rule.md"));
  expect(readFileSync(at(".claude/rules/git-skill.md"), "utf8")).toMatch(/Version \d/);
  expect(user.json("agents", "install", "--user").files).toEqual([]);

  user.must("agents", "uninstall", "--user");
  expect(readdirSync(repo.home, { recursive: true })).toEqual(before);
  expect(readFileSync(at(".claude/settings.json"), "utf8")).toBe(OWN_SETTINGS);
});

test("a block and a list item come out as they went in", () => {
  const block = { path: "", block: "Rule $& one.\n" };
  const prose = fc.string({
    unit: fc.constantFrom("a", "\n", "\r\n", " ", "<!--", "é"),
    minLength: 1,
  });
  const items = {
    path: "",
    items: [{ at: ["hooks", "Stop"], value: { command: "sh git-skill-hook.sh" } }],
  };
  const json = fc
    .tuple(
      fc.dictionary(fc.constantFrom("a", "b"), fc.jsonValue({ maxDepth: 2 }), { minKeys: 1 }),
      fc.constantFrom(2, 4, "\t"),
    )
    .map(([value, indent]) => `// Mine.\n${JSON.stringify(value, null, indent)}\n`);
  for (const [content, texts] of [
    [block, prose],
    [items, json],
  ]) {
    const roundTrip = (text) => {
      const installed = withContent(content, text);
      expect(installed).toContain("git-skill");
      expect(withContent(content, installed)).toBe(installed);
      expect(withoutContent(content, installed)).toBe(text);
    };
    fc.assert(fc.property(texts, roundTrip), { seed: 5 });
  }
});

test("init offers nothing under --yes", () => {
  const repo = plainRepo();
  standIn(repo, "claude");
  repo.human.with(pathWithoutAgents(repo)).must("init", "--key", keyOf("alice"), "--yes");
  expect(repo.exists(".claude")).toBe(false);
});

test.skipIf(!hasPty)(
  "at a terminal, init offers the agents that it finds, under its one signature",
  async () => {
    const repo = plainRepo();
    standIn(repo, "claude");
    const terminal = inTerminal(repo, `git-skill init --key ${keyOf("alice")}`, {
      env: pathWithoutAgents(repo),
    });
    await terminal.answer("hooks for Claude Code?", "y");
    await terminal.see(".claude/settings.json");
    await terminal.answer("install the git hooks?", "y");
    await terminal.unlock();
    await terminal.answer("commit by hand", "n");
    expect(await terminal.exited).toBe(0);
    expect(repo.git("status", "--porcelain")).toBe("");
    expect(repo.human.json("agents", "install", "claude", "--dry-run").files).toEqual([]);
    repo.human.must("verify");
  },
);

test("Codex gets no allow-rules, and Cursor only additions to the project's own", () => {
  const repo = repoAt("initialised");
  repo.human.must("agents", "install", "codex", "cursor", "--yes");
  expect(repo.exists(".codex/rules")).toBe(false);
  expect(repo.exists(".cursor/cli.json")).toBe(false);

  const own = { permissions: { allow: [], deny: ["Shell(rm)"] } };
  const settings = () => JSON.parse(repo.read(".cursor/cli.json"));
  repo.write({ ".cursor/cli.json": own });
  repo.human.must("agents", "install", "cursor", "--yes");
  expect(settings().permissions.allow).toContain("Shell(git-skill:advance*)");
  repo.human.must("agents", "uninstall", "codex", "cursor", "--yes");
  expect(settings()).toEqual(own);
});

test("slash commands and allow-rules never sign or run a check, and leave with the rest", () => {
  const repo = repoAt("initialised");
  repo.write({ ".claude/settings.json": { permissions: { allow: ["Bash(make:*)"] } } });
  repo.human.must("agents", "install", "claude", "--yes");
  const allowed = () => JSON.parse(repo.read(".claude/settings.json")).permissions.allow;
  expect(allowed()).toContain("Bash(git-skill advance:*)");
  expect(allowed().join()).not.toMatch(/check|verify|approve|vouch|inbox|review|run|policy/);
  expect(repo.list(".claude/commands")).toEqual([
    "skill-feature.md",
    "skill-fix.md",
    "skill-status.md",
  ]);
  repo.human.must("agents", "uninstall", "claude", "--yes");
  expect(allowed()).toEqual(["Bash(make:*)"]);
  expect(repo.exists(".claude/commands/skill-fix.md")).toBe(false);
});
