import { UsageError } from "../../errors.ts";
import type { Command } from "../command.ts";

/** A hook reads its own arguments and input, prints its own answer and returns the exit code. */
type Hook = (args: string[]) => Promise<number>;

const hooks: Record<string, () => Promise<{ hook: Hook }>> = {
  "pre-commit": async () => ({ hook: (await import("../git-hooks.ts")).preCommit }),
  "reference-transaction": async () => ({
    hook: (await import("../git-hooks.ts")).referenceTransaction,
  }),
  "pre-push": async () => ({ hook: (await import("../git-hooks.ts")).prePush }),
  "pre-receive": () => import("../pre-receive.ts"),
  stop: () => import("../../agents/hooks/stop.ts"),
  "pre-tool": () => import("../../agents/hooks/pre-tool.ts"),
  context: () => import("../../agents/hooks/context.ts"),
};

export const command: Command = {
  summary: "Answer a git hook or an agent's hook",
  args: [
    { name: "event", offers: Object.keys(hooks) },
    { name: "args", optional: true, multiple: true },
  ],
  description: "Installed hooks call this; you should not need to.",
  examples: ["git-skill hook stop --agent claude < payload.json"],
  raw: true,
  async run({ args: [event = "", ...rest] }) {
    const load = Object.hasOwn(hooks, event) ? hooks[event] : undefined;
    if (!load)
      throw new UsageError(
        `Unknown hook "${event}". Known hooks: ${Object.keys(hooks).join(", ")}.`,
      );
    return (await load()).hook(rest);
  },
};
