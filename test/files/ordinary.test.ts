import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { signerLine } from "../support/people.ts";
import { PLAN, REVIEW, repoAt, SPEC, TODO } from "../support/repo.ts";
import { projectRoot } from "../support/world.ts";
import { read } from "./read.ts";

const json = (value) => `${JSON.stringify(value, null, 2)}\n`;
const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
const POLICY = "schema_version: 1\n";

describe.each([
  ["policy", () => `${POLICY}layers: [数据, café]\n`, { layers: ["数据", "café"] }],
  [
    "workflow",
    () => readFileSync(join(projectRoot, ".skill/workflows/quick.yaml"), "utf8"),
    { name: "quick" },
  ],
  [
    "signers",
    () => signerLine("alice").replace("alice", "李zoë"),
    [{ principals: ["李zoë@example.com"] }],
  ],
  ["spec", () => json({ ...SPEC, request: "导出 café" }), { request: "导出 café" }],
  [
    "todo",
    () => `${TODO}- [ ] 导出 café\n`,
    { scope: ["src/**", "test/**"], items: [{ line: 6 }, { text: "导出 café" }] },
  ],
  ["plan", () => json(PLAN), PLAN],
  ["review", () => json(REVIEW), REVIEW],
  ["scope", () => "scope:\n  - 文档/**\n", { scope: ["文档/**"] }],
])("%s", (kind, sample, value) => {
  test("reads the same however it is saved", async () => {
    const plain = await read(kind, sample());
    expect(plain).toMatchObject({ value, error: "" });
    const saved = [
      windows(sample()),
      sample().replaceAll("\n", "\r"),
      sample().replaceAll("\n", "  \n"),
      sample().trimEnd(),
      `${sample()}\n\n`,
    ];
    for (const text of saved) expect(await read(kind, text)).toEqual(plain);
  });

  test("is refused when it is not UTF-8, or holds a conflict", async () => {
    for (const bytes of [Buffer.from(sample(), "utf16le"), Buffer.from(`${sample()}é`, "latin1")])
      expect((await read(kind, bytes)).error).toContain("save it as UTF-8");
    const conflict = `\n<<<<<<< HEAD\n${sample()}=======\n>>>>>>> other\n`;
    expect((await read(kind, windows(conflict))).error).toContain(
      "dir/file:2: it holds a merge conflict marker",
    );
  });
});

test("JSON keeps its digest when reformatted, reordered or escaped", async () => {
  const { digest } = await read("spec", json({ schema_version: 1, request: "café/1" }));
  for (const text of [
    '{"request":"caf\\u00e9\\/1",\t"schema_version":1.0}',
    json({ schema_version: 1, request: "cafe\u0301/1" }),
  ])
    expect((await read("spec", text)).digest).toBe(digest);
  expect((await read("spec", json({ schema_version: 1, request: "cafe/1" }))).digest).not.toBe(
    digest,
  );
});

test("YAML may use comments, anchors, merge keys and empty keys", async () => {
  const { value } = await read(
    "policy",
    `---\n${POLICY}guarded: # all\nchecks:\n- &web { run: a, cwd: web }\n- <<: *web\n  run: b\n`,
  );
  expect(value).toMatchObject({
    guarded: ["**"],
    checks: [
      { run: "a", cwd: "web" },
      { run: "b", cwd: "web" },
    ],
  });
});

