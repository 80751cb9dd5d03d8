import { existsSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { launcherPath } from "../../package.ts";
import { shellWord } from "../../workflow/finding.ts";

let program: string | undefined;

/** Rewrites `git-skill ...` so that it works as pasted, however this copy was installed. */
export function runnable(command: string): string {
  if (!/^git-skill( |$)/.test(command)) return command;
  program ??= findProgram();
  return program + command.slice("git-skill".length);
}

export function runAs(name: string): void {
  program = name;
}

/** The same for commands inside a sentence. The word before tells a command from the product's name. */
export function withRunnable(sentence: string): string {
  return sentence.replace(
    /(?<=: |`|\b(?:[Rr]un|[Ss]ee|with|then) )git-skill(?= [a-z<])/g,
    runnable,
  );
}

/** For a script that runs in any folder. Outside the project, npx would look in the registry instead. */
export function programForScripts(): string {
  return runnable("git-skill") === "git-skill" ? "git-skill" : inFull();
}

const inFull = () => `node ${shellWord(launcherPath)}`;

function findProgram(): string {
  // npm and npx put node_modules/.bin on PATH for this process only; the user's shell lacks it.
  const folders = (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => !folder.includes("node_modules"));
  if (folders.some((folder) => existsSync(join(folder, "git-skill")))) return "git-skill";

  for (let folder = process.cwd(); folder !== dirname(folder); folder = dirname(folder)) {
    const local = join(folder, "node_modules", "git-skill", "bin", "git-skill.js");
    if (existsSync(local) && realpathSync(local) === launcherPath) return "npx git-skill";
  }
  return inFull();
}
