import { readCommit } from "../../git/commits.ts";
import { shallowClone } from "../../git/history.ts";
import { unlandedSpan } from "../../store/history/target.ts";
import { isChange } from "../../workflow/change.ts";
import { skill } from "../../workflow/command-line.ts";
import type { Finding, Refusal } from "../../workflow/finding.ts";
import { rootMissing } from "../guard/verify.ts";
import { signedIfAsked } from "../transaction/conventions.ts";
import { judgeMove } from "../transaction/judge-landing.ts";
import { type Session, transact, withReader } from "../transaction/session.ts";
import { findFinished, nameOf, nothingToLand } from "./find.ts";
import { type Fold, fold, replayLater } from "./fold.ts";
import type { Landing } from "./landing.ts";
import { firstImmovable } from "./own-commits.ts";
import { unlandedBelow } from "./stack.ts";
import { readStretch } from "./stretch.ts";
import { moveTarget, readTarget, type Target } from "./target.ts";

export interface LandRequest {
  change?: string;
  subject?: string;
}

export interface Landed {
  change: string;
  id: string;
  target: string;
  commit: string;
  subject: string;
  /** How many commits it stands for. */
  folded: number;
  /** How many earlier commits of the change it follows instead. */
  unfolded: number;
  /** The ref that keeps the old tip. */
  kept: string;
  /** How many later commits of its branch the target still lacks. */
  left: number;
}

/** Puts a finished change on the local target as one commit. It writes to no other branch, and pushes nothing. */
export function land(cwd: string, request: LandRequest): Promise<Landed | Refusal> {
  return withReader(cwd, "fresh", (reader) => transact(reader, (one) => landIn(one, request)));
}

async function readLanding(
  session: Session,
  target: Target,
  request: LandRequest,
): Promise<Landing | undefined> {
  const { reader, trust } = session;
  const found = await findFinished(session, target, request.change);
  if (!found) return undefined;
  const { finished, tip, branch } = found;
  const stretch = await readStretch(reader, finished, tip);
  if (!stretch) throw shallowClone();
  const record = await reader.record(await reader.view(tip), finished.folder, trust);
  const change = record && isChange(record) ? record : undefined;
  const onto = branch === target.name ? undefined : target.onto;
  return { ...found, session, target, stretch, change, onto, subject: request.subject };
}

async function landIn(session: Session, request: LandRequest): Promise<Landed | Refusal> {
  const target = await readTarget(session);
  const landing = await readLanding(session, target, request);
  if (!landing) return nothingToLand(session, target, request.change);
  const { finished, tip, stretch, onto } = landing;
  const refused = `cannot land ${nameOf(finished)}`;
  const unchanged = (findings: Finding[]) => ({ refused, findings, note: "Nothing was changed." });

  const below = onto ? await unlandedBelow(landing, onto) : [];
  if (below.length > 0) return unchanged(below);
  const own = await fold(landing, stretch.end);
  if (!onto && isOneCommit(landing, own)) return nothingToLand(session, target, request.change);

  // What was committed after the signature is judged too: it may spoil the change, or mend it.
  const whole = stretch.reach > stretch.end ? await fold(landing, stretch.reach) : own;
  const findings = await findingsOn(landing, whole);
  if (!onto) findings.push(...(await laterInTheWay(landing)));
  if (findings.length > 0) return unchanged(findings);
  const needsWhole = onto && whole !== own && (await findingsOn(landing, own)).length > 0;
  const { commit: unsigned, folded, unfolded } = needsWhole ? whole : own;
  const commit = await signedIfAsked(session.reader, unsigned);

  const keep = { ref: `refs/skill/landed/${tip.slice(0, 12)}`, to: tip };
  const to = onto ? commit : await replayLater(landing, commit);
  const inTheWay = await moveTarget(session, target, { to, keep, reason: `land ${finished.id}` });
  if (inTheWay.length > 0) return unchanged(inTheWay);
  const { message } = await readCommit(session.repo, commit);
  return {
    change: nameOf(finished),
    id: finished.id,
    target: target.name,
    commit,
    subject: message.split("\n", 1)[0] ?? "",
    folded: folded.length,
    unfolded: landing.change ? unfolded : 0,
    kept: keep.ref,
    left: onto ? stretch.line.length - 1 - (needsWhole ? stretch.reach : stretch.end) : 0,
  };
}

/** As far as it can be: the rest has been pushed, or is other people's. */
function isOneCommit({ finished, stretch }: Landing, { folded }: Fold): boolean {
  const finishing = folded.find(({ id }) => id === stretch.line[stretch.last]?.id);
  if (!finishing) return true;
  const isSquashed = stretch.last === 0 && finishing.parents.length === 1;
  return isSquashed || finishing.message.endsWith(`\nChange: ${finished.id}`);
}

/** The landing judge's word on the target getting this commit. */
async function findingsOn(landing: Landing, { commit, conflicts }: Fold): Promise<Finding[]> {
  if (conflicts.length > 0) return conflicts;
  const { reader, trust, branch } = landing.session;
  const from = async (base: string | undefined) => {
    const judgement = await judgeMove(reader, { base, head: commit, branch });
    const findings = judgement?.findings ?? [rootMissing(trust.root)];
    return findings.map((one) => (one.commit === commit ? { ...one, commit: undefined } : one));
  };
  const base = landing.onto ?? landing.stretch.before;
  const findings = await from(base);
  if (findings.length === 0) return [];
  // The local target may hold code that only this signature covers. Then it counts from what has landed for good.
  const { start } = await unlandedSpan(reader, base ?? landing.tip, trust);
  const isEarlier = start && start !== base && (await reader.repo.isAncestor(start, base));
  return isEarlier && (await from(start)).length === 0 ? [] : findings;
}

async function laterInTheWay(landing: Landing): Promise<Finding[]> {
  const commit = await firstImmovable(landing);
  if (!commit) return [];
  return [
    {
      rule: "action-possible",
      message: `One commit in its place would rewrite ${commit.slice(0, 8)}, which follows it. Only the unpushed commits of your later changes are made again.`,
      next: {
        actor: "human",
        repair: `Leave its commits as they are. They are on ${landing.target.name}, which can be pushed when this passes`,
        command: skill("verify"),
      },
    },
  ];
}
