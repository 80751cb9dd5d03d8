// An agent can write evidence by hand, so the checks run again for the signer. But code that they have not read
// never runs with their rights: it runs in a sandbox, or else after the screen and a yes of its own.
import type { CheckListener } from "../../evidence/run-check.ts";
import { skill } from "../../workflow/command-line.ts";
import { RESULT } from "../../workflow/definition.ts";
import { type Finding, impossible, type Refusal } from "../../workflow/finding.ts";
import {
  isWarning,
  NOT_FOUND,
  observe,
  type Proven,
  reportedProof,
  vetoes,
} from "../../workflow/proving/observations.ts";
import type { EarlyChecks } from "../prove/early-checks.ts";
import { failedRuns, OTHER_CODE } from "../prove/failures.ts";
import type { Offered } from "../prove/offered.ts";
import {
  type Attempt,
  passedAll,
  runInSandbox,
  runOutside,
  type SignerRuns,
} from "../prove/signer-runs.ts";
import { diffsOf } from "../work/signed-code.ts";
import type { Work } from "../work/work.ts";
import {
  describeCommands,
  describeNotes,
  describeOutside,
  describePassed,
  describeWarnings,
  type ProofSections,
} from "./describe-proof.ts";
import { describeLeftOut } from "./own-edit.ts";
import type { Person, Section } from "./person.ts";

/** How long the screen waits for the sandbox, before the checks go on behind it. */
const GRACE_MS = 2000;

export interface Rerunning {
  work: Work;
  offered: Offered;
  person: Person;
  refused: string;
  declined: Refusal;
  key?: string;
  early?: EarlyChecks;
}

export class Rerun {
  /** What the person has been shown, and so what the statement holds. */
  shown: Proven;
  private readonly reported: Proven;
  private readonly stop = new AbortController();
  private attempt: Promise<Attempt> | undefined;
  /** The attempt's outcome, if it came before the screen. */
  private known: Attempt | undefined;
  private ended: Promise<unknown> | undefined;
  private isReading = false;

  constructor(private readonly job: Rerunning) {
    this.reported = reportedProof(job.work.change, job.offered.manifest);
    this.shown = this.reported;
  }

  /** The sandbox needs nothing of the person, so it works while the code is read. */
  start(): void {
    const { offered, early, key } = this.job;
    if (offered.settings.rerun === "ci") return;
    const watching = { listener: this.listener(), signal: this.stop.signal };
    const joinOrRun = async () => {
      const started = await early?.find(offered);
      if (started) return started.attempt;
      const attempt = runInSandbox(offered, key, watching);
      this.ended = attempt.catch(() => {});
      return attempt;
    };
    this.attempt = joinOrRun();
    // A failure shows when the screen needs the answer.
    this.attempt.catch(() => {});
  }

  async beforeScreen(): Promise<Refusal | undefined> {
    const { person } = this.job;
    if (!this.attempt) return undefined;
    const patience = new Promise<undefined>((resolve) => {
      if (person.reads) setTimeout(() => resolve(undefined), GRACE_MS).unref();
    });
    this.known = await Promise.race([this.attempt, patience]);
    this.isReading = true;
    if (!this.known || !("passed" in this.known)) return undefined;
    this.shown = this.combined(this.known.passed);
    return this.refusal(this.vetoes());
  }

  async sections(): Promise<ProofSections> {
    const { offered } = this.job;
    const diffs = await this.diffs();
    const checks =
      this.shown.by === "agent"
        ? describeCommands(`Checks, which ${this.whatComes()}`, offered.commands)
        : describePassed(offered, this.shown);
    return {
      warnings: [...describeWarnings(this.shown, diffs), ...(await describeLeftOut(this.job.work))],
      checks: [...checks, ...describeNotes(this.shown, diffs)],
    };
  }

  /** Between the yes and the key. */
  async afterScreen(): Promise<Refusal | undefined> {
    const { offered, person } = this.job;
    if (!this.attempt || this.shown.by !== "agent") return undefined;
    this.isReading = false;
    if (!this.known) person.tell?.("Waiting for the checks in the sandbox.");
    const attempt = await this.attempt;
    if ("passed" in attempt) return this.conclude(attempt.passed);

    const sections = describeOutside(offered, attempt.needsYes, attempt.failed);
    if (!(await this.ask("Run them outside a sandbox?", sections, true))) return this.notRun();
    return this.conclude(await runOutside(offered, { listener: person.checks }));
  }

  /** Ends whatever still runs, as after a no. */
  async close(): Promise<void> {
    this.stop.abort();
    await this.ended;
  }

