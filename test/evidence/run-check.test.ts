import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { excerptOf } from "../../lib/evidence/excerpt.ts";
import { redact } from "../../lib/evidence/redact.ts";
import { runCheck as runWith } from "../../lib/evidence/run-check.ts";
import { scratchFolder, writeFile } from "../support/world.ts";
import { expectEnded } from "./processes.ts";

async function runCheck(top, check, seconds, listener = undefined) {
  const { run, output } = await runWith(top, check, { seconds, listener, logs: scratchFolder() });
  return { ...run, output };
}

test("output streams while the check runs, in its true order", async () => {
  const top = scratchFolder();
  const listener = { started() {}, finished() {}, output: () => writeFile(join(top, "seen"), "") };
  const run = "echo 1; until test -f seen; do sleep 0.02; done; echo 2 >&2; echo 3; wait; exit 7";
  expect(await runCheck(top, { run }, 60, listener)).toMatchObject({
    exit_code: 7,
    output: "1\n2\n3\n",
  });
});

test("of a very long output the start and the end are kept", async () => {
  const run = "echo start; yes 导出导出导出导出导出导出导出导出x | head -n 800000; echo end";
  const { output } = await runCheck(scratchFolder(), { run }, 60);
  expect([output.slice(0, 6), output.slice(-6)]).toEqual(["start\n", "x\nend\n"]);
  expect(output.includes("x\n[the middle is left out]\n导")).toBe(true);
});

test.each([
  "not ok 7 - quotes commas",
  " FAIL  test/csv.test.ts > quotes commas",
  "  ● csv › quotes commas",
  "  1) quotes commas",
  "FAILED tests/test_csv.py::test_commas - assert 1 == 2",
  "test csv::commas ... FAILED",
  "--- FAIL: TestCommas (0.00s)",
  "[ERROR] CsvTest.commas:12 expected: <1>",
  "src/a.ts(1,1): error TS2322: Type",
])("an excerpt finds %s among passing tests that speak of errors", (failure) => {
  const noise = Array.from({ length: 3000 }, (_, at) => `ok ${at} - reports a FAILED error`);
  const excerpt = excerptOf(
    [...noise, failure, "  expected 2", ...noise, "1 of 6001"].join("\n"),
    2000,
  );
  expect(excerpt).toEqual(expect.arrayContaining([failure, "  expected 2", "1 of 6001"]));
  expect(excerpt.join("\n").length).toBeLessThan(2000);
});

test("a check runs in its folder, which must lie in the work tree", async () => {
  const top = scratchFolder();
  writeFile(join(top, "web/file"), "");
  symlinkSync(scratchFolder(), join(top, "link"));
  const codes = ["web", "missing", "web/file", "link"].map(
    async (cwd) => (await runCheck(top, { run: "ls", cwd }, 60)).exit_code,
  );
  expect(await Promise.all(codes)).toEqual([0, 127, 127, 127]);
});

test("a check that is killed fails, and a command is never an option of the shell", async () => {
  expect((await runCheck(scratchFolder(), { run: "kill -9 $$" }, 60)).exit_code).toBe(137);
  expect((await runCheck(scratchFolder(), { run: "-n" }, 60)).exit_code).toBe(127);
});

test("a time-out ends the whole process tree, even a part in its own session", async () => {
  const top = scratchFolder();
  const server =
    'const { pid } = child_process.spawn("sleep", ["600"], { detached: true }); fs.writeFileSync("pid", String(pid))';
  const run = `trap '' TERM; exec '${process.execPath}' -e '${server}'`;
  // A busy machine may need longer to get that far.
  for (let timeout = 0.3; !existsSync(join(top, "pid")); timeout *= 2)
    expect(await runCheck(top, { run, timeout }, 600)).toMatchObject({
      exit_code: 124,
      timed_out: true,
    });
  await expectEnded(readFileSync(join(top, "pid"), "utf8"));
});

test("a time-out also ends what the check starts in that very moment", async () => {
  const top = scratchFolder();
  const spawner =
    'setInterval(() => fs.appendFileSync("pids", child_process.spawn("sleep", ["600"], { detached: true }).pid + " "), 1)';
  const run = `exec '${process.execPath}' -e '${spawner}'`;
  for (let timeout = 0.2; !existsSync(join(top, "pids")); timeout *= 2)
    await runCheck(top, { run, timeout }, 600);
  const pids = readFileSync(join(top, "pids"), "utf8").trim().split(" ");
  for (const pid of pids.slice(-20)) await expectEnded(pid);
});

test("what a passing check leaves running is ended", async () => {
  const { exit_code, output } = await runCheck(scratchFolder(), { run: "sleep 600 & echo $!" }, 60);
  expect(exit_code).toBe(0);
  await expectEnded(output);
});

const SECRET = "sk-4f9Qz+8Lm2XwT7vB1nR";
const base64 = (text) => Buffer.from(text).toString("base64");

test.each([
  ["under any name", { WHATEVER: SECRET }, SECRET],
  ["under a name like a locale's", { LANGCHAIN_API_KEY: SECRET }, SECRET],
  ["when short", { MYSQL_PWD: "hunt" }, "hunt"],
  ["in colour", { A: SECRET }, `sk-4f9\x1b[31m${SECRET.slice(6)}`],
  ["in a URL", { A: SECRET }, encodeURIComponent(SECRET)],
  ["in JSON", { A: 'say "friend"' }, JSON.stringify('say "friend"')],
  ["in hex", { A: SECRET }, Buffer.from(SECRET).toString("hex")],
  ...["", "a:", "abc:"].map((user) => [
    `in base64 after "${user}"`,
    { A: SECRET },
    base64(user + SECRET),
  ]),
  [
    "as one line of a key",
    { A: "-----BEGIN-----\r\nMIIEvQIBADANB\r\n-----END-----" },
    "MIIEvQIBADANB",
  ],
  ["as a URL's password", { DATABASE_URL: "postgres://app:s3cr3t@db/app" }, "s3cr3t"],
  ["as part of a header", { HEADER: `Bearer ${SECRET}` }, SECRET],
])("a secret is hidden %s", (_, env, printed) => {
  expect(redact(`got ${printed}!`, env)).toMatch(/^got [\w"]{0,8}\[redacted \$\w+\][\w"=]{0,4}!$/);
});

test("ordinary output stays readable", () => {
  const output = "at /home/ada/shop/a.js: expected true, 12 passed";
  expect(redact(output, { HOME: "/home/ada", USE_AUTH: "true", JOBS: "12" })).toBe(output);
});

test("a check that cannot be started leaves nothing listening for Ctrl-C", async () => {
  const before = process.listenerCount("SIGINT");
  await expect(runCheck(scratchFolder(), { run: "echo \0" }, 60)).rejects.toThrow();
  expect(process.listenerCount("SIGINT")).toBe(before);
});
