// Signs a commit as `git commit` would under commit.gpgsign. That is never an approval.
import { Undecided } from "../../errors.ts";
import { APPROVAL_COMMITTER } from "../../workflow/approval.ts";
import { readCommit } from "../commits.ts";
import type { Repository } from "../repository.ts";
import { writeObjects } from "../storing/write-objects.ts";

/**
 * A signed copy of a commit, made by `committer`. The original's committer is never kept: a commit that only looks
 * like an approval would become one, where the everyday key may also approve.
 */
export async function signedCopy(
  repo: Repository,
  commit: string,
  committer: string,
): Promise<string> {
  const { tree, parents, author } = await readCommit(repo, commit);
  const { body } = await repo.objects.require(commit);
  const end = body.indexOf("\n\n");
  const encoding = /^encoding (.+)/m.exec(body.toString("latin1", 0, end))?.[1] ?? "UTF-8";
  const env = { ...variablesFor("AUTHOR", author), ...variablesFor("COMMITTER", committer) };
  if (lettersOf(env.GIT_COMMITTER_NAME) === lettersOf(APPROVAL_COMMITTER))
    throw new Undecided(`Only an approval is committed as "${APPROVAL_COMMITTER}". Set user.name.`);

  await writeObjects(repo);
  const args = ["commit-tree", "-S", tree, ...parents.flatMap((parent) => ["-p", parent])];
  const { status, stdout, stderr } = await repo.run(
    ["-c", `i18n.commitEncoding=${encoding}`, ...args],
    { input: body.subarray(end + 2), env, accept: [1, 128] },
  );
  if (status === 0) return stdout.toString().trim();
  throw new Undecided(
    `commit.gpgsign is on, and git could not sign, so nothing was committed:\n${stderr.trim()}\n` +
      "A person unlocks that key in ssh-agent or gpg-agent, or mends user.signingkey. Then run this again.",
  );
}

/** git drops some punctuation from a name. */
const lettersOf = (name = "") => name.replace(/\P{L}/gu, "");

function variablesFor(role: string, identity: string): NodeJS.ProcessEnv {
  const [, name, email, time] = /^(.*?) ?<(.*)> (.*)$/.exec(identity) ?? [];
  return {
    [`GIT_${role}_NAME`]: name,
    [`GIT_${role}_EMAIL`]: email,
    [`GIT_${role}_DATE`]: `@${time}`,
  };
}
