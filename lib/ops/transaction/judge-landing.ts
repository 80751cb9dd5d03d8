import { Undecided } from "../../errors.ts";
import { inBatches } from "../../git/batches.ts";
import { shallowClone } from "../../git/history.ts";
import { isAboutCode, settleVerdicts } from "../../judge/commit.ts";
import type { Coverage } from "../../judge/coverage.ts";
import { judgeLanding } from "../../judge/landing.ts";
import { VOUCH_COMMAND } from "../../judge/repairs.ts";
import { spelled } from "../../runnable.ts";
import { readVerdicts } from "../../store/history/commit-facts.ts";
import {
  readCoverage,
  type Span,
  spanDeltas,
  spanFromRoot,
  spanHistory,
} from "../../store/history/span.ts";
import { archiveFoldersIn } from "../../store/history/steps.ts";
import { readPolicyFiles } from "../../store/read/policy.ts";
import type { Reader } from "../../store/read/reader.ts";
import type { Finding } from "../../workflow/finding.ts";
import type { Delta } from "../../workflow/manifest.ts";
import type { Trust } from "../../workflow/policy-chain.ts";

export interface Move {
  /** The target as it is; none for everything since the root. */
  base: string | undefined;
  head: string;
  /** The target is about to become `head` as it is, even if that drops commits. */
  forced?: boolean;
  /** It happened long ago, so a key need not be valid today. */
  past?: boolean;
}

export interface MoveJudgement {
  trust: Trust;
  span: Span;
  commits: number;
  coverage: Coverage;
  findings: Finding[];
  /** Uncovered code that the policy only reports. */
  reported: Finding[];
}

/** Both judges, on a move of the target. Undefined when neither side holds the pinned root. Give it a fresh reader. */
export async function judgeMove(
  unpinned: Reader,
  { base, head, forced, past }: Move,
): Promise<MoveJudgement | undefined> {
  const { repo } = unpinned;
  const landed = (await unpinned.view(base)).trust;
  if (!landed && !unpinned.pin) {
    throw new Undecided(
      "No root of trust: nothing is pinned, and the base has no policy.\n" +
        `Pin this clone with ${spelled("init")}, or give the digest that a signer told you with --root.`,
    );
  }
  const reader = unpinned.withPin(landed?.root ?? unpinned.pin);
  const trust = (await reader.view(head)).trust ?? landed;
  if (!trust) return undefined;

  const fork = base && landed && !forced ? await repo.mergeBase(head, base) : undefined;
  if (landed && !fork && !forced && repo.shallowCommits().size > 0) throw shallowClone();
  const span: Span = landed
    ? {
        start: fork ?? base,
        target: base,
        head,
        root: landed.root,
        policy: landed.current,
        now: past ? undefined : Date.now() / 1000,
      }
    : await spanFromRoot(reader, trust, head, base);
  // What lands from a branch that is behind the target is their merge, which can differ from the branch's own diff.
  const behind =
    base && fork && fork !== base
      ? { base, ...(await (await import("../../git/merging.ts")).trialMerge(repo, base, head)) }
      : undefined;
  const [from, to] = [behind?.base ?? span.start, behind?.tree ?? head];

  const [history, deltas] = await Promise.all([
    spanHistory(reader, span),
    spanDeltas(reader, from, to),
  ]);
  const commitFindings = settleVerdicts(await readVerdicts(reader, history));
  const merge = behind && { tree: behind.tree, parents: [behind.base, head] };
  const coverage = await readCoverage(
    reader,
    { ...span, start: from },
    { history, deltas, ...merge },
  );
  const landing = judgeLanding({
    ...(await readTrees(reader, from, to, deltas, coverage)),
    landedPolicy: landed?.current.id,
    open: await reader.openChanges(await reader.view(to), trust),
    trust,
    deltas,
    coverage,
    conflicts: behind?.conflicts,
  });

  const all = [...commitFindings.map(afterTheFact), ...landing];
  const reportsOnly = coverage.policy.settings.outside_changes === "report";
  return {
    trust,
    span,
    coverage,
    commits: history.length,
    findings: all.filter((finding) => !(reportsOnly && isAboutCode(finding))),
    reported: reportsOnly ? landing.filter(isAboutCode) : [],
  };
}

async function readTrees(
  reader: Reader,
  from: string | undefined,
  to: string,
  deltas: Delta[],
  { policy }: Coverage,
) {
  const views = await Promise.all([reader.view(from), reader.view(to)]);
  const ifEdited = async (folder: string) => {
    const [before, after] = await Promise.all(views.map((view) => reader.folderTree(view, folder)));
    return before && before !== after ? [folder] : [];
  };
  const edited = await inBatches(archiveFoldersIn(deltas), 100, (batch) =>
    Promise.all(batch.map(ifEdited)),
  );
  // A verifier with no pin believes the target's own root, so no other may slip in.
  const [oldRoot, newRoot] = await Promise.all(
    [from, to].map(async (root) => (await reader.withPin(undefined).view(root)).trust?.root),
  );
  return {
    editedArchives: edited.flat(),
    rivalRoot: newRoot !== reader.pin && newRoot !== oldRoot ? newRoot : undefined,
    policyFiles: await readPolicyFiles(reader, to, policy.settings.protected),
  };
}

/** A commit that exists cannot be mended the way a staged edit can. */
function afterTheFact(finding: Finding): Finding {
  if (finding.rule === "policy-approved") return finding;
  const repair = isAboutCode(finding)
    ? "Revert that code, or read it and sign for it"
    : "Drop that commit or, if it is published, accept it";
  return { ...finding, next: { actor: "human", repair, command: VOUCH_COMMAND } };
}
