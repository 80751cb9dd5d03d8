import { UsageError } from "../errors.ts";
import type { Runtime } from "./runtime.ts";
import { claude } from "./runtimes/claude.ts";
import { codex } from "./runtimes/codex.ts";
import { copilot } from "./runtimes/copilot.ts";
import { cursor } from "./runtimes/cursor.ts";
import { gemini } from "./runtimes/gemini.ts";
import { opencode } from "./runtimes/opencode.ts";

export const runtimes: Runtime[] = [claude, codex, gemini, opencode, cursor, copilot];

export function runtimeNamed(name: string | undefined): Runtime {
  const runtime = runtimes.find((one) => one.name === name || one.program === name);
  if (runtime) return runtime;
  throw new UsageError(
    `Unknown agent "${name}". Known agents: ${runtimes.map((one) => one.name).join(", ")}.`,
  );
}
