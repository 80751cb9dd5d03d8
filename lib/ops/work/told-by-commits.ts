import { messagesOutside } from "../../git/commits.ts";
import { artifactOfKind } from "../../workflow/change.ts";
import { baselineOf, type JournalEntry } from "../../workflow/journal.ts";
import { KIT } from "../../workflow/paths.ts";
import { isPlaceholder } from "../../workflow/trace/placeholders.ts";
import type { Work } from "./work.ts";

const MOST_COMMITS = 20;
const MOST_CHARACTERS = 2000;
/** From "Cause:" to the end of its paragraph. */
const CAUSE = /^cause[:：][ \t]*(.+(?:\n.+)*)/im;

const saysSomething = (text: string) => !isPlaceholder(text);

const shortened = (texts: string[]) =>
  [...[...new Set(texts)].join("\n")].slice(0, MOST_CHARACTERS).join("") || undefined;

/** Why a change with no spec was made, for the journal to keep: a squash loses the messages. */
export async function toldByCommits({
  session,
  change,
  unlanded,
}: Work): Promise<Pick<JournalEntry, "request" | "cause">> {
  const { state, workflow } = change;
  if (workflow.folder || artifactOfKind(change, "spec")) return {};
  const since = [baselineOf(state), unlanded?.start].filter((commit) => commit !== undefined);
  const { repo, reader, head } = session;
  const messages = await reader.memo.inMemory(`messages-${head}-${since}`, () =>
    messagesOutside(repo, head, since, KIT, MOST_COMMITS),
  );
  const subjects = messages.map((message) => message.split("\n", 1)[0] ?? "");
  const causes = messages.flatMap(
    (message) => CAUSE.exec(message)?.[1]?.replaceAll("\n", " ") ?? [],
  );
  return {
    request: state.journal[0]?.request ? undefined : shortened(subjects.filter(saysSomething)),
    // A later cause corrects an earlier guess.
    cause: shortened(causes.filter(saysSomething).slice(-1)),
  };
}
