import type { Command } from "./command.ts";

/** Commands load on demand, so each pays only for its own code. Help lists them in this order. */
export const commands: Record<string, () => Promise<{ command: Command }>> = {
  hook: () => import("./commands/hook.ts"),
};
