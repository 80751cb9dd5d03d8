// What proving costs: runs of the suite, the wait after a yes, and the clean checkout.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { shellWord } from "../lib/workflow/command-line.ts";
import type { Shell } from "./shell.ts";
import { atMost, median, ms, table, timeCases, times } from "./timing.ts";

const ROUNDS = 9;
const SUITE = 'for one in test/*.sh; do sh "$one" || exit 1; done';
const SLOW_SECONDS = 2;

const met = (holds: boolean) => (holds ? "met" : "missed");

function skillIn(shell: Shell, top: string) {
  return (...args: string[]) => shell.run(top, shell.skill(...args));
}

function commit(shell: Shell, top: string, files: Record<string, string>): void {
  for (const [path, text] of Object.entries(files)) shell.write(join(top, path), text);
  shell.git(top, "add", "--", ...Object.keys(files));
  shell.git(top, "commit", "-qm", "Work");
}

function newRepository(shell: Shell, name: string, check: string): string {
  const top = join(shell.home, name);
  rmSync(top, { recursive: true, force: true });
  shell.git(shell.home, "init", "-q", top);
  commit(shell, top, { "src/cart": "sum\n", "test/cart.sh": "grep -q sum src/cart\n" });
  skillIn(shell, top)("init", "--key", shell.key, "--check", check, "--yes");
  return top;
}

/** Every run leaves a log, also one in a sandbox. */
function runsIn(top: string): number {
  const logs = join(top, ".git", "skill", "logs");
  return existsSync(logs) ? readdirSync(logs).filter((name) => name.endsWith(".log")).length : 0;
}

export function benchRuns(shell: Shell): void {
  const features: [string, number, Record<string, string>][] = [
    ["adds a test", 2, { "src/cart": "sum tax\n", "test/tax.sh": "grep -q tax src/cart\n" }],
    ["edits a test", 3, { "src/cart": "total\n", "test/cart.sh": "grep -q total src/cart\n" }],
  ];
  const rows = features.map(([name, most, files]) => {
    const top = newRepository(shell, "runs", SUITE);
    const { agent, signer } = oneTaskFeature(shell, top, files);
    return [
      name,
      `${agent}`,
      `${signer}`,
      `at most ${most} each: ${met(Math.max(agent, signer) <= most)}`,
    ];
  });
  table("Runs of the suite", ["A one-task feature that", "Agent", "Signer", "Target"], rows);
}

/** Follows the kit's prompts: the task's check, then the closing one. */
function oneTaskFeature(shell: Shell, top: string, files: Record<string, string>) {
  const skill = skillIn(shell, top);
  const artifact = (file: string, content: string | object) =>
    shell.write(join(top, ".skill/changes/feature", file), content);
  skill("start", "feature");
  const categories = ["goal", "behaviour", "boundaries"];
  const decisions = Object.fromEntries(categories.map((name) => [name, { selected: name }]));
  artifact("design-spec.json", { schema_version: 1, decisions });
  skill("approve", "--yes");
  artifact("todo.md", '---\nscope: ["src/**", "test/**"]\n---\n\n- [ ] Write it\n');
  skill("approve", "--yes");
  const task = {
    id: "it",
    todo: [1],
    depends_on: [],
    files: Object.keys(files),
    acceptance: ["works"],
  };
  artifact("plan.json", { schema_version: 1, tasks: [{ ...task, verification: [SUITE] }] });
  skill("advance");
  commit(shell, top, files);
  skill("check", "it");
  skill("check");
  artifact("review.json", { schema_version: 1, summary: "Done.", findings: [] });
  skill("advance");
  const agent = runsIn(top);
  skill("approve", "--yes");
  return { agent, signer: runsIn(top) - agent };
}

/** It needs bubblewrap, and util-linux's `script` for the terminal. */
export async function benchInbox(shell: Shell): Promise<void> {
  const sandbox = ["--unshare-all", "--ro-bind", "/", "/", "true"];
  if (!shell.attempt(shell.home, ["bwrap", ...sandbox])) return;
  const top = newRepository(shell, "inbox", `sleep ${SLOW_SECONDS}`);
  const skill = skillIn(shell, top);
  const inbox = spawn(
    "script",
    ["-qefc", shell.skill("inbox").map(shellWord).join(" "), "/dev/null"],
    {
      cwd: top,
      env: { ...shell.env, TERM: "xterm", PAGER: "cat" },
    },
  );
  let screen = "";
  inbox.stdout.on("data", (text) => {
    screen += text;
  });
  async function see(text: string): Promise<void> {
    const signal = AbortSignal.timeout(60_000);
    while (!screen.includes(text)) await once(inbox.stdout, "data", { signal });
    screen = screen.slice(screen.indexOf(text) + text.length);
  }

  const waits: number[] = [];
  try {
    for (let round = 0; round < ROUNDS; round++) {
      skill("start", `fix${round}`, "--workflow", "quick");
      commit(shell, top, { "src/cart": `sum ${round}\n` });
      skill("check");
      const logs = runsIn(top);
      skill("advance");
      await see(`fix${round} on main: result`);
      while (runsIn(top) === logs) await pause(100);
      inbox.stdin.write("\r");
      await see("[y/N]");
      const start = performance.now();
      inbox.stdin.write("y\n");
      await see("Approved result");
      waits.push(performance.now() - start);
    }
  } finally {
    inbox.kill();
  }

  const { node, signer } = timeCases(ROUNDS, {
    node: { run: () => shell.run(top, [process.execPath, "-e", "0"]) },
    signer: {
      run: () =>
        shell.run(top, ["ssh-keygen", "-Y", "sign", "-n", "git", "-f", shell.key], { input: "x" }),
    },
  });
  const wait = median(waits) - signer;
  table(
    `The open inbox, with a suite of ${SLOW_SECONDS} s (\`node -e 0\` ${ms(node)})`,
    ["Work", "Time", "Ratio", "Target"],
    [
      [
        "from the yes to the recorded approval, less the signer",
        ms(wait),
        times(wait / node),
        atMost(wait / node, 5),
      ],
    ],
  );
}

/** `check` on a new commit, against the same command for code that has passed, which touches no checkout. */
export function benchCheckout(shell: Shell, repositories: Record<string, string>): void {
  const rows = Object.entries(repositories).map(([size, top], index) => {
    const skill = skillIn(shell, top);
    skill("start", "checkout", "--workflow", "quick");
    let edits = 0;
    const time = timeCases(ROUNDS, {
      fresh: {
        before: () => commit(shell, top, { "src/edited.js": `${Date.now()} ${edits++}\n` }),
        run: () => skill("check"),
      },
      passed: { run: () => skill("check") },
      status: { run: () => shell.git(top, "--no-optional-locks", "status", "--porcelain") },
    });
    // The second looks for uncommitted edits, which the first does not.
    const added = time.fresh - (time.passed - time.status);
    const target =
      index === 0
        ? `at most 100 ms: ${met(added <= 100)}`
        : `at most one: ${met(added <= time.status)}`;
    return [size, ms(time.fresh), ms(added), ms(time.status), target];
  });
  table(
    "A warm clean checkout",
    ["Files", "`check`", "The checkout's part", "`git status`", "Target"],
    rows,
  );
}
