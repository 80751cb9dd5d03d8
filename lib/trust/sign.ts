import type { Repository } from "../git/repository.ts";
import type { Unsigned } from "../git/write.ts";
import { commitSigned } from "../git/write.ts";
import { APPROVAL_COMMITTER } from "../workflow/approval.ts";
import { askpassEnv, type SigningKey } from "./signing-key.ts";

/** Has git sign a commit, so that every signer git supports works. This is where the person unlocks the key. */
export function signCommit(
  repo: Repository,
  key: SigningKey,
  unsigned: Unsigned,
): Promise<{ commit: string; failure?: undefined } | { failure: string }> {
  const env = {
    GIT_COMMITTER_NAME: APPROVAL_COMMITTER,
    LC_ALL: process.env.LC_ALL,
    ...askpassEnv(),
  };
  return commitSigned(repo, unsigned, key, env);
}
