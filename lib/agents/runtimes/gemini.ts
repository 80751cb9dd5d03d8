import { dirname, join } from "node:path";
import {
  groupedHooks,
  HOOK_SECONDS,
  homeFolder,
  isModelName,
  isText,
  toolNames,
  usualAnswers,
} from "../conventions.ts";
import { tomlCommands } from "../habits.ts";
import type { Cause, Runtime } from "../runtime.ts";

const TOOL_NAMES = {
  read: ["read_file"],
  search: ["grep_search", "glob", "list_directory"],
  edit: ["replace", "write_file"],
  shell: ["run_shell_command"],
  web: ["web_fetch", "google_web_search"],
};
const MODELS = { fast: "flash-lite", balanced: "flash", strong: "pro" };
const OTHER_KEYS =
  /^(kind|display_name|mcp_servers|mcpServers|temperature|max_turns|timeout_mins|agent_card_\w+|auth)$/;

const home = () => join(homeFolder("GEMINI_CLI_HOME"), ".gemini");

export const gemini: Runtime = {
  name: "gemini",
  title: "Gemini CLI",
  program: "gemini",
  skipsGitHooks: true,
  afterInstall:
    "Gemini CLI's shell switches git hooks off. Start it with git-skill run gemini, which runs the watcher.",
  home,
  skillsFolder: ".agents/skills",
  // No allow-rules: it ignores a project's policies, and once tools.allowed names a shell command, a headless run is
  // denied all the others.
  habits: () => tomlCommands(".gemini/commands"),
  answers: { ...usualAnswers, deny: (reason) => ({ decision: "deny", reason }) },

  rule: ({ scope, rule }) => ({
    path: scope === "user" ? join(home(), "GEMINI.md") : "GEMINI.md",
    block: rule.text,
  }),

  hooks: (place) => ({
    path: join(place.scope === "user" ? home() : ".gemini", "settings.json"),
    items: groupedHooks(
      place,
      {
        context: { SessionStart: "" },
        "pre-tool": { BeforeTool: "write_file|replace|run_shell_command" },
        stop: { AfterAgent: "" },
      },
      HOOK_SECONDS * 1000,
    ),
  }),

  roles: {
    folder: ".gemini/agents",
    extension: ".md",
    required: ["name", "description"],
    ignoresUnknown: false,
    accepts(key, value) {
      if (key === "name") return isText(value) && /^[a-z0-9_-]+$/.test(value);
      if (key === "tools")
        return (
          Array.isArray(value) && value.every((tool) => /^([a-z]+_\S+|glob|replace|\*)$/.test(tool))
        );
      if (key === "model")
        return isModelName(value) || /^(auto|pro|flash|flash-lite)$/.test(String(value));
      return key === "description" ? isText(value) : OTHER_KEYS.test(key);
    },
    fields: ({ name, description, tools, tier }) => ({
      name,
      description,
      tools: toolNames(tools, TOOL_NAMES),
      model: tier && MODELS[tier],
    }),
  },

  // It can only replace its system prompt. An included folder's GEMINI.md adds to it, for subagents too.
  launch: async ({ args, standard, temporaryFile }) => ({
    args: [`--include-directories=${dirname(temporaryFile("GEMINI.md", standard))}`, ...args],
  }),

  // It has no report of what it loaded, but its first request shows most of that.
  async probe(cwd, top) {
    const { captureRequest } = await import("../probing.ts");
    const { request, stderr, hooksRun } = await captureRequest(cwd, (url) => ({
      command: ["gemini", "--model", "flash", "--prompt", "git-skill doctor"],
      env: {
        GEMINI_CLI_AUTH_OVERRIDE: "gemini-api-key",
        GEMINI_API_KEY: "none",
        // Whichever way it signs in, no request leaves this machine.
        GOOGLE_GEMINI_BASE_URL: url,
        GOOGLE_VERTEX_BASE_URL: url,
        CODE_ASSIST_ENDPOINT: url,
        NO_BROWSER: "1",
      },
    }));
    if (request === undefined && !/trusted/i.test(stderr))
      throw new Error(stderr.trim() || "it sent no request");

    const sent = request ?? "";
    const faults = stderr
      .split("\n")
      .filter((line) => /agent/i.test(line) && /error|fail/i.test(line));
    let all: Cause | undefined;
    if (request === undefined)
      all = { detail: "This folder is not trusted.", repair: "Start gemini here and trust it" };
    else if (top && top !== cwd)
      all = {
        detail: "Started in a subdirectory, it skips the project's settings.",
        repair: "Start it at the top",
      };
    const unacknowledged = {
      detail: ["It holds a project's roles back until you acknowledge them.", ...faults].join(" "),
      repair: "Start gemini here and acknowledge the new agents",
    };
    return {
      rule: (_, text) => sent.includes(text.trim()),
      role: (name) => sent.includes(`<name>${name}</name>`),
      skill: (name) => sent.includes(`<name>${name}</name>`),
      // Only the context hook has had its turn by then.
      hook: (hook, scope) =>
        hook === "context" || !hooksRun.includes(scope) ? hooksRun.includes(scope) : undefined,
      causes: { rule: all, skill: all, hooks: all, role: all ?? unacknowledged },
    };
  },
};
