import { expect, onTestFinished, test, vi } from "vitest";
import { normalizeRoles } from "../../lib/agents/normalize.ts";
import { conforming } from "../cli/output-schema.ts";
import { plainRepo, Repo } from "../support/repo.ts";
import { scratchFolder } from "../support/world.ts";

const CUSTOM =
  "\n---\nrole: QA Tester\nsummary: Writes tests.\nallowed_tools: [read, Bash, jira]\nmodel_tier: mid-tier\nowner: ada\n---\n\nYou test.\n";

function normalized(files) {
  const folder = new Repo(scratchFolder());
  vi.stubEnv("XDG_DATA_HOME", folder.home);
  onTestFinished(() => void vi.unstubAllEnvs());
  folder.write(files);
  const report = normalizeRoles(folder.top, [], false);
  expect(normalizeRoles(folder.top, [], false).filter(({ written }) => written)).toEqual([]);
  return { folder, report };
}

test("custom metadata is mapped, the text is kept, and the rest is reported", () => {
  const repo = plainRepo();
  repo.write({ ".claude/agents/qa.md": CUSTOM });
  expect(
    conforming("agents", repo.agent.json("agents", "normalize", "--dry-run")).roles,
  ).toHaveLength(1);
  expect(repo.read(".claude/agents/qa.md")).toBe(CUSTOM);

  expect(repo.agent.must("agents", "normalize").stdout).toContain(
    'Not mapped: owner: "ada"\n  Not mapped: other tools: ["jira"]',
  );
  expect(repo.read(".claude/agents/qa.md")).toBe(
    "---\nname: qa-tester\ndescription: Writes tests.\ntools: Read, Bash\nmodel: sonnet\n---\n\nYou test.\n\n" +
      "## Other metadata\n\n```yaml\nowner: ada\nother tools:\n  - jira\n```\n",
  );
});

test("each folder gets its own format", () => {
  const { folder } = normalized(
    Object.fromEntries(
      [".codex/agents", ".gemini/agents", ".opencode/agents", ".skill/roles"].map((at) => [
        `${at}/qa.md`,
        CUSTOM,
      ]),
    ),
  );
  expect(folder.list(".codex/agents")).toEqual(["qa.toml"]);
  expect(folder.read(".codex/agents/qa.toml")).toContain('developer_instructions = "You test.');
  expect(folder.read(".gemini/agents/qa.md")).toContain(
    "  - read_file\n  - run_shell_command\nmodel: flash\n",
  );
  expect(folder.read(".opencode/agents/qa.md")).toMatch(
    /mode: subagent[\s\S]*edit: deny[\s\S]*model_tier: mid-tier/,
  );
  expect(folder.read(".skill/roles/qa.md")).toContain("tier: balanced");
});

test("metadata in the text or in broken YAML is found", () => {
  const text = "# Docs\n\n**Role:** Docs Writer\n**Tools:** read, edit\n\nKeeps the manual true.\n";
  const { folder } = normalized({
    ".claude/agents/a.md": text,
    ".gemini/agents/b.md": "---\nname: b\ndescription: Use when: stuck\n---\nHelp.\n",
  });
  expect(folder.read(".claude/agents/a.md")).toBe(
    `---\nname: docs-writer\ndescription: Keeps the manual true.\ntools: Read, Edit, Write\n---\n\n${text}`,
  );
  expect(folder.read(".gemini/agents/b.md")).toContain('description: "Use when: stuck"');
});

test("a role never gains tools that its list left out", () => {
  const { folder } = normalized({
    ".claude/agents/a.md": "---\nname: a\ndescription: A.\nallowed_tools: [jira]\n---\nA.\n",
    ".claude/agents/b.md": "---\nid: b\nallowed_tools: []\n---\nB.\n",
    ".claude/agents/c.md": "---\nid: c\nallowed_tools: { read: true, shell: false }\n---\nC.\n",
    ".gemini/agents/d.md": "---\nid: d\ntools: Read, Bash(git log:*)\n---\nD.\n",
  });
  for (const name of ["a", "b"])
    expect(folder.read(`.claude/agents/${name}.md`)).toContain("tools: Read, Grep, Glob\n");
  expect(folder.read(".claude/agents/c.md")).toContain("tools: Read\n");
  expect(folder.read(".gemini/agents/d.md")).toContain("tools:\n  - read_file\n---");
});

test("sound files, and those that cannot be converted, stay as they are", () => {
  const files = {
    ".claude/agents/README.md": "Our roles.\n",
    ".claude/agents/empty.md": "",
    ".claude/agents/sound.md":
      "---\nname: sound\ndescription: Fine.\ntools: Read, mcp__x__y\ncolor: red\nowner: ada\n---\nText.\n",
    ".codex/agents/broken.toml": 'name = "broken\n',
    ".codex/agents/qa.md": CUSTOM,
    ".codex/agents/qa.toml": 'name = "qa"\ndescription = "Q."\ndeveloper_instructions = "Q."\n',
  };
  const { folder, report } = normalized(files);
  expect(report.map(({ path, written }) => [path, written])).toEqual([
    [".claude/agents/empty.md", null],
    [".codex/agents/broken.toml", null],
    [".codex/agents/qa.md", null],
  ]);
  for (const [path, text] of Object.entries(files)) expect(folder.read(path)).toBe(text);
});
