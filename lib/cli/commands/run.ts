import { Undecided } from "../../errors.ts";
import type { Command } from "../command.ts";

export const command: Command = {
  summary: "Not built yet",
  examples: [],
  run: () => Promise.reject(new Undecided("git-skill run is not built yet.")),
};
