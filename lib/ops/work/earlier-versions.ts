// What a change's artifacts said in earlier commits, and say no more.
import { commitsTouching } from "../../git/commits.ts";
import { isAmong, questionsOf, questionsSignedIn } from "../../workflow/answers.ts";
import type { SignedQuestion } from "../../workflow/approval.ts";
import { artifactOfKind, artifactValue, type Change, isChange } from "../../workflow/change.ts";
import type { ArtifactKind } from "../../workflow/definition.ts";
import { openFolder } from "../../workflow/paths.ts";
import type { Session } from "../transaction/session.ts";

/** The change as it stood, while open, in each commit after `since` that edited this artifact. */
async function versionsOf(
  { repo, reader, trust, head }: Session,
  change: Change,
  kind: ArtifactKind,
  since: string | undefined,
): Promise<Change[]> {
  const folder = openFolder(change.state.name);
  const path = artifactOfKind(change, kind)?.path.replace(change.folder, folder);
  if (!path) return [];

  const commits = await reader.memo.inMemory(`log-${head}-${since}-${path}`, () =>
    commitsTouching(repo, head, path, { since, follow: "full-history" }),
  );
  const records = await Promise.all(
    commits.map(async (commit) => reader.record(await reader.view(commit), folder, trust)),
  );
  return records.filter((record): record is Change => record?.id === change.id && isChange(record));
}

/** The titles of the findings that ever blocked, and that the review does not now call resolved. */
export async function unresolvedBlockers(
  session: Session,
  change: Change,
  since: string | undefined,
): Promise<string[]> {
  const findingsOf = (version: Change) => artifactValue(version, "review")?.findings ?? [];
  const versions = [change, ...(await versionsOf(session, change, "review", since))];
  const blockers = versions
    .flatMap(findingsOf)
    .filter(({ blocking, status }) => blocking && status === "open");
  const titles = new Set(blockers.map(({ title }) => title));
  for (const { title, status } of findingsOf(change))
    if (status === "resolved") titles.delete(title);
  return [...titles].sort();
}

/** Answers that were recorded since the last signature, and changed or removed before any screen showed them. */
export async function unseenAnswers(
  session: Session,
  change: Change,
  since: string | undefined,
): Promise<SignedQuestion[]> {
  // Until the first signature the spec is a draft, and the user may well change their mind.
  if (change.approvals.length === 0) return [];
  const versions = await versionsOf(session, change, "spec", since);
  const recorded = versions
    .filter(({ approvals }) => approvals.length === change.approvals.length)
    .flatMap(questionsOf)
    .filter(({ answer }) => answer);
  const isSeen = isAmong([...questionsOf(change), ...change.approvals.flatMap(questionsSignedIn)]);
  return recorded.filter((question) => !isSeen(question));
}
