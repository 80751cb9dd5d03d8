// Denies a tool call that git's hooks would refuse later, or that would get round them. It allows when it cannot decide.
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { formatRefusal } from "../../report/text/print.ts";
import type { Finding } from "../../workflow/finding.ts";
import { projectTop } from "../standard.ts";
import { answer, type HookCall, type Payload, textAt } from "./answer.ts";
import { patchedPaths } from "./patch.ts";

const EDITING_TOOL = /write|edit|replace|create|delete|patch/i;
const SHELL_TOOL = /bash|shell|exec_command/i;

export const hook = (args: string[]) => answer(args, decide);

async function decide({ runtime, payload, cwd }: HookCall): Promise<object | undefined> {
  const tool = textAt(payload, "tool_name", "toolName") ?? "";
  const given = payload.tool_input ?? payload.toolArgs ?? payload;
  const input: Payload = typeof given === "string" ? inputIn(given) : (given as Payload);

  const findings: Finding[] = [];
  let files: string[] = [];
  if (SHELL_TOOL.test(tool) || payload.hook_event_name === "beforeShellExecution") {
    const folder = resolve(cwd, textAt(input, "workdir", "dir_path", "cwd") ?? "");
    const effects = await (await import("./shell-rules.ts")).judgeScript(
      textAt(input, "command", "cmd") ?? "",
      folder,
    );
    findings.push(...effects.findings);
    files = effects.files;
  } else if (EDITING_TOOL.test(tool) && input.command !== "view") {
    const path = textAt(input, "file_path", "filePath", "notebook_path", "path");
    const paths = path
      ? [path]
      : patchedPaths(textAt(input, "command", "patchText", "patch", "input") ?? "");
    files = paths.map((one) => resolve(cwd, one));
  }

  // A file is judged by the work tree that it lies in, which may not be the agent's own.
  const byProject = new Map<string, string[]>();
  for (const file of files.map(realFile)) {
    const top = projectTop(dirname(file));
    if (top) byProject.set(top, [...(byProject.get(top) ?? []), relative(top, file)]);
  }
  for (const [top, paths] of byProject) {
    const { guardEdits } = await import("../../ops/guard/edits.ts");
    findings.push(...(await guardEdits(top, paths).catch(() => [])));
  }
  return findings.length > 0
    ? runtime.answers.deny(formatRefusal({ refused: "git-skill stopped this tool call", findings }))
    : undefined;
}

/** Where a write would land, for a file that may not exist yet. */
function realFile(file: string): string {
  return existsSync(file)
    ? realpathSync.native(file)
    : join(realFile(dirname(file)), basename(file));
}

/** Some runtimes pass a tool's input as JSON in a string, or as a bare patch. */
const inputIn = (text: string): Payload =>
  text.startsWith("{") ? JSON.parse(text) : { patch: text };
