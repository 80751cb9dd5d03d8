import type { Command } from "../command.ts";
import { completionScript, SHELLS } from "../help/completion-scripts.ts";

export const command: Command = {
  summary: "Print the completion script for a shell",
  args: [{ name: "shell", choices: Object.keys(SHELLS) }],
  description:
    "It completes commands, options, changes, gates, stages, tasks and workflows, after git-skill and after git skill.\n" +
    "Put the line for your shell in its start-up file; for zsh, after compinit.",
  examples: [
    'eval "$(git-skill completion bash)"',
    'eval "$(git-skill completion zsh)"',
    "git-skill completion fish | source",
  ],
  async run({ args: [shell] }) {
    const script = completionScript(shell as keyof typeof SHELLS);
    return { data: { shell, script }, text: script };
  },
};
