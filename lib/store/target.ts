import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shallowClone } from "../git/history.ts";
import type { Repository } from "../git/repository.ts";
import type { Coverage } from "../judge/coverage.ts";
import type { Trust } from "../workflow/trust.ts";
import type { Reader } from "./reader.ts";
import { readCoverage, type Span, spanFromRoot } from "./span.ts";

/** Where a clone keeps its own notes. Nothing in there decides a landing. */
export const notesFolder = (repo: Repository) => join(repo.commonDir, "skill");
const landedFile = (repo: Repository) => join(notesFolder(repo), "landed");

/** The commits that stand for the target in this clone, other than the branch at hand. */
export async function targetTips(repo: Repository, target: string): Promise<string[]> {
  const remotes = new Set([repo.config.get(`branch.${target}.remote`) ?? "origin", "origin", "upstream"]);
  const refs = [...remotes].map((remote) => `refs/remotes/${remote}/${target}`);
  if ((await repo.branch()) !== target) refs.push(`refs/heads/${target}`);
  return [
    ...new Set((await Promise.all(refs.map((ref) => repo.objects.commitId(ref)))).filter((tip) => tip !== undefined)),
  ];
}

/** Someone who works on the target with no remote has no other mark of what has landed. */
export function noteLanded(repo: Repository, commit: string): void {
  try {
    mkdirSync(notesFolder(repo), { recursive: true });
    writeFileSync(landedFile(repo), commit);
  } catch {
    // Without the note, the next command reads from the root.
  }
}

function landedCommit(repo: Repository): string | undefined {
  return existsSync(landedFile(repo))
    ? /^[0-9a-f]{40,64}$/.exec(readFileSync(landedFile(repo), "utf8"))?.[0]
    : undefined;
}

/** The work on this branch that the target does not have. */
export async function unlandedSpan(reader: Reader, head: string, trust: Trust, tips?: string[]): Promise<Span> {
  const { repo } = reader;
  const targets = tips ?? (await targetTips(repo, trust.current.settings.target));
  const landed = targets.length === 0 ? landedCommit(repo) : undefined;
  const start =
    targets.length > 0
      ? await repo.mergeBase(head, ...targets)
      : landed && (await repo.isAncestor(landed, head))
        ? landed
        : undefined;
  if (!start && targets.length > 0 && repo.shallowCommits().size > 0) throw shallowClone();
  const policy = start && (await reader.view(start)).trust?.current;
  // The target will want each key to be valid when the work arrives.
  const now = targets.length > 0 ? Date.now() / 1000 : undefined;
  return policy ? { start, head, root: trust.root, policy, now } : spanFromRoot(reader, trust, head, start);
}

export interface Unlanded extends Omit<Coverage, "policy"> {
  /** The last commit that the target has. */
  start: string | undefined;
}

export async function readUnlanded(reader: Reader, head: string, trust: Trust): Promise<Unlanded> {
  const tips = await targetTips(reader.repo, trust.current.settings.target);
  const marks = tips.length > 0 ? tips.join("-") : landedCommit(reader.repo);
  // A key can expire while nothing else changes.
  const mayExpire = trust.current.signers.some((one) => one.validBefore || one.certAuthority || one.type === "openpgp");
  const minute = mayExpire ? Math.floor(Date.now() / 60_000) : 0;
  return reader.memo.get(`unlanded-${head}-${marks}-${trust.root}-${minute}`, async () => {
    const span = await unlandedSpan(reader, head, trust, tips);
    const { policy: _, ...coverage } = await readCoverage(reader, span);
    return { ...coverage, start: span.start };
  });
}
