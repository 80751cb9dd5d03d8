import { Undecided } from "../errors.ts";
import { readHistory } from "../git/history.ts";
import { isAboutCode, settleVerdicts } from "../judge/commit.ts";
import { readVerdicts } from "../store/commit-facts.ts";
import type { Reader } from "../store/reader.ts";
import type { Finding } from "../workflow/finding.ts";
import { isRetired } from "../workflow/policy.ts";
import type { LocalJudgement } from "./judge-local.ts";
import { judgeMove } from "./judge-move.ts";
import { withReader } from "./session.ts";

export interface Push {
  ref: string;
  /** Object ids as git gives them: all zeros for none. */
  old: string;
  new: string;
}

const exists = (oid: string) => /[^0]/.test(oid);

/**
 * On the target, both judges. Elsewhere only faults in `.skill/`, so that bots and drafts can push.
 * `known` selects, in rev-list's terms, the commits that the receiving side already has.
 */
export function guardPushes(cwd: string, pushes: Push[], known: string): Promise<LocalJudgement> {
  return withReader(cwd, "fresh", async (reader) => {
    const judgements = await Promise.all(pushes.map((push) => judgePush(reader, push, known)));
    return {
      findings: judgements.flatMap(({ findings }) => findings),
      tolerated: judgements.flatMap(({ tolerated }) => tolerated),
    };
  });
}

async function judgePush(reader: Reader, push: Push, known: string): Promise<LocalJudgement> {
  const [base, head] = await Promise.all(
    [push.old, push.new].map((oid) => (exists(oid) ? reader.objects.commitId(oid) : undefined)),
  );
  // Any root will do to learn the target's name: a pin that fits neither side must not switch the judges off.
  const views = await Promise.all(
    [base, head].flatMap((commit) => [reader.view(commit), reader.withPin(undefined).view(commit)]),
  );
  const policy = views.find(({ trust }) => trust)?.trust?.current;
  const refuse = (finding: Finding) => ({ findings: [finding], tolerated: [] });

  if (policy && !isRetired(policy) && push.ref === `refs/heads/${policy.settings.target}`) {
    if (!head)
      return refuse({
        rule: "records-kept",
        message: `${push.ref} is the target, and cannot be deleted.`,
        next: { actor: "human", repair: "Name another target in the policy first" },
      });
    if (!base && exists(push.old))
      throw new Undecided(`${push.ref} has commits that this clone lacks. Run git pull first.`);
    const judgement = await judgeMove(reader, { base, head, forced: true });
    if (judgement) return { findings: judgement.findings, tolerated: judgement.reported };
    return refuse({
      rule: "root-pinned",
      message: `${push.ref} does not hold the pinned root, ${reader.pin}.`,
      next: { actor: "human", repair: "Ask a signer for the right root, and pin it" },
    });
  }

  const revisions = head ? await readHistory(reader.repo, [head, ...(base ? [`^${base}`] : []), "--not", known]) : [];
  const findings = settleVerdicts(await readVerdicts(reader, revisions));
  // A bot may edit a protected file outside .skill/, such as the CI job. That cannot land unsigned either.
  return {
    findings: findings.filter(
      (finding) => !isAboutCode(finding) && (finding.rule !== "policy-approved" || finding.path?.startsWith(".skill/")),
    ),
    tolerated: [],
  };
}
