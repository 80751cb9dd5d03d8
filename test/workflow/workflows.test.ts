import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { numbered, PLAN, REVIEW, repoAt, SPEC, TASK, TODO } from "../support/repo.ts";
import { projectRoot } from "../support/world.ts";
import { png } from "./png.ts";

const kit = (path) => readFileSync(join(projectRoot, ".skill", path), "utf8");

function finish(repo, files, change = "csv", review = REVIEW) {
  repo.commit(files);
  repo.agent.must("check");
  repo.artifact("review.json", review, change);
  repo.agent.must("advance");
  repo.human.must("approve", "--yes");
  expect(repo.agent.run("verify").exitCode).toBe(0);
}

test("SKILL.md follows the Agent Skills specification", () => {
  const [, frontMatter, body] = kit("SKILL.md").split(/^---$/m);
  const { name, description, ...rest } = parse(frontMatter);
  expect(name).toBe("git-skill");
  expect(description.length).toBeLessThanOrEqual(1024);
  expect(["license", "compatibility", "metadata", "allowed-tools"]).toEqual(
    expect.arrayContaining(Object.keys(rest)),
  );
  expect(body).toMatch(/git-skill next[\s\S]*user's language[\s\S]*可以/);
});

test.each(["standard", "website", "express", "quick"])(
  "every stage of %s has a prompt and a whole contract",
  (name) => {
    for (const { prompt, contract, gates } of parse(kit(`workflows/${name}.yaml`)).stages.slice(
      0,
      -1,
    )) {
      expect(kit(prompt)).toContain(gates ? "可以" : "git-skill advance");
      expect(kit(contract)).toMatch(
        /Starts when[\s\S]*Complete when[\s\S]*Approval[\s\S]*Artifacts[\s\S]*Forbidden[\s\S]*On failure/,
      );
    }
  },
);

test.each([
  "initialised",
  "requirements_discovery",
  "requirements_waiting_confirmation",
  "implementation",
  "review",
])("next is about 1 KB at %s, and names files that exist", (point) => {
  const repo = repoAt(point);
  expect(repo.agent.run("next").stdout.length).toBeLessThan(1100);
  const next = repo.agent.json("next");
  expect(next.read.filter((path) => !repo.exists(path))).toEqual([]);
  expect(next.command).toMatch(/^git-skill /);
});

test("express takes two signatures", () => {
  const repo = repoAt("initialised");
  repo.agent.must("start", "csv", "--workflow", "express");
  repo.artifact("design-spec.json", SPEC);
  repo.artifact("todo.md", TODO);
  repo.agent.must("advance");
  repo.human.must("approve", "--yes");
  repo.artifact("plan.json", PLAN);
  repo.agent.must("advance");
  finish(repo, { "src/export.js": "1\n" });
  expect(repo.unlocks()).toBe(2);
});

test("a Chinese website change is approved by category, restyled, rolled back and finished", () => {
  const repo = repoAt("initialised");
  const name = "茶馆官网";
  const choices = {
    audience: "年轻的爱茶人",
    structure: "首页、茶单、联系",
    typography: "思源宋体",
    color: "墨绿",
    primary_motion: "淡入",
  };
  const specWith = (edits = {}) => ({
    schema_version: 1,
    request: "给我的茶馆做个网站",
    decisions: Object.fromEntries(
      Object.entries({ ...choices, ...edits }).map(([category, selected]) => [
        category,
        { selected },
      ]),
    ),
  });
  const plan = {
    schema_version: 1,
    tasks: [
      { ...TASK, id: "首页", files: ["src/首页.html"], verification: ["test -s src/首页.html"] },
    ],
  };
  repo.agent.must("start", name, "--workflow", "website");
  repo.artifact("design-spec.json", specWith(), name);
  repo.artifact("previews/color.html", "<p>墨绿</p>", name);
  repo.agent.must("advance");
  for (const [category, selected] of Object.entries(choices)) {
    expect(repo.stage()).toBe("requirements_waiting_confirmation");
    expect(repo.human.must("approve", category, "--yes").stdout).toContain(selected);
  }
  repo.artifact("todo.md", '---\nscope: ["src/**"]\n---\n\n- ［ ］ 制作首页\n', name);
  repo.human.must("approve", "--yes");
  repo.artifact("plan.json", plan, name);
  repo.agent.must("advance");
  repo.commit({ "src/首页.html": "墨绿\n" });
  repo.agent.must("check");

  repo.artifact("design-spec.json", specWith({ color: "朱红" }), name);
  repo.artifact("previews/color.html", "<p>朱红</p>", name);
  expect(repo.agent.run("advance").exitCode).toBe(1);
  expect(repo.human.json("approve", "--yes").gates.map(({ gate }) => gate)).toEqual([
    "color",
    "todo_plan",
    "strategy",
  ]);
  repo.artifact("plan.json", plan, name);
  repo.agent.must("advance");

  repo.commit({ "src/首页.html": "朱红 BROKEN\n" });
  expect(repo.agent.run("check").exitCode).toBe(1);
  repo.agent.must("rollback");
  expect(repo.read("src/首页.html")).toBe("墨绿\n");
  for (const width of [375, 768, 1440])
    repo.artifact(`screenshots/首页-${width}.png`, png(width), name);
  finish(repo, { "src/首页.html": "朱红\n" }, name, { ...REVIEW, usable_on_phone: true });
});

test.each([
  [
    "files",
    Object.fromEntries(Array.from({ length: 11 }, (_, index) => [`src/${index}.js`, "x\n"])),
  ],
  ["lines", { "src/big.js": numbered().repeat(6) }],
])("a quick change with too many %s keeps its code and goes on with a plan", (_, files) => {
  const repo = repoAt("initialised");
  repo.agent.must("start", "csv", "--workflow", "quick");
  repo.commit(files);
  repo.agent.must("check");
  const [finding] = repo.agent.json("advance").findings;
  expect([finding.rule, repo.human.run("approve", "--yes").exitCode]).toEqual(["size-limit", 1]);

  expect(repo.agent.sh(finding.next.command).exitCode).toBe(0);
  expect(repo.agent.run("verify").exitCode).toBe(1);
  repo.artifact("design-spec.json", SPEC);
  repo.human.must("approve", "--yes");
  repo.artifact("todo.md", TODO);
  repo.human.must("approve", "--yes");
  repo.artifact("plan.json", PLAN);
  repo.agent.must("advance");
  finish(repo, { "src/export.js": "1\n" });
});

const MIGRATION = `schema_version: 1
name: migration
stages:
  - id: assess
    prompt: prompts/assess.md
    artifacts:
      - { file: risk.json, kind: json, schema: schemas/risk.json }
    gates:
      - { id: window, subjects: [risk.json], choices: [night, weekend] }
  - id: migrate
    writes: true
  - id: sign_off
    gates: [{ id: result }]
  - id: done
    end: true
`;
const MIGRATION_FILES = {
  ".skill/prompts/assess.md": "Assess the risk.\n",
  ".skill/schemas/risk.json": {
    type: "object",
    required: ["rows"],
    properties: { rows: { type: "integer" } },
  },
};

test("a user's own workflow has its own stages, gates, choices, prompts and schemas", () => {
  const repo = repoAt("initialised");
  repo.write({ ...MIGRATION_FILES, ".skill/workflows/migration.yaml": MIGRATION });
  expect(repo.agent.run("start", "db", "--workflow", "migration").exitCode).toBe(2);
  repo.signPolicy({});
  expect(repo.agent.json("start", "db", "--workflow", "migration").next.read).toEqual([
    ".skill/prompts/assess.md",
    ".skill/schemas/risk.json",
  ]);

  repo.artifact("risk.json", { rows: "many" }, "db");
  expect(repo.agent.run("advance").stderr).toContain(
    'risk.json:2: at rows: expected integer, found "many"',
  );
  repo.artifact("risk.json", { rows: 5 }, "db");
  expect(repo.human.run("approve", "window=noon", "--yes").exitCode).toBe(2);
  expect(repo.human.json("approve", "window=weekend", "--yes").stage).toBe("migrate");

  // The change keeps the workflow that it started with.
  repo.signPolicy({
    ".skill/workflows/migration.yaml": MIGRATION.replace("id: done", "id: finished"),
  });
  repo.commit({ "src/migrate.js": "1\n" });
  repo.agent.must("check");
  expect(repo.human.json("approve", "--yes").stage).toBe("done");
  expect(repo.agent.run("verify").exitCode).toBe(0);
});

test("an unsound workflow is refused before anything is signed", () => {
  const repo = repoAt("initialised");
  const faults = [
    [
      MIGRATION.replace("- id: assess\n", "- id: assess\n    next: sign_off\n"),
      "stage migrate is unreachable",
    ],
    [MIGRATION.replace("    end: true\n", ""), "it has no end"],
    [MIGRATION.replace("    end: true\n", "    next: assess\n"), "never end"],
    [MIGRATION.replace("{ id: result }", "{ id: glance }"), "could land without a signature"],
    [
      MIGRATION.replace("  - id: done", "  - id: polish\n    writes: true\n  - id: done"),
      "could land without a signature",
    ],
    [
      MIGRATION.replace("subjects: [risk.json]", "subjects: [plan.json]"),
      "which no stage has produced",
    ],
    [MIGRATION.replace("prompts/assess.md", "prompts/none.md"), "does not exist"],
  ];
  for (const [text, message] of faults) {
    repo.write({ ...MIGRATION_FILES, ".skill/workflows/migration.yaml": text });
    const { exitCode, stderr } = repo.human.run("policy", "approve", "--yes");
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining(message)]);
  }
  expect(repo.unlocks()).toBe(0);
});
