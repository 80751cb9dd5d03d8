import { launch } from "../../agents/launch.ts";
import { runtimeNamed, runtimes } from "../../agents/registry.ts";
import { projectTop } from "../../agents/standard.ts";
import { UsageError } from "../../errors.ts";
import { printAside } from "../../report/text/print.ts";
import { spelled } from "../../runnable.ts";
import type { Command } from "../command.ts";

const AGENTS = runtimes.map(({ name }) => name);

export const command: Command = {
  summary: "Start an agent with the whole operating standard",
  args: [
    { name: "agent", offers: AGENTS },
    { name: "args", optional: true, multiple: true },
  ],
  description:
    `The agent is one of ${AGENTS.join(", ")}. Everything after its name is passed to it,\n` +
    "as are signals, and its exit code comes back. For Gemini CLI, whose shell switches git hooks off, the\n" +
    "watcher runs too.",
  examples: [
    "git-skill run claude",
    'SKILL_COMPLETION_GATE=1 git-skill run codex exec "Export orders as CSV"',
  ],
  raw: true,
  async run({ cwd, args: [name, ...rest] }) {
    if (name === undefined)
      throw new UsageError(`Missing <agent>.\nUsage: ${spelled("run")} <agent> [args]...`);
    const runtime = runtimeNamed(name);
    const watcher = runtime.skipsGitHooks && projectTop(cwd) ? await watchAside(cwd) : undefined;
    try {
      return await launch(runtime, cwd, rest[0] === "--" ? rest.slice(1) : rest);
    } finally {
      await watcher?.close();
    }
  },
};

/** The agent owns the screen, so only verdicts on commits are printed. */
async function watchAside(cwd: string) {
  const [{ startWatcher }, { formatWatchEvent }] = await Promise.all([
    import("../../watch/watcher.ts"),
    import("./watch.ts"),
  ]);
  return startWatcher(cwd, (event) => {
    if (["rejected", "reported", "undecided"].includes(event.event))
      printAside(`git-skill: ${formatWatchEvent(event)}`);
  });
}
