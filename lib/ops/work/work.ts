import { Undecided } from "../../errors.ts";
import { hasLinkedWorktrees } from "../../git/worktrees.ts";
import { strangersIn } from "../../judge/rules/record-files.ts";
import type { Unlanded } from "../../store/history/unlanded.ts";
import { formatJson } from "../../store/parse/json.ts";
import { type Change, isChange } from "../../workflow/change.ts";
import { type CommandLine, PROGRAM } from "../../workflow/command-line.ts";
import {
  ABANDONED,
  firstWritingIndex,
  gateStageIndex,
  RESULT,
  type Stage,
  stageIndex,
} from "../../workflow/definition.ts";
import { taskProgress } from "../../workflow/evidence-status.ts";
import { type Finding, isRefusal, type NextStep, type Refusal } from "../../workflow/finding.ts";
import { baselineOf, type JournalEntry, recordedStage, withEntry } from "../../workflow/journal.ts";
import type { Entry } from "../../workflow/manifest.ts";
import { ARCHIVE, archiveFolder, isUnder, openFolder } from "../../workflow/paths.ts";
import { isMultiAgent } from "../../workflow/proofs/plan-valid.ts";
import type { Code, Situation } from "../../workflow/proofs/proof.ts";
import { type Standing, staleGates, standingOf } from "../../workflow/standing.ts";
import { belowBookkeeping } from "../transaction/bookkeeping.ts";
import { Draft, subject } from "../transaction/draft.ts";
import type { Session } from "../transaction/session.ts";
import { absorbTip } from "./absorb.ts";
import { type Choice, chooseChange } from "./choose-change.ts";
import { explainMissing } from "./external/missing-artifacts.ts";
import { type Division, divide, type Holder, UNDIVIDED, withPlace } from "./parallel/division.ts";
import { readHolders } from "./parallel/holders.ts";
import { readCode, unlandedWith } from "./read-code.ts";
import { takeArtifacts } from "./take-artifacts.ts";
import { tidyArtifacts } from "./tidy-artifacts.ts";

export interface WorkOptions {
  /** Only look: git stores nothing. */
  readOnly?: boolean;
  /** Leave the artifacts on disk out. */
  committedOnly?: boolean;
  /** The time for new journal entries. */
  now?: string;
}

interface WorkedOut {
  change: Change;
  code: Code | undefined;
  standing: Standing;
  division?: Division;
}

/** One change being worked on in a draft: its artifacts as they are on disk, and any fall-back journalled. */
export class Work {
  /** Present once the change has reached a stage that writes. */
  code: Code | undefined;
  unlanded: Unlanded | undefined;
  /** The stage that it fell back from, if it did. */
  fellFrom: string | undefined;
  /** Why another tool's files, which are written, count as missing. */
  untaken: Finding[] = [];

  /** As the last commit has it. */
  readonly committed: Change;
  /** Empty unless its tasks run in parallel worktrees. */
  private holders: Holder[] = [];
  private worked: WorkedOut | undefined;

  private constructor(
    readonly session: Session,
    readonly draft: Draft,
    public change: Change,
    private now: string | undefined,
  ) {
    this.committed = change;
  }

  static async choose(
    session: Session,
    choice: Choice,
    options?: WorkOptions,
  ): Promise<Work | Refusal> {
    const change = await chooseChange(session, choice);
    return isRefusal(change) ? change : Work.open(session, change, options);
  }

  static async open(session: Session, change: Change, options: WorkOptions = {}): Promise<Work> {
    const work = new Work(session, new Draft(session.reader, session.head), change, options.now);
    const finished = isUnder(change.folder, ARCHIVE);
    if (finished) await work.moveTo(openFolder(change.state.name));
    const edited =
      !finished &&
      !options.committedOnly &&
      (await takeArtifacts(work.draft, change, !options.readOnly));
    if (finished || edited) await work.reload();
    else await work.readCode();
    await work.fallBack();
    if (change.workflow.folder && !finished && !options.committedOnly)
      work.untaken = await explainMissing(session, work.change, !options.readOnly);
    if (work.mayBeDivided) work.holders = await readHolders(session, work.change);
    return work;
  }

  get name(): string {
    return this.change.state.name;
  }

  get situation(): Situation {
    const { trust } = this.session;
    return {
      change: this.change,
      committed: this.committed,
      trust,
      policy: trust.current,
      code: this.code,
    };
  }

  /** Many steps ask, and only reading the change or its code again can alter the answer. */
  private get workedOut(): WorkedOut {
    const { change, code } = this;
    if (this.worked?.change !== change || this.worked.code !== code)
      this.worked = { change, code, standing: standingOf(this.situation) };
    return this.worked;
  }

  private get plainStanding(): Standing {
    return this.workedOut.standing;
  }

  get standing(): Standing {
    const { plainStanding: standing, division } = this;
    const causeOf = ({ rule, path }: Finding) =>
      this.untaken.find((cause) => cause.rule === rule && cause.path === path);
    const blockers = standing.blockers
      .map((finding) => causeOf(finding) ?? finding)
      .map((finding) => withPlace(division, finding))
      .map((finding) => ({ ...finding, next: this.aimed(finding.next) }));
    return { ...standing, blockers };
  }

