import type { Repository } from "../git/repository.ts";
import { finished, spawnGit } from "../git/run.ts";
import { APPROVAL_COMMITTER } from "../workflow/approval.ts";
import { askpassEnv, type SigningKey } from "./signing-key.ts";

export interface Unsigned {
  tree: string;
  parent: string | undefined;
  message: string;
}

/** Has git sign a commit, so that every signer git supports works. This is where the person unlocks the key. */
export async function signCommit(
  repo: Repository,
  key: SigningKey,
  { tree, parent, message }: Unsigned,
): Promise<{ commit: string; failure?: undefined } | { failure: string }> {
  const args = [
    "-c",
    `gpg.format=${key.format}`,
    "commit-tree",
    `-S${key.id}`,
    tree,
    ...(parent ? ["-p", parent] : []),
    "-m",
    message,
  ];
  const env = {
    GIT_COMMITTER_NAME: APPROVAL_COMMITTER,
    LC_ALL: process.env.LC_ALL,
    ...askpassEnv(),
  };
  const { status, stdout, stderr } = await finished(
    spawnGit(args, { cwd: repo.top, env }, ["inherit", "pipe", "pipe"]),
  );
  return status === 0
    ? { commit: stdout.toString().trim() }
    : {
        failure:
          stderr
            .trim()
            .replace(/^error: /, "")
            .split("\n")[0] ?? "",
      };
}
