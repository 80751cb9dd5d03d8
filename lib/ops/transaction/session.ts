import { existsSync } from "node:fs";
import { join } from "node:path";
import { Undecided } from "../../errors.ts";
import { withRefsAsTheyAre } from "../../git/refs.ts";
import { Repository } from "../../git/repository.ts";
import type { Identity } from "../../git/write.ts";
import { spelled } from "../../runnable.ts";
import { withLock } from "../../store/clone/lock.ts";
import { notesFolder } from "../../store/clone/notes.ts";
import { finishUnfinished, hasUnfinished } from "../../store/clone/publish.ts";
import { branchAtHand } from "../../store/history/branches/intended.ts";
import { Memo } from "../../store/read/memo.ts";
import { Reader, type View } from "../../store/read/reader.ts";
import type { GuardedBranch } from "../../workflow/branches/guarded.ts";
import { isRetired } from "../../workflow/policy.ts";
import type { Trust } from "../../workflow/policy-chain.ts";
import { isHeadPrivate } from "./bookkeeping.ts";

export const ROOT_SETTING = "skill.root";
export const MANUAL_SETTING = "skill.manual";

/** The repository at one moment. */
export interface Session {
  repo: Repository;
  reader: Reader;
  head: string;
  view: View;
  /** On a guarded branch it is the target's, which the view may lack. */
  trust: Trust;
  /** The guarded branch that the work is for, unless that is the target. */
  branch?: GuardedBranch | undefined;
  /** When it is open for writing: whether the next commit may take the place of HEAD, as far as others go. */
  isHeadPrivate?(): Promise<boolean>;
}

/** `cached` suits guard rails and reports. Whatever signs or decides a landing reads `fresh`. */
export async function withReader<T>(
  cwd: string,
  facts: "cached" | "fresh",
  work: (reader: Reader) => Promise<T>,
  listedSettings?: string,
): Promise<T> {
  const repo = await Repository.open(cwd, listedSettings);
  repo.objects.checksIds = facts === "fresh";
  const memo = new Memo(facts === "cached" ? join(notesFolder(repo), "cache") : undefined);
  try {
    return await work(new Reader(repo, memo, repo.config.get(ROOT_SETTING) || undefined));
  } finally {
    repo.close();
    memo.flush();
  }
}

export async function openSession(reader: Reader): Promise<Session> {
  const head = await reader.objects.commitId("HEAD");
  const view = await reader.view(head);
  if (head && view.trust && !isRetired(view.trust.current)) {
    const branch = await branchAtHand(reader, head, view.trust);
    const trust = branch?.target.trust ?? view.trust;
    return { repo: reader.repo, reader, head, view, trust, branch };
  }
  if (view.trust)
    throw new Undecided(
      `This repository has retired its git-skill policy. Start again with: ${spelled("init", "--new-root")}`,
    );
  if (!reader.pin)
    throw new Undecided(`git-skill is not set up here. A person runs: ${spelled("init")}`);
  throw new Undecided(
    `This branch does not hold the pinned root, ${reader.pin}. Merge the target into it, or see ${spelled("help", "init")}.`,
  );
}

/** For commands that only read. They work before a clone is pinned, and in a read-only sandbox. */
export function reading<T>(cwd: string, work: (session: Session) => Promise<T>): Promise<T> {
  return onceFinished(cwd, async (reader) => work(await openSession(reader)));
}

/** The same for a command that fetches nothing, and so may take the refs to stand still. */
export function glancing<T>(cwd: string, work: (session: Session) => Promise<T>): Promise<T> {
  return onceFinished(cwd, (reader) =>
    withRefsAsTheyAre(reader.repo, async () => work(await openSession(reader))),
  );
}

function onceFinished<T>(cwd: string, work: (reader: Reader) => Promise<T>): Promise<T> {
  return withReader(cwd, "cached", async (reader) => {
    if (hasUnfinished(reader.repo)) await exclusively(reader.repo, async () => {}).catch(() => {});
    return work(reader);
  });
}

export function exclusively<T>(repo: Repository, work: () => Promise<T>): Promise<T> {
  return withLock(repo, async () => {
    await finishUnfinished(repo);
    return work();
  });
}

/** Read once, so that building the same draft again gives the same commits. */
export function identityOf({ memo, repo }: Reader): Promise<Identity> {
  return memo.forGood("identity", async () =>
    (await import("../../git/write.ts")).readIdentity(repo),
  );
}

/** `mayCommit` is false for a first look, such as the one that a screen is made from. */
export async function openForWriting(reader: Reader, mayCommit = true): Promise<Session> {
  const { repo } = reader;
  if (!existsSync(join(repo.top, ".git"))) throw new Undecided("Run this in a work tree.");
  // Asked now, git answers while the facts are read. A failure shows when a commit needs the answer.
  identityOf(reader).catch(() => {});
  const privacy = mayCommit ? isHeadPrivate(repo) : undefined;
  const [session, operation] = await Promise.all([
    openSession(reader),
    repo.operationInProgress(),
    // husky and lefthook can displace the hooks at any time.
    reader.memo.forGood("hooks", () =>
      import("../../store/install/hooks.ts").then(({ mendHooks }) => mendHooks(repo)),
    ),
  ]);
  if (!reader.pin)
    throw new Undecided(`This clone has no hooks and no pinned root yet. Run: ${spelled("init")}`);
  if (operation)
    throw new Undecided(
      `A git ${operation} is in progress. Finish it, or stop it with --abort or --quit, then try again.`,
    );
  return { ...session, isHeadPrivate: () => privacy ?? isHeadPrivate(repo) };
}

/** One transaction: lock, read, decide, write. */
export function transact<T>(reader: Reader, work: (session: Session) => Promise<T>): Promise<T> {
  return exclusively(reader.repo, async () => work(await openForWriting(reader)));
}

/** The same for one that fetches nothing, and so may take the refs to stand still until it moves one. */
export function transactLocally<T>(
  reader: Reader,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  return withRefsAsTheyAre(reader.repo, () => transact(reader, work));
}

export function writing<T>(cwd: string, work: (session: Session) => Promise<T>): Promise<T> {
  return withReader(cwd, "cached", (reader) => transactLocally(reader, work));
}

export function isManual(repo: Repository): boolean {
  return /^(true|on|yes|1)$/i.test(repo.config.get(MANUAL_SETTING) ?? "");
}

/** The name of the branch that the work at hand is for. */
export const landsOn = ({ branch, trust }: Session) =>
  branch?.name ?? trust.current.settings.target;