  private get mayBeDivided(): boolean {
    const { repo, trust } = this.session;
    const isWriting = Boolean(this.plainStanding.stage.writes);
    return isWriting && isMultiAgent(this.change, trust) && hasLinkedWorktrees(repo);
  }

  get division(): Division {
    const { holders, change, code, workedOut } = this;
    if (holders.length === 0 || !code) return UNDIVIDED;
    workedOut.division ??= divide(holders, taskProgress(change, code.manifest));
    return workedOut.division;
  }

  /** Names this change in a command, where another could be meant. */
  aimed(next: NextStep): NextStep {
    const others =
      this.session.view.changes.size > (this.session.view.changes.has(this.name) ? 1 : 0);
    const { command } = next;
    if (!others || !command || !takesChange(command)) return next;
    return { ...next, command: command.with("--change", this.name) };
  }

  async reload(folder = this.change.folder): Promise<void> {
    const record = await this.session.reader.record(
      await this.draft.view(),
      folder,
      this.session.trust,
    );
    if (!record || !isChange(record))
      throw new Undecided(record?.problems[0]?.message ?? `${folder} cannot be read.`);
    this.change = record;
    await this.readCode();
  }

  /** Journal entries from here on get the present time. A person may have read for an hour. */
  resumeClock(): void {
    this.now = undefined;
  }

  private async readCode(): Promise<void> {
    const { workflow, state, folder } = this.change;
    const hasWritten =
      baselineOf(state) ||
      stageIndex(workflow, recordedStage(state)) >= firstWritingIndex(workflow);
    if (isUnder(folder, ARCHIVE) || !hasWritten) return;
    this.unlanded ??= await unlandedWith(this.session, this.draft);
    this.code = await readCode(this.session, this.change, this.unlanded);
  }

  /** Appends to the journal, and archives the change if that ends it. */
  async record({ event, stage, ...details }: Omit<JournalEntry, "at">): Promise<void> {
    const { state, workflow } = this.change;
    // Writing a date loads the time zones, which a command that only reads is spared.
    this.now ??= new Date().toISOString();
    const recorded = withEntry(state, { event, stage, at: this.now, ...details });
    if (stage === ABANDONED || stage === workflow.stages.at(-1)?.id) {
      // No gate is left that could sign them, and unsigned they cannot land. The history keeps them.
      const { trust } = this.session;
      const now = stage === ABANDONED ? Date.now() / 1000 : undefined;
      await this.draft.put(strangersIn(this.change, trust, now).map(({ path }) => [path, null]));
      await tidyArtifacts(this.session, this.draft, this.change);
      await this.moveTo(archiveFolder(state.id));
    }
    await this.draft.write({
      [`${this.change.folder}/state.json`]: formatJson(recorded),
    });
    await this.reload();
  }

  /** Journals the effective stage and voids stale approvals, so that restoring old files cannot bring them back. */
  async fallBack(): Promise<void> {
    const { workflow, state } = this.change;
    const standing = this.plainStanding;
    const finished = recordedStage(state) === workflow.stages.at(-1)?.id;
    const voids = [...new Set([...staleGates(this.situation), ...(finished ? [RESULT] : [])])];
    if (!standing.fellBack && voids.length === 0) return;
    const stage = workflow.stages[
      Math.min(standing.index, gateStageIndex(workflow, RESULT))
    ] as Stage;
    if (stage.id !== recordedStage(state)) this.fellFrom ??= recordedStage(state);
    await this.record({
      event: "fall_back",
      stage: stage.id,
      voids,
      reason: standing.blockers[0]?.message,
    });
  }

  private async moveTo(folder: string): Promise<void> {
    const from = this.change.folder;
    if (
      folder !== from &&
      (await this.session.reader.folderTree(await this.draft.view(), folder))
    ) {
      throw new Undecided(`Another change named ${this.name} is open. Finish or abandon it first.`);
    }
    const tree = await this.session.reader.folderTree(await this.draft.view(), from);
    const moves: [string, Entry][] = [
      [from, null],
      [folder, `040000 ${tree}`],
    ];
    await this.draft.put(moves);
    this.change = { ...this.change, folder };
  }

  /** The commit for a record to name. It has the same code as the tip, and no command will absorb it. */
  async lastingCommit(): Promise<string> {
    const tip = this.draft.tip ?? this.session.head;
    const below = await belowBookkeeping(this.session.repo, tip, this.change.id);
    return this.draft.finalId(below ?? tip);
  }

  /** Commits the draft as bookkeeping, in place of the last where that may go. */
  async commit(what: string): Promise<void> {
    const { session, draft, change } = this;
    if (!(await draft.hasEdits())) return;
    await absorbTip(session, draft, change);
    await draft.commit(subject(`${this.name}: ${what}`), change.id);
  }

  /** Commits the draft and moves the branch. */
  async publish(what: string): Promise<Finding[]> {
    await this.commit(what);
    return this.draft.publish(`${this.name}: ${what}`);
  }

  /** The same for a draft that may hold code. Such a commit absorbs nothing, and nothing absorbs it. */
  async publishCode(what: string): Promise<Finding[]> {
    await this.draft.commit(subject(`${this.name}: ${what}`));
    return this.publish(what);
  }
}

function takesChange({ program, args }: CommandLine): boolean {
  const aboutNoChange = args[0] === "start" || args[0] === "policy" || args[0] === "vouch";
  return program === PROGRAM && !aboutNoChange && !args.includes("--change");
}
