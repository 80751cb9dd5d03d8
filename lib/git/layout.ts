import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { Undecided } from "../errors.ts";
import { nativePath, realPath } from "../system/paths.ts";
import { runGit } from "./run.ts";

const CONFIG_KEYS =
  "^(skill\\.|branch\\..*\\.(remote|merge|skillfor)$|commit\\.gpgsign$|gpg\\.|filter\\.|(user|author|committer)\\.|remote\\..*\\.(promisor|partialclonefilter)$|extensions\\.(objectformat|compatobjectformat|partialclone)$|core\\.(bare|worktree|hookspath|sparsecheckout|sharedrepository|fsync|fsyncobjectfiles)$)";

/** Where a repository lies, and the few settings that we read, with keys as git prints them. */
export interface Layout {
  top: string;
  gitDir: string;
  commonDir: string;
  format: "sha1" | "sha256";
  config: Map<string, string>;
}

/** `listed` is what `git config -z --list` has just printed there. */
export async function readLayout(cwd: string, listed?: string): Promise<Layout> {
  const usual = usualGitDir(cwd);
  const [config, asked] = await Promise.all([
    listed ? parseSettings(listed) : readOurSettings(cwd),
    usual ? undefined : askGit(cwd),
  ]);
  if (!usual || config.get("core.bare") !== String(usual === ".") || config.has("core.worktree"))
    return { ...(asked ?? (await askGit(cwd))), config };

  const top = realpathSync.native(cwd);
  const gitDir = realpathSync.native(join(top, usual));
  return {
    top,
    gitDir,
    commonDir: gitDir,
    format: formatOf(config.get("extensions.objectformat")),
    config,
  };
}

/** Hooks and most commands run at the top of an ordinary clone or of a server, where asking git costs a tenth of their time. */
function usualGitDir(cwd: string): string | undefined {
  const { GIT_DIR, GIT_WORK_TREE, GIT_COMMON_DIR } = process.env;
  if (GIT_WORK_TREE || GIT_COMMON_DIR || (GIT_DIR && GIT_DIR !== ".")) return undefined;
  const folder = GIT_DIR || ".git";
  return existsSync(join(cwd, folder, "objects")) ? folder : undefined;
}

const formatOf = (name: string | undefined) => (name === "sha256" ? name : "sha1");

async function readOurSettings(cwd: string): Promise<Map<string, string>> {
  const output = await runGit(["config", "-z", "--get-regexp", CONFIG_KEYS], {
    cwd,
    accept: [1, 128],
  });
  return parseSettings(output.stdout.toString());
}

function parseSettings(listed: string): Map<string, string> {
  const config = new Map<string, string>();
  for (const setting of listed.split("\0")) {
    const [key = "", ...value] = setting.split("\n");
    // git takes a key that stands alone for true.
    config.set(key, value.length > 0 ? value.join("\n") : "true");
  }
  return config;
}

async function askGit(cwd: string): Promise<Omit<Layout, "config">> {
  const questions = [
    "--absolute-git-dir",
    "--git-common-dir",
    "--show-object-format",
    "--show-cdup",
  ];
  const { status, stdout, stderr } = await runGit(
    ["rev-parse", "--path-format=absolute", ...questions],
    {
      cwd,
      accept: [128],
    },
  );
  if (status !== 0) throw new Undecided(stderr.trim().replace(/^fatal: n/, "N"));
  const [gitDir = "", commonDir = "", format, up = ""] = stdout.toString().split("\n");
  return {
    top: resolve(realPath(resolve(cwd)), up),
    gitDir: nativePath(cwd, gitDir),
    commonDir: nativePath(cwd, commonDir),
    format: formatOf(format),
  };
}