test.each([
  [
    "spec",
    '{\n"schema_version": 1,\n"request": "a",\n"requ\\u0065st": "b"}',
    ':4: duplicate key "request"',
  ],
  ["spec", '{"schema_version": 1,\n}', ":2: JSON allows no trailing comma"],
  ["spec", "// note\n{}", ":1: JSON allows no comments"],
  ["spec", "{“schema_version”: 1}", ':1: not valid JSON: invalid symbol, found "“schema_version”"'],
  ["spec", " \n", ": expected JSON, found an empty file"],
  [
    "spec",
    '{"schema_version": 1, "id": 9007199254740993}',
    ":1: the number 9007199254740993 cannot be held exactly",
  ],
  [
    "spec",
    '{"schema_version": 2}',
    ": its schema_version is 2, and this version reads 1: upgrade git-skill",
  ],
  [
    "plan",
    json({ ...PLAN, tasks: [{ id: "a", todo: ["1"] }] }),
    ':7: at tasks[0].todo[0]: expected integer, found "1"',
  ],
  [
    "plan",
    json({ ...PLAN, tasks: [{ id: "--help" }] }),
    ':5: at tasks[0].id: expected an id with no spaces and no leading -, found "--help"',
  ],
  [
    "review",
    '{"schema_version": 1, "findings": []}',
    ':1: at the top level: expected the key "summary", found none',
  ],
  [
    "todo",
    "---\nscopes:\n  - src\n---\n",
    ':2: at the top level: expected only the keys schema_version, title, scope, checks, description, found "scopes"',
  ],
  [
    "todo",
    "---\nscope: [src]\n\n- [ ] a\n",
    ':2: expected scope and checks at the very top, between two "---" lines',
  ],
  ["scope", "scope:\n  - *.md\n", ":2: *.md names no anchor; put quotes around"],
  [
    "scope",
    "checks:\n  - ! grep -r TODO src\n",
    ":2: expected a plain value, found a YAML tag; put quotes around",
  ],
  [
    "scope",
    "checks: [{ run: a, cwd: ../up }]",
    ':1: at checks[0].cwd: expected a relative path with / between folders and no .., found "../up"',
  ],
  ["scope", 'checks: ["a\\0"]', ":1: at checks[0]: expected a shell command"],
  [
    "scope",
    "checks: [{ run: a, paths: [] }]",
    ":1: at checks[0].paths: expected at least one pattern that does not start with !",
  ],
  ["policy", `${POLICY}checks: [a]\n"checks": [b]\n`, ':3: duplicate key "checks"'],
  [
    "policy",
    `${POLICY}require_pin: yes\n`,
    ':2: at require_pin: expected true or false, found "yes"',
  ],
  [
    "policy",
    `${POLICY}guarded: ["!docs"]\n`,
    ":2: at guarded: expected at least one pattern that does not start with !",
  ],
  ["policy", `${POLICY}target: main.\n`, ':2: at target: expected a branch name, found "main."'],
  ["policy", `${POLICY}---\nchecks: [a]\n`, ":2: expected one YAML document"],
  ["policy", `${POLICY}checks:\n\t- a\n`, ":3: not valid YAML: Tabs are not allowed"],
  ["policy", `${POLICY}target:\u00a0main\n`, 'found "target:<no-break space>main"'],
  [
    "workflow",
    "schema_version: 3\nnew: true\n",
    ": its schema_version is 3, and this version reads 2: upgrade git-skill",
  ],
])("an invalid %s says where and why: %j", async (kind, text, message) => {
  expect((await read(kind, text)).error).toContain(
    message.startsWith(":") ? `dir/file${message}` : message,
  );
});

test("an editor on Windows voids no approval, and an edit does", () => {
  const repo = repoAt("implementation");
  repo.artifact("design-spec.json", windows(JSON.stringify(SPEC, null, "\t")));
  repo.artifact(
    "todo.md",
    windows(TODO.replace("- [ ] Write the", "* [X] Write\n  the").replaceAll('"', "'")),
  );
  repo.commit({ "src/export.js": "1\r\n" });
  repo.agent.must("check");
  expect(repo.agent.json("advance").stage).toBe("review");

  repo.artifact("todo.md", windows(TODO.replace("exporter", "importer")));
  expect(repo.stage()).toBe("todo_plan_waiting_confirmation");
});

test("a clone with core.autocrlf finishes a change and verifies", () => {
  const repo = repoAt("implementation").clone("alice", { args: ["-c", "core.autocrlf=true"] });
  expect(repo.read("README.md")).toBe("# Shop\r\n");
  repo.commit({ "src/export.js": "1\r\n" });
  repo.agent.must("check");
  repo.artifact("review.json", windows(json(REVIEW)));
  repo.human.must("approve", "--yes");
  expect(repo.git("status", "--porcelain")).toBe("");
  expect(repo.agent.json("verify").ok).toBe(true);
});
