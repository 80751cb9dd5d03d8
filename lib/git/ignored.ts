import { runGit } from "./run.ts";
import { decodePath } from "./tree-format.ts";
import { nulTerminated } from "./work-tree.ts";

/** The paths that git ignores, whether or not they exist yet. */
export async function ignoredAmong(top: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  // check-ignore refuses literal pathspecs; "./" keeps a leading colon from being read as magic.
  const input = nulTerminated(paths.map((path) => `./${path}`));
  const env = { GIT_LITERAL_PATHSPECS: undefined };
  const { stdout } = await runGit(["check-ignore", "-z", "--stdin"], {
    cwd: top,
    input,
    env,
    accept: [1],
  });
  const ignored = new Set(stdout.toString("latin1").split("\0").map(decodePath));
  return paths.filter((path) => ignored.has(`./${path}`));
}
