import { existsSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { complete } from "../../lib/cli/help/complete.ts";
import { repoAt } from "../support/repo.ts";
import { exec, scratchFolder } from "../support/world.ts";
import { hasPty, installed, inTerminal } from "./terminal.ts";

const GIT_FOR_BASH = "/usr/share/bash-completion/completions/git";
let repo;

beforeAll(() => {
  repo = repoAt("implementation");
});

test.each([
  ["appr", ["approve"]],
  ["help wai", ["wait"]],
  ["verify --r", ["--rerun", "--root"]],
  ["approve b", ["behaviour", "boundaries"]],
  ["approve behaviour b", ["boundaries"]],
  ["approve strategy=", ["strategy=single-agent", "strategy=multi-agent"]],
  ["reject -m why to", ["todo_plan"]],
  ["next --change ", ["csv"]],
  ["next --change=", ["--change=csv"]],
  ["start x -w q", ["quick"]],
  ["reopen rev", ["review"]],
  ["check ", ["exporter"]],
  ["check exporter ", []],
  ["manual ", ["on", "off"]],
  ["policy ro", ["rotate"]],
  ["policy set req", ["require_touch", "require_pin"]],
  ["policy gate result --re", ["--required"]],
  ["policy approve --re", []],
  ["agents ", ["install", "uninstall", "normalize"]],
  ["agents --user uninstall codex co", ["copilot"]],
  ["server u", ["uninstall"]],
  ["run cl", ["claude"]],
  ["ci git", ["github", "gitlab", "gitea"]],
  ["review --format m", ["markdown"]],
  ["hook s", ["stop"]],
  ["approve --key ", []],
  ["nonsense ", []],
])("%j completes to %j", async (line, words) => {
  expect(await complete(repo.top, line.split(" "))).toEqual(words);
});

test("outside a repository there are no names, and no error", async () => {
  expect(await complete(scratchFolder(), ["approve", ""])).toEqual([]);
});

async function pressTab(shell, setUp, programs) {
  const terminal = inTerminal(repo, shell);
  terminal.press(`${setUp}; echo $((40 + 2))ready\n`);
  await terminal.see("42ready");
  for (const program of programs) {
    terminal.press(`${program} appr\tstrategy=m\t--cha\tc\t--key READ\t`);
    // Back at the start of the line, printf shows the words as the shell has them.
    terminal.press("\x01printf '[%s]' \n");
    await terminal.see("skill][approve][strategy=multi-agent][--change][csv][--key][README.md]");
  }
  terminal.press("exit\n");
  expect(await terminal.exited).toBe(0);
}

test.skipIf(!hasPty || !installed("bash"))("Tab works in bash", () => {
  const forGit = existsSync(GIT_FOR_BASH);
  const setUp = `${forGit ? `. ${GIT_FOR_BASH};` : ""} eval "$(git-skill completion bash)"`;
  return pressTab("bash --norc", setUp, ["git-skill", ...(forGit ? ["git skill"] : [])]);
});

test.skipIf(!hasPty || !installed("zsh"))("Tab works in zsh", () =>
  pressTab(
    "zsh -f",
    'bindkey -e; autoload compinit; compinit -uD; eval "$(git-skill completion zsh)"',
    ["git-skill", "git skill"],
  ),
);

test.skipIf(!installed("fish"))("Tab works in fish", () => {
  const lines = ["git-skill appr", "git skill approve strategy=m", "git-skill approve --key READ"];
  const script = [
    "git-skill completion fish | source",
    ...lines.map((line) => `complete -C '${line}'`),
  ].join("; ");
  const { output } = exec("fish", ["-c", script], { cwd: repo.top, env: repo.human.env });
  expect(output.split("\n").map((line) => line.split("\t")[0])).toEqual([
    "approve",
    "strategy=multi-agent",
    "README.md",
    "",
  ]);
});
