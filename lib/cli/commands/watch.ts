import { formatFindings, print } from "../../report/text/print.ts";
import { printable, printableLine } from "../../report/text/printable.ts";
import { startWatcher, type WatchEvent } from "../../watch/watcher.ts";
import type { Command } from "../command.ts";

export const command: Command = {
  summary: "Reject commits made with hooks off, and validate .skill/ files as they are saved",
  description:
    "It runs until stopped, and catches up on what was committed since it last ran. A rejected commit is kept\n" +
    "under refs/skill/rejected/. With --json, each event is one line.",
  examples: ["git-skill watch"],
  async run({ cwd, json }) {
    const stopped = new Promise((resolve) =>
      process.once("SIGINT", resolve).once("SIGTERM", resolve),
    );
    const asJson = (event: WatchEvent) =>
      JSON.stringify({ ok: ["ready", "valid"].includes(event.event), ...event });
    const watcher = await startWatcher(cwd, (event) =>
      print(json ? asJson(event) : formatWatchEvent(event)),
    );
    await stopped;
    await watcher.close();
    return 0;
  },
};

export function formatWatchEvent(event: WatchEvent): string {
  switch (event.event) {
    case "ready":
      return `Watching ${printableLine(event.top)}. Press Ctrl-C to stop.`;
    case "undecided":
      return `Could not decide: ${printable(event.message)}`;
    case "valid":
      return `${printableLine(event.path)} is valid again.`;
    case "invalid":
      return `Invalid:\n${formatFindings(event.findings)}`;
    default: {
      const [branch, findings] = [printableLine(event.branch), formatFindings(event.findings)];
      if (!event.rejected)
        return `${branch} holds illegal commits. They are shared, or were not plainly committed here, so it stays as it is.\n${findings}`;
      const { backTo, keptAt, recover } = event.rejected;
      const recovery = `The commit is kept at ${keptAt}, and the index and your files are untouched.\nOnce it is allowed, get it back with: ${recover}`;
      return `Rejected: ${branch} is back at ${backTo.slice(0, 8)}.\n${findings}\n${recovery}`;
    }
  }
}
