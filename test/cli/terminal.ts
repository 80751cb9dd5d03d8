import { spawnSync } from "node:child_process";
import { stripVTControlCharacters } from "node:util";
import { onTestFinished, vi } from "vitest";
import { PASSPHRASE } from "../support/people.ts";
import { background } from "../support/world.ts";

export const installed = (program, flag = "--version") => spawnSync(program, [flag]).status === 0;

/** util-linux's `script` supplies the pseudo-terminal. */
export const hasPty = installed("script");

export const eventually = (look) => vi.waitFor(look, { timeout: 60_000, interval: 20 });

/** A person with nothing to type their passphrase for them. */
export const atKeyboard = (repo) => ({
  ...repo.human.env,
  SSH_ASKPASS: undefined,
  TERM: "xterm",
  SHELL: "/bin/sh",
});

/** Runs a shell command in a real terminal. `see` waits for text that came after the last text seen. */
export function inTerminal(repo, command, { rows = 60, columns = 100, env = {} } = {}) {
  const running = background(
    "script",
    ["-qefc", `stty rows ${rows} cols ${columns}; ${command}`, "/dev/null"],
    {
      cwd: repo.top,
      env: { ...atKeyboard(repo), ...env },
    },
  );
  onTestFinished(() => void running.child.kill("SIGKILL"));
  let seen = 0;
  const terminal = {
    exited: running.exited,
    raw: () => running.output,
    text: () => stripVTControlCharacters(running.output).replaceAll("\r", ""),
    press: (keys) => void running.child.stdin.write(keys),
    see: (wanted) =>
      eventually(() => {
        const at = terminal.text().indexOf(wanted, seen);
        if (at < 0) throw new Error(`Never saw "${wanted}" in:\n${terminal.text()}`);
        seen = at + wanted.length;
      }),
    async answer(question, reply) {
      await terminal.see(question);
      terminal.press(`${reply}\n`);
    },
    unlock: (passphrase = PASSPHRASE) => terminal.answer("Enter passphrase", passphrase),
  };
  return terminal;
}
