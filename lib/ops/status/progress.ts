import { isChange } from "../../workflow/change.ts";
import type { Finding } from "../../workflow/finding.ts";
import { ownership } from "../../workflow/ownership.ts";
import { reading } from "../transaction/session.ts";
import { activeRecords } from "../work/choose-change.ts";
import { type Next, nextFromOutside } from "../work/next.ts";
import { blockersHere } from "../work/parallel/division.ts";
import { Work } from "../work/work.ts";

export interface Progress {
  next: Next;
  /** The evidence that is missing, failed or stale. */
  unproven: Finding[];
}

/** Where each unfinished change stands. With `uncommitted`, edits that no check has seen count as unproven. */
export function readProgress(cwd: string, { uncommitted = false } = {}): Promise<Progress[]> {
  return reading(cwd, async (session) => {
    const changes = (await activeRecords(session)).filter(isChange);
    const edits =
      uncommitted && changes.length > 0
        ? await (await import("../transaction/uncommitted.ts")).uncommittedWork(session.repo)
        : [];
    const all = changes.map(async (change) => {
      const work = await Work.open(session, change, { readOnly: true });
      const ownerOf = ownership(changes, session.trust, work.change);
      const isOwn = (path: string) => ownerOf({ path }) === work.change;
      // Git lists an untracked folder as one entry.
      const own = work.code
        ? edits.filter(({ paths }) => paths?.some((path) => path.endsWith("/") || isOwn(path)))
        : [];
      const evidence = blockersHere(work.division, work.standing.blockers).filter(
        ({ rule, next }) => rule === "evidence-passing" && next.actor === "agent",
      );
      return { next: await nextFromOutside(work), unproven: [...evidence, ...own] };
    });
    return Promise.all(all);
  });
}
