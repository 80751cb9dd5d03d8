// Checks an agent's code, and puts it on the branch with its evidence in one move: a kill leaves both or neither.
import { join } from "node:path";
import { writeObjects } from "../../git/storing/write-objects.ts";
import { editTree } from "../../git/trees.ts";
import { statOf, uncommittedAt } from "../../git/work-tree.ts";
import { formatCommit } from "../../git/write.ts";
import { storedEvidence } from "../../ops/prove/evidence.ts";
import { Draft, subject } from "../../ops/transaction/draft.ts";
import { identityOf, type Session } from "../../ops/transaction/session.ts";
import { formatJson } from "../../store/parse/json.ts";
import type { Task } from "../../workflow/artifacts.ts";
import type { Change } from "../../workflow/change.ts";
import type { EvidenceFile } from "../../workflow/evidence.ts";
import { impossible, isRefusal, listSome, type Refusal } from "../../workflow/finding.ts";
import { withEntry } from "../../workflow/journal.ts";
import { type Manifest, pathsOf } from "../../workflow/manifest.ts";
import { standingOf } from "../../workflow/standing.ts";
import type { Handed, Verdict } from "../attempts.ts";
import { CANNOT_GO_ON, type Tip, withEdits } from "../branch.ts";
import type { Drive } from "../context.ts";
import { checkingOf, prove } from "../prove.ts";
import { entriesOf } from "../worktree.ts";
import { creditOf } from "./credits.ts";
import { conflict, findingsFailure } from "./failures.ts";
import type { ReplyEntry } from "./replies.ts";

export interface Delivery extends Handed {
  /** Its name on the board. */
  id: string;
  /** The commit's subject. */
  title: string;
  /** Without one, the whole change is checked. */
  task?: Task;
  replies?: ReplyEntry[];
}

export async function deliver(drive: Drive, delivery: Delivery): Promise<Verdict> {
  const { id, slot, task } = delivery;
  const candidate = await candidateOf(drive, delivery);
  const proof = await prove(drive, slot, candidate, task);
  if (isRefusal(proof)) return proof;
  if (proof.failure) return { failure: proof.failure };

  const evidence = proof.evidence as EvidenceFile;
  drive.board.update(id, { state: "merging" });
  const verdict = await drive.branch.transact((now) => merge(drive, now, delivery, evidence));
  if (verdict !== "done") return verdict;
  if (task) drive.built.set(task.id, evidence.basis);
  else drive.checked.set(await checkingOf(drive, candidate), proof);
  return verdict;
}

/** The edits as a commit on no branch. */
async function candidateOf({ repo, branch }: Drive, { base, edits }: Handed): Promise<Tip> {
  const tree = await editTree(repo.objects, base.commit, entriesOf(edits));
  const text = formatCommit(tree, base.commit, await identityOf(branch.reader), "Check");
  const commit = repo.objects.add("commit", text);
  await writeObjects(repo);
  return withEdits(base, commit, edits);
}

function isOvertaken({ change, trust }: Tip, evidence: EvidenceFile): boolean {
  const { stage } = standingOf({ change, trust, policy: trust.current });
  return !stage.writes || change.basis !== evidence.basis;
}

async function merge(
  drive: Drive,
  session: Session,
  delivery: Delivery,
  evidence: EvidenceFile,
): Promise<Verdict> {
  const { branch } = drive;
  const { reader, head, trust } = session;
  const tip = await branch.tipAt(session);
  if (isRefusal(tip)) return tip;
  if (isOvertaken(tip, evidence)) return "overtaken";
  const { carried, conflicts } = await branch.carryOver(delivery.edits, head);
  if (conflicts.length > 0) return conflict(conflicts);
  const obstacle = await editsInTheWay(drive, carried);
  if (obstacle) return obstacle;

  const { change } = tip;
  const draft = new Draft(reader, head);
  await draft.put(entriesOf(carried));
  await draft.commit(messageOf(drive, delivery));
  // The commit that was checked is on no branch. The evidence's manifest says what it held.
  const commit = await draft.finalId(draft.tip as string);
  const { path, text } = storedEvidence(change, { ...evidence, commit });
  await draft.write({ [path]: text, ...journalWith(change, delivery.replies) });
  const reason = `${change.state.name}: record that the checks pass`;
  await draft.commit(subject(reason), change.id);

  // What the judge refuses is the agent's to mend. What lies in the way in the work tree is the person's.
  const faults = await draft.judge();
  if (faults.length > 0) return findingsFailure(faults);
  const findings = await draft.publish(reason);
  if (findings.length > 0) return { refused: CANNOT_GO_ON, findings };
  const now = (await reader.record(await draft.view(), change.folder, trust)) as Change;
  branch.movedTo({ ...withEdits(tip, draft.tip as string, carried), change: now });
  return "done";
}

/** The person may be at work in their tree while the driver runs. */
async function editsInTheWay(
  { repo, again }: Drive,
  edits: Manifest,
): Promise<Refusal | undefined> {
  const present = pathsOf(edits).filter((path) => statOf(join(repo.top, path)));
  const paths = await uncommittedAt(repo, present);
  if (paths.length === 0) return undefined;
  const message = `An agent's finished work would overwrite your uncommitted edits in ${listSome(paths)}.`;
  const repair = "Commit or stash them. The agent's work is kept";
  return impossible(CANNOT_GO_ON, message, { actor: "human", repair, command: again });
}

function journalWith(
  { state, folder }: Change,
  replies: ReplyEntry[] = [],
): Record<string, string> {
  if (replies.length === 0) return {};
  const at = new Date().toISOString();
  const replied = replies.reduce((so, reply) => withEntry(so, { ...reply, at }), state);
  return { [`${folder}/state.json`]: formatJson(replied) };
}

function messageOf({ board }: Drive, { id, title, task, answer }: Delivery): string {
  const oneLine = (text: string) => text.replace(/[\p{Cc}\p{Cf}\s]+/gu, " ").trim();
  // The signer of a quick change is shown this paragraph.
  const [cause] = /^Cause: .+(\n.+)*/m.exec(answer) ?? [];
  const trailers = [task && `Task: ${task.id}`, `Agent: ${creditOf(board.get(id))}`];
  return [
    oneLine(title).slice(0, 100),
    cause && oneLine(cause).slice(0, 1000),
    trailers.flatMap((line) => (line ? oneLine(line) : [])).join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}
