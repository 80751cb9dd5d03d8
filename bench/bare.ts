// The floor of each everyday command: Node, starting the processes that the rules need, with no reading, parsing or judging.
import { dirname, join } from "node:path";
import { shellWord } from "../lib/workflow/command-line.ts";
import type { Argv, Shell } from "./shell.ts";

export interface Process {
  argv: Argv;
  input?: string;
  env?: NodeJS.ProcessEnv;
  mayFail?: boolean;
}

type Steps = Process[][];

const git = (words: string, input?: string): Process => ({
  argv: ["git", ...words.split(" ")],
  input,
});

const READ = git("cat-file --batch", "HEAD\n");
const OPEN = [git("config -z --list"), READ];
/** Whether the last commit may be absorbed. */
const HOLDERS = [git("rev-list -1 HEAD --not --all"), git("rev-list --since=1.week.ago --all")];
const PUBLISH: Steps = [
  [git("diff-index --cached HEAD -- .skill")],
  [git("-c core.hooksPath=/dev/null update-ref HEAD HEAD")],
  [git("update-index --force-write-index")],
];

/** `history` is what the screen reads. The holders are asked before the signature and after it. */
function approving({ key }: Shell, history: Steps): Steps {
  const probe: Process = {
    argv: ["ssh-keygen", "-Y", "sign", "-n", "probe", "-f", key],
    input: "probe",
    env: { SSH_ASKPASS: "false" },
    mayFail: true,
  };
  const sign = git("-c gpg.format=ssh commit-tree HEAD^{tree} -m Bare");
  sign.argv.push(`-S${key}`);
  const [first = [], ...rest] = history;
  return [OPEN, [probe, ...first], ...rest, HOLDERS, [sign], HOLDERS, ...PUBLISH];
}

function commandFor(shell: Shell, name: string, steps: Steps, modules = ["node:crypto"]): Argv {
  const list = shell.write(`bare/${name}.json`, { modules, steps });
  return [process.execPath, join(import.meta.dirname, "bare.cjs"), list];
}

/** Without the checkout's and the sandbox's processes, which the targets leave out too. */
export function bareCommands(shell: Shell) {
  const takeTodo = git("hash-object -w .skill/policy.yaml");
  const todoHistory = [[git("rev-list -1 HEAD -- .skill")]];
  const resultHistory = [[git("diff-tree -r HEAD")]];
  const archive = [git("checkout-index -f -u .skill/policy.yaml")];
  return {
    advance: commandFor(shell, "advance", [OPEN, [...HOLDERS, takeTodo], ...PUBLISH]),
    check: commandFor(shell, "check", [OPEN, [{ argv: ["sh", "-c", "true"] }], ...PUBLISH]),
    todo: commandFor(shell, "todo", approving(shell, todoHistory)),
    result: commandFor(shell, "result", [...approving(shell, resultHistory), archive]),
  };
}

/** A folder of hooks that start what ours do. */
export function bareHooks(shell: Shell): string {
  const node = commandFor(shell, "hook", [[READ]], [])
    .map(shellWord)
    .join(" ");
  shell.write(
    "bare/hooks/reference-transaction",
    '#!/bin/sh\n[ "$1" != prepared ] || git rev-parse HEAD >/dev/null\n',
  );
  const script = `#!/bin/sh\n{ git config -z --list; git write-tree; } | ${node}\n`;
  return dirname(shell.write("bare/hooks/pre-commit", script));
}
