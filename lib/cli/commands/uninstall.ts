import { uninstall } from "../../ops/clone/uninstall.ts";
import { spelled } from "../../runnable.ts";
import type { Command } from "../command.ts";

export const command: Command = {
  summary: "Remove the git hooks from this clone",
  description:
    "It puts back the hooks that were there before, and needs no signature. The .skill/ folder, the pin and your\n" +
    "key stay, and verify, CI and servers judge commits as before.",
  examples: ["git-skill uninstall"],
  async run({ cwd }) {
    const data = await uninstall(cwd);
    const lines = [
      data.removed.length > 0
        ? "The git hooks are removed, and any earlier ones are back in place."
        : "This clone has no git-skill hooks.",
      "The policy in .skill/ still applies wherever commits are verified.",
      `To install the hooks again: ${spelled("init")}`,
      `To remove the agents' settings too: ${spelled("agents", "uninstall")}`,
    ];
    return { data, text: lines.join("\n") };
  },
};
