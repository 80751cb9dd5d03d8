import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { eventually } from "../cli/terminal.ts";
import { plainRepo, repoAt } from "../support/repo.ts";
import { pathWithoutAgents, standIn } from "./support.ts";

const userOf = (repo) => repo.human.with(pathWithoutAgents(repo));

test("run passes on the standard, the arguments and the exit code", () => {
  const repo = plainRepo();
  standIn(repo, "claude", 'printf "%s\\n" "$@"; cat "$2" >&2; exit 7');
  const { exitCode, stdout, stderr } = userOf(repo).run(
    "run",
    "claude",
    "--help",
    "--json",
    "a $b",
  );
  const [option, file, ...rest] = stdout.trim().split("\n");
  expect([exitCode, option, rest]).toEqual([
    7,
    "--append-system-prompt-file",
    ["--help", "--json", "a $b"],
  ]);
  expect(stderr).toContain("# Operating standard");
  expect(existsSync(file)).toBe(false);
});

test.each([
  ["SIGTERM", 143],
  ["SIGINT", 130],
])("run passes on %s", async (signal, code) => {
  const repo = plainRepo();
  standIn(repo, "claude", "echo started; exec sleep 20");
  const running = userOf(repo).background("run", "claude");
  await eventually(() => expect(running.output).toContain("started"));
  running.child.kill(signal);
  expect(await running.exited).toBe(code);
});

test("run names an agent that is unknown or not installed", () => {
  const user = userOf(plainRepo());
  expect(user.run("run", "hal")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("Known agents: claude"),
  });
  expect(user.run("run", "codex")).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining("no codex on PATH"),
  });
});

test("doctor calls what it cannot observe unknown, and finds settings that have drifted", () => {
  const repo = repoAt("initialised");
  standIn(repo, "claude", "echo Crashed >&2; exit 1");
  repo.human.must("agents", "install", "claude", "codex", "cursor", "--yes");
  const diagnose = () =>
    userOf(repo)
      .json("doctor")
      .diagnoses.filter(({ area }) => ["claude", "codex", "cursor"].includes(area));
  const found = diagnose();
  expect(found.map(({ status }) => status)).toEqual(Array(12).fill("unknown"));
  expect(found.map(({ detail }) => detail).join("\n")).toMatch(
    /Crashed[\s\S]*no codex on PATH[\s\S]*untested/,
  );

  repo.write({ ".codex/agents/reviewer.toml": null });
  expect(diagnose().filter(({ status }) => status === "problem")).toMatchObject([
    {
      detail: "Missing or out of date: .codex/agents/reviewer.toml.",
      repair: "git-skill agents install codex",
    },
  ]);
});