  private notRun(): Refusal {
    const message =
      "The checks have not run again: to run them outside a sandbox needs a yes of its own.";
    return impossible("nothing was approved", message, {
      actor: "human",
      repair: "Read the code, then answer at a terminal, or beforehand with --unsandboxed",
      command: this.job.person.command,
    });
  }

  private whatComes(): string {
    if (!this.attempt) return "CI will run again";
    return this.known
      ? "have not run again yet: you will be asked next"
      : "are running again in a sandbox while you read";
  }

  /** Shows what was found after the screen, and asks again if that holds a warning which the screen did not. */
  private async conclude(runs: SignerRuns): Promise<Refusal | undefined> {
    const { offered, person, declined } = this.job;
    if (!passedAll(runs)) return this.refusal(this.failures(runs), runs.causes);
    const warningsOf = (proven: Proven) => observe(proven).filter(isWarning);
    const seen = new Set(warningsOf(this.shown).map(({ text }) => text));
    this.shown = this.combined(runs);
    const vetoed = this.refusal(this.vetoes());
    if (vetoed) return vetoed;

    const outcome = [...describePassed(offered, this.shown), ...describeNotes(this.shown, [])];
    if (warningsOf(this.shown).every(({ text }) => seen.has(text))) {
      person.show?.([...describeWarnings(this.shown, []), ...outcome]);
      return undefined;
    }
    const warnings = describeWarnings(this.shown, await this.diffs());
    return (await this.ask("Sign all the same?", [...warnings, ...outcome])) ? undefined : declined;
  }

  /** A failure that the agent saw counts too. Its word is good enough for a warning. */
  private combined({ proven }: SignerRuns): Proven {
    const flaky = new Set([...(proven.flaky ?? []), ...(this.reported.flaky ?? [])]);
    const found = { ...proven, flaky: flaky.size > 0 ? [...flaky] : undefined };
    return { ...found, reason: observe(found).some(isWarning) ? this.reported.reason : undefined };
  }

  private async ask(
    question: string,
    sections: Section[],
    leavesSandbox = false,
  ): Promise<boolean> {
    const { person, work } = this.job;
    const gates = [{ gate: RESULT, question, rank: 0, sections }];
    const title = `${work.name}: before you sign`;
    return (await person.decide({ title, gates, notices: [], leavesSandbox })).length > 0;
  }

  private diffs() {
    const { session, code } = this.job.work;
    return diffsOf(session, code?.manifest ?? []);
  }

  private vetoes(): Finding[] {
    const { offered, work } = this.job;
    return vetoes(this.shown, offered.settings).map((one) => ({
      ...one,
      next: work.aimed(one.next),
    }));
  }

  private failures({ results, findings }: SignerRuns): Finding[] {
    const { work, person } = this.job;
    const sendBack = work.aimed({
      actor: "human",
      repair: "The evidence says otherwise. Send it back",
      command: skill("reject", RESULT, "-m", "The checks fail"),
    });
    const setAside = {
      actor: "human",
      repair: "Commit them, or set them aside with git stash -u, then run",
      command: person.command,
    } as const;
    const readAgain = { actor: "human", repair: "Read it again", command: person.command } as const;
    const stepFor = (finding: Finding) => {
      if (finding === OTHER_CODE) return readAgain;
      if (finding.rule === "action-possible") return finding.next;
      // Only a check that must run in the work tree is stopped by what lies there.
      return results.length === 0 && finding.rule === "work-committed" ? setAside : sendBack;
    };
    const install = {
      actor: "human",
      repair:
        "A program was not found. Install the project's dependencies in this clone, or else send the result back. To try again",
      command: person.command,
    } as const;
    const lacksProgram = results.every(({ run }) => [0, NOT_FOUND].includes(run.exit_code));
    return [
      ...findings.map((finding) => ({ ...finding, next: stepFor(finding) })),
      ...failedRuns(results, lacksProgram ? install : sendBack),
    ];
  }

  private refusal(findings: Finding[], causes: string[] = []): Refusal | undefined {
    const note = [...causes, "Nothing was signed."].join("\n");
    return findings.length > 0 ? { refused: this.job.refused, findings, note } : undefined;
  }

  /** Progress, except while the person reads. A failure in the sandbox is no verdict, so it is shown later. */
  private listener(): CheckListener {
    const { checks } = this.job.person;
    return {
      started: (check, purpose) => this.isReading || checks?.started(check, purpose),
      output: (text) => this.isReading || checks?.output(text),
      finished: (result, purpose) =>
        this.isReading || result.run.exit_code !== 0 || checks?.finished(result, purpose),
    };
  }
}
