import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { redact } from "../../lib/evidence/redact.ts";
import { runCheck } from "../../lib/evidence/run-check.ts";
import { scratchFolder, writeFile } from "../support/world.ts";
import { expectEnded } from "./processes.ts";

test("output streams while the check runs, in its true order", async () => {
  const top = scratchFolder();
  const listener = { started() {}, finished() {}, output: () => writeFile(join(top, "seen"), "") };
  const run = "echo 1; until test -f seen; do sleep 0.02; done; echo 2 >&2; echo 3; wait; exit 7";
  expect(await runCheck(top, { run }, 60, listener)).toMatchObject({
    exit_code: 7,
    output_tail: "1\n2\n3\n",
  });
});

test("only the end of a long output is kept", async () => {
  const { output_tail } = await runCheck(
    scratchFolder(),
    { run: "yes 导出 | head -n 500000; echo end" },
    60,
  );
  expect(output_tail).toBe(`${"导出\n".repeat(1000)}end\n`.slice(-2000));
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

test("what a passing check leaves running is ended", async () => {
  const { exit_code, output_tail } = await runCheck(
    scratchFolder(),
    { run: "sleep 600 & echo $!" },
    60,
  );
  expect(exit_code).toBe(0);
  await expectEnded(output_tail);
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
