import { Undecided } from "../../errors.ts";
import { shallowClone } from "../../git/history.ts";
import type { Repository } from "../../git/repository.ts";
import {
  isAboutCode,
  settleVerdicts,
  stillStanding,
  unauthorisedVouches,
} from "../../judge/commit.ts";
import type { Coverage } from "../../judge/coverage/facts.ts";
import { flawedIn } from "../../judge/coverage/gaps.ts";
import { judgeLanding } from "../../judge/landing.ts";
import { VOUCH_COMMAND } from "../../judge/repairs.ts";
import { aimedAt, branchPolicy, policyComesFromTarget } from "../../judge/rules/branch-policy.ts";
import { spelled } from "../../runnable.ts";
import { arrivalTime, spanDeltas } from "../../store/history/archive.ts";
import { catchesUp } from "../../store/history/branches/catch-up.ts";
import { foreignPolicyRecords } from "../../store/history/branches/facts.ts";
import { readVerdicts } from "../../store/history/commit-facts.ts";
import { readLandingFacts } from "../../store/history/landing-facts.ts";
import type { Span } from "../../store/history/span.ts";
import { readCoverage, spanFromRoot, spanHistory } from "../../store/history/span.ts";
import type { Reader } from "../../store/read/reader.ts";
import type { GuardedBranch } from "../../workflow/branches/guarded.ts";
import type { Finding } from "../../workflow/finding.ts";
import type { Delta } from "../../workflow/manifest.ts";
import type { Trust } from "../../workflow/policy-chain.ts";

export interface Move {
  /** The target as it is; none for everything since the root. */
  base: string | undefined;
  head: string;
  /** The target is about to become `head` as it is, even if that drops commits. */
  forced?: boolean;
  /** It happened long ago, and may have been many moves. */
  past?: boolean;
  /** The guarded branch that moves in the target's place. */
  branch?: GuardedBranch | undefined;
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
export async function judgeMove(unpinned: Reader, move: Move): Promise<MoveJudgement | undefined> {
  const { head, forced, past = false, branch } = move;
  const { repo } = unpinned;
  const isCatchingUp = branch && move.base && (await catchesUp(unpinned, branch, move.base, head));
  const base = isCatchingUp ? branch.target.tip : move.base;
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

  const fork = base && !forced ? await repo.mergeBase(head, base) : undefined;
  if (landed && !fork && !forced && repo.shallowCommits().size > 0) throw shallowClone();
  // A target without the root gets the audit's verdict, which is the one that will hold afterwards.
  const span: Span = landed
    ? {
        branch,
        start: fork ?? base,
        target: base,
        head,
        root: landed.root,
        policy: landed.current,
        past,
      }
    : await spanFromRoot(reader, trust, head, branch);

  // What lands from a branch that is behind the target is their merge, which can differ from the branch's own diff.
  const merge = base && fork && fork !== base ? await mergeOf(repo, base, head) : undefined;
  const [from, to] = [landed ? base : span.start, merge?.tree ?? head];
  const [history, deltas] = await Promise.all([
    spanHistory(reader, span),
    spanDeltas(reader, from, to),
  ]);
  const own = (await reader.view(to)).trust ?? trust;
  const later = branch?.target.trust ?? (hasHadBranches(own) ? own : undefined);
  const verdicts = await readVerdicts(reader, history, async () => later);
  const coverage = await readCoverage(
    reader,
    { ...span, start: from },
    { history, deltas, ...merge },
  );

  const now = arrivalTime(span);
  const discounted = [...flawedIn(coverage), ...unauthorisedVouches(verdicts, coverage, now)];
  const commitFindings = settleVerdicts(verdicts, { discounted });
  const facts = await readLandingFacts(reader, {
    from,
    to,
    head,
    parents: merge?.parents,
    trust: branch?.target.trust ?? trust,
    deltas,
    // A branch's policy files are held to the records in its own tree, and those to the target's.
    coverage: branch ? { ...coverage, policy: own.current } : coverage,
    past: span.past,
    isBranch: branch !== undefined,
  });
  const into = branch?.name ?? targetIfInDoubt(coverage);
  const landing = judgeLanding({
    ...facts,
    into,
    landedPolicy: landed?.current.id,
    conflicts: merge?.conflicts,
  });
  const found = [...stillStanding(commitFindings, coverage).map(afterTheFact), ...landing];
  const all = branch
    ? await onBranch(reader, branch, found, { to, own, deltas: span.past ? [] : deltas })
    : found.map((finding) => (into ? aimedAt(into, finding) : finding));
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

/** Only then can the target take in commits that name a policy which they lack. */
const hasHadBranches = ({ policies }: Trust) =>
  Object.values(policies).some(({ settings }) => settings.branches.length > 0);

/** With approvals from another branch, a clone may take the work to be for that one. */
function targetIfInDoubt({ policy, manifests }: Coverage): string | undefined {
  return manifests.some(({ isCarried }) => isCarried) ? policy.settings.target : undefined;
}

async function onBranch(
  reader: Reader,
  branch: GuardedBranch,
  findings: Finding[],
  { to, own, deltas }: { to: string; own: Trust; deltas: Delta[] },
): Promise<Finding[]> {
  const foreignRecords = await foreignPolicyRecords(reader, to, branch.target);
  const repaired = (finding: Finding) =>
    finding.rule === "policy-approved"
      ? { ...finding, next: policyComesFromTarget(branch) }
      : aimedAt(branch.name, finding);
  return [
    ...branchPolicy({ branch, own: own.current, foreignRecords, deltas }),
    ...findings.map(repaired),
  ];
}

async function mergeOf(repo: Repository, base: string, head: string) {
  const { trialMerge } = await import("../../git/merging.ts");
  return { ...(await trialMerge(repo, base, head)), parents: [base, head] };
}

/** A commit that exists cannot be mended the way a staged edit can. */
function afterTheFact(finding: Finding): Finding {
  if (finding.rule === "policy-approved") return finding;
  const repair = isAboutCode(finding)
    ? "Revert that code, or read it and sign for it"
    : "Drop that commit or, if it is published, accept it";
  return { ...finding, next: { actor: "human", repair, command: VOUCH_COMMAND } };
}
