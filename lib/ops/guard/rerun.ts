// `verify --rerun`: the approved checks and the trials of the tests, for CI.
import { Undecided } from "../../errors.ts";
import type { CheckListener } from "../../evidence/run-check.ts";
import { diffTrees, fileAt } from "../../git/trees.ts";
import type { Reader } from "../../store/read/reader.ts";
import { isResult, isVouch } from "../../workflow/approval.ts";
import type { Check } from "../../workflow/artifacts.ts";
import { isChange } from "../../workflow/change.ts";
import { skill } from "../../workflow/command-line.ts";
import type { Finding } from "../../workflow/finding.ts";
import { baselineOf } from "../../workflow/journal.ts";
import type { Manifest } from "../../workflow/manifest.ts";
import { codeOwnedBy, ownership } from "../../workflow/ownership.ts";
import {
  type Observation,
  observe,
  type Proven,
  reportedProof,
  vetoes,
} from "../../workflow/proving/observations.ts";
import { applicableChecks, openGrants } from "../../workflow/scope.ts";
import { type ReportedRun, reportRuns } from "../prove/evidence.ts";
import { failedRuns, likelyCauses } from "../prove/failures.ts";
import { allPassed, withRunner } from "../prove/runner.ts";
import { tryTests } from "../prove/trials.ts";
import type { MoveJudgement } from "../transaction/judge-landing.ts";

export interface Reran {
  runs: ReportedRun[];
  findings: Finding[];
  observations: Observation[];
  notices: string[];
}

/** One change's code, with the agent's reason for a warning about it. */
interface Arriving {
  manifest: Manifest;
  reason?: string;
  /** What its statement holds, where a later change has left it beyond trying. */
  recorded?: Proven;
}

const MEND = {
  actor: "agent",
  repair: "Fix the code in a change",
  command: skill("next"),
} as const;

export async function rerunChecks(
  reader: Reader,
  judgement: MoveJudgement,
  firstSetup: readonly string[],
  listener?: CheckListener,
): Promise<Reran> {
  const { repo, objects } = reader;
  const { span, coverage } = judgement;
  // Dependencies, submodules and carried files may come from the work tree.
  if ((await diffTrees(objects, await objects.commitId("HEAD"), span.head)).length > 0)
    throw new Undecided(`--rerun needs ${span.head} checked out.`);
  const { settings: signed } = coverage.policy;
  const settings = { ...signed, setup: [...firstSetup, ...signed.setup] };
  const { approved, arriving } = await readArriving(reader, judgement);
  const checks = applicableChecks(
    [...settings.checks, ...approved],
    await diffTrees(objects, span.start, span.head),
  );

  const job = { repo, commit: span.head, settings, role: "verifier", listener } as const;
  return withRunner(job, async (runner) => {
    const { results, findings } = await runner.run(checks);
    const reran: Reran = {
      runs: reportRuns(results),
      findings: [...findings, ...failedRuns(results, MEND)],
      observations: [],
      notices: await likelyCauses(repo, results, runner.checkout.absent),
    };
    if (checks.length === 0 || findings.length > 0 || !allPassed(results)) return reran;
    const controls = results.map(({ run }) => run);
    for (const { manifest, reason, recorded } of arriving) {
      const trials = recorded
        ? recorded.trials
        : await tryTests(runner, manifest, checks, controls);
      const observations = observe({ trials });
      reran.observations.push(...(recorded ? asSigned(observations, recorded) : observations));
      reran.findings.push(...vetoes({ trials, reason }, settings));
    }
    return reran;
  });
}

function asSigned(observations: Observation[], { by }: Proven): Observation[] {
  const source = by === "agent" ? "the agent reported" : "its signer saw";
  const remark = `That is what ${source} of an earlier change, whose files were edited since.`;
  return observations.map((one) => ({ ...one, text: `${one.text} ${remark}` }));
}

/** The checks that the new results were approved with, and their code. Older results' checks may be long obsolete. */
async function readArriving(
  reader: Reader,
  { span, coverage, trust }: MoveJudgement,
): Promise<{ approved: Check[]; arriving: Arriving[] }> {
  const signed = coverage.manifests
    .filter(({ flaw, name }) => !flaw && name !== undefined)
    .slice(span.target ? 0 : -1)
    .map(({ grant }) => grant);
  const records = await reader.openRecords(await reader.withPin(trust.root).view(span.head), trust);
  const open = records.filter(isChange);
  const unfinished = open.filter(({ state }) => coverage.uncovered.length > 0 && baselineOf(state));
  const grants = [...signed, ...unfinished.flatMap((change) => openGrants(change, trust))];

  const arriving: Arriving[] = unfinished.map((change) => {
    const manifest = codeOwnedBy(change, coverage.uncovered, ownership(open, trust));
    return { manifest, reason: reportedProof(change, manifest).reason };
  });
  for (const { manifest, proof } of signed.filter(isResult)) {
    const reason = proof?.reason;
    if (await standsAt(reader, span.head, manifest)) arriving.push({ manifest, reason });
    else if (proof) arriving.push({ manifest, reason, recorded: proof });
  }
  return {
    approved: grants.flatMap((grant) => (isVouch(grant) ? [] : (grant.checks ?? []))),
    arriving,
  };
}

/** Only then does undoing its edits give the old code, with nothing else undone. */
async function standsAt({ objects }: Reader, head: string, manifest: Manifest): Promise<boolean> {
  const present = await Promise.all(manifest.map(({ path }) => fileAt(objects, head, path)));
  return manifest.every((delta, index) => delta.new === present[index]);
}
