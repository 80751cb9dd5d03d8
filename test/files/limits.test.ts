import { expect, test } from "vitest";
import { readJson } from "../../lib/store/parse/documents.ts";
import { LIMITS } from "../../lib/store/parse/limits.ts";
import { compileSchema } from "../../lib/store/parse/schemas.ts";
import { PLAN, repoAt } from "../support/repo.ts";
import { read } from "./read.ts";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const plan = (tasks) => JSON.stringify({ ...PLAN, tasks });

test.each([
  ["plan", " ".repeat((4 << 20) + 1), "4096 KiB"],
  ["todo", "a".repeat((512 << 10) + 1), "512 KiB"],
  ["policy", "#".repeat((128 << 10) + 1), "128 KiB"],
  ["todo", `---\n${"#".repeat(129 << 10)}\n---\n`, "128 KiB"],
  ["spec", "[".repeat(65) + "]".repeat(65), "64 levels"],
  ["spec", "[".repeat(100_000), "64 levels"],
  ["policy", "[".repeat(10_000), "64 levels"],
  ["policy", "a: &a [*a, *a]", "64 levels"],
  ["todo", `${"> ".repeat(70)}a`, "64 levels"],
  ["todo", times(70, (level) => `${"  ".repeat(level)}- a\n`).join(""), "64 levels"],
  [
    "policy",
    `a0: &a0 [x]\n${times(30, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join("")}`,
    "100 YAML aliases",
  ],
  ["todo", "- [ ] a\n".repeat(5001), "5000 items"],
  ["plan", plan(times(5001, (n) => ({ id: `t${n}` }))), "5000 items"],
  [
    "plan",
    plan([{ id: "a", files: times(2001, (n) => `${n}/*`) }]),
    "10000 paths, or 2000 with wildcards",
  ],
])("a %s past a limit is refused (%#)", async (kind, content, limit) => {
  expect((await read(kind, content)).error).toContain(`the limit of ${limit}`);
});

test("real use is well within the limits", async () => {
  const tasks = times(5000, (n) => ({ ...PLAN.tasks[0], id: `t${n}`, files: [`src/${n}.js`] }));
  expect((await read("plan", plan(tasks))).value.tasks).toHaveLength(5000);
  expect((await read("scope", `scope: [&a src${", *a".repeat(100)}]`)).value.scope).toHaveLength(
    101,
  );
});

test("a user's schema cannot hang the reader", async ({ onTestFinished }) => {
  const { parseSeconds } = LIMITS;
  onTestFinished(() => Object.assign(LIMITS, { parseSeconds }));
  LIMITS.parseSeconds = 0.1;
  const body = Buffer.from(`"${"a".repeat(80)}!"`);
  const { problems } = await readJson(
    { size: body.length, body },
    await compileSchema({ pattern: "^(a+)+$" }),
  );
  expect(problems[0].text).toContain("the limit of 0.1 seconds");
});

test.each([
  ["plan.json", `{"schema_version":1,"tasks":[${"{},".repeat(1_300_000)}{}]}`, "131072 values"],
  [
    "todo.md",
    `${"|a".repeat(5000)}\n${"|-".repeat(5000)}\n${"x\n".repeat(200_000)}`,
    "50000 cells",
  ],
  ["design-spec.json", Buffer.alloc(40 << 20, " "), "4096 KiB"],
])("an explosive %s is refused within 128 MB", (file, content, limit) => {
  const repo = repoAt("implementation");
  repo.artifact(file, content);
  const { exitCode, output } = repo.agent
    .with({ NODE_OPTIONS: "--max-old-space-size=128" })
    .run("advance");
  expect([exitCode, output]).toEqual([1, expect.stringContaining(limit)]);
});
