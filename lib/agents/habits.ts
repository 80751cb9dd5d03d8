// Slash commands and allow-rules. None signs, and none runs a project's code.
import { MARK } from "./conventions.ts";
import type { Content } from "./runtime.ts";

const FOLLOW = "Follow .skill/SKILL.md, and go on until `git-skill next` says that a person acts.";

/** `request` is the runtime's way to write what the user typed after the command. */
const slashCommands = (request: string) => [
  {
    name: "skill-feature",
    description: "Start a feature with git-skill",
    prompt: `Open a git-skill change for the request below, under the workflow that fits: standard unless there is a reason. If there is no request, ask for one. ${FOLLOW}\n\n${request}`,
  },
  {
    name: "skill-fix",
    description: "Start a small fix with git-skill",
    prompt: `Open a git-skill change for the fault below, under the quick workflow. If there is none, ask for one. ${FOLLOW}\n\n${request}`,
  },
  {
    name: "skill-status",
    description: "Say where the git-skill changes stand",
    prompt:
      "Run `git-skill status`. Say where each change stands, what waits for me, and the command that I should run. Change nothing.",
  },
];

export function markdownCommands(folder: string): Content[] {
  return slashCommands("$ARGUMENTS").map(({ name, description, prompt }) => ({
    path: `${folder}/${name}.md`,
    text: `---\n# ${MARK}\ndescription: ${description}\n---\n\n${prompt}\n`,
  }));
}

export function tomlCommands(folder: string): Content[] {
  return slashCommands("{{args}}").map(({ name, description, prompt }) => ({
    path: `${folder}/${name}.toml`,
    text: `# ${MARK}\ndescription = "${description}"\nprompt = """\n${prompt}\n"""\n`,
  }));
}

/** Not `check` or `verify`, which can run commands that nobody signed, nor `review`, which can write any file. */
export const RUNS_NO_CODE = [
  "next",
  "status",
  "log",
  "wait",
  "start",
  "advance",
  "answer",
  "reply",
  "request",
  "reopen",
  "rollback",
  "abandon",
];
