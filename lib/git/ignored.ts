import { runGit } from "./run.ts";

/** The paths that git ignores, whether or not they exist yet. */
export async function ignoredAmong(top: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  // check-ignore refuses literal pathspecs; "./" keeps a leading colon from being read as magic.
  const input = paths.map((path) => `./${path}`).join("\0");
  const env = { GIT_LITERAL_PATHSPECS: undefined };
  const { stdout } = await runGit(["check-ignore", "-z", "--stdin"], {
    cwd: top,
    input,
    env,
    accept: [1],
  });
  const ignored = new Set(stdout.toString().split("\0"));
  return paths.filter((path) => ignored.has(`./${path}`));
}
