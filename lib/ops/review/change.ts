import type { Coverage } from "../../judge/coverage/facts.ts";
import { isAmong, questionsOf } from "../../workflow/answers.ts";
import { grantFor, isResult } from "../../workflow/approval.ts";
import type { ReviewFinding } from "../../workflow/artifacts.ts";
import { artifactValue, type Change } from "../../workflow/change.ts";
import { ABANDONED, artifactsOf, firstWritingIndex, RESULT } from "../../workflow/definition.ts";
import type { Finding } from "../../workflow/finding.ts";
import { lastApproval, unsignedQuestions } from "../../workflow/gates.ts";
import { recordedStage } from "../../workflow/journal.ts";
import { setsScope } from "../../workflow/kinds/registry.ts";
import { type Manifest, pathsOf } from "../../workflow/manifest.ts";
import { ARCHIVE, isUnder } from "../../workflow/paths.ts";
import { policyNamedBy } from "../../workflow/policy-chain.ts";
import type { Code } from "../../workflow/proofs/proof.ts";
import { standingOf } from "../../workflow/standing.ts";
import { type Comment, commentsIn } from "../../workflow/trace/comments.ts";
import {
  causeOf,
  fieldsOf,
  inReadingOrder,
  judgedRequirements,
  type Requirement,
  requestOf,
  requirementsIn,
  type Verdict,
} from "../../workflow/trace/requirements.ts";
import { screenshotLine } from "../sign/describe-review.ts";
import { changesSince } from "../sign/describe-since.ts";
import type { Section } from "../sign/person.ts";
import { outlineOfAny, subjectTexts, titleOfText } from "../sign/subject-texts.ts";
import { type GateStatus, gateStatus } from "../status/status.ts";
import type { Session } from "../transaction/session.ts";
import { type CodeReport, reportCode } from "./code.ts";
import { lastStageIndex, type StageNode, stageNodes } from "./graph.ts";
import { type StoryEvent, storyOf } from "./story.ts";
import { type ProofReport, reportProof, reportWork, type WorkReport } from "./tasks.ts";

export interface GateReport extends GateStatus {
  /** Whether it approves what was asked, rather than a plan or a result. */
  requirement: boolean;
  /** What it covers, as that reads now. */
  content: {
    title: string;
    body: string;
    /** Where it holds traced requirements: what it says besides them, which may be nothing. */
    rest?: string;
  }[];
  changed_since: Section[];
}

export interface ChangeReport extends WorkReport {
  name: string;
  id: string;
  workflow: string;
  status: "open" | "complete" | "abandoned";
  stage: string;
  stages: StageNode[];
  blockers: Finding[];
  request?: string;
  cause?: string;
  requirements: (Requirement & Verdict)[];
  comments: Comment[];
  screenshots: string[];
  questions: { question: string; answer?: string; fallback?: string; signed: boolean }[];
  gates: GateReport[];
  summary?: string;
  findings: ReviewFinding[];
  /** Blocking findings that were deleted rather than resolved. */
  removed_blockers: string[];
  proof: ProofReport;
  code: CodeReport;
  /** Edits of a complete change's files that no approval covers. */
  code_since: CodeReport;
  story: StoryEvent[];
}

/** The range, as every part of a review sees it. */
export interface Reviewed {
  session: Session;
  coverage: Coverage;
  deltas: Manifest;
  /** Uncovered code that no open change accounts for. */
  loose: Manifest;
}

/** `code` is an open change's, once it has written. */
export async function reportChange(
  reviewed: Reviewed,
  change: Change,
  code?: Code,
): Promise<ChangeReport> {
  const { session, coverage, deltas, loose } = reviewed;
  const { repo, trust } = session;
  const { state, workflow } = change;
  const ending = recordedStage(state) === ABANDONED ? "abandoned" : "complete";
  const status = isUnder(change.folder, ARCHIVE) ? ending : "open";
  const standing =
    status === "open" ? standingOf({ change, trust, policy: trust.current, code }) : undefined;

  const signed = coverage.manifests.find(({ id }) => id === change.id);
  const manifest = code?.manifest ?? signed?.grant.manifest ?? [];
  const approval = signed && lastApproval(change, RESULT);
  const policy = (approval && policyNamedBy(trust, approval)) ?? trust.current;
  const approvedPaths = new Set(pathsOf(signed?.grant.manifest ?? []));
  const edited = loose.filter(({ path }) => approvedPaths.has(path));
  const [gates, codeReport, codeSince] = await Promise.all([
    Promise.all(Object.keys(change.gates).map((gate) => reportGate(session, change, gate, code))),
    reportCode(repo, manifest, deltas),
    reportCode(repo, edited),
  ]);
  // The target judges a result by its own policy, and by the code that arrives.
  const reason =
    signed?.flaw?.text ?? (edited.length > 0 ? "the code changed after approval" : undefined);
  const whileUnapproved = signed?.flaw?.code === "awaits-signers" ? "pending" : "stale";
  const result: Partial<GateReport> | undefined = signed && {
    status: reason ? whileUnapproved : "approved",
    people: signed.people,
    reason,
    changed_since: [],
  };

  const review = artifactValue(change, "review");
  const screenshots = artifactValue(change, "screenshots") ?? [];
  const diffs = inReadingOrder(change, codeReport.diffs, ({ path }) => path);
  return {
    name: state.name,
    id: change.id,
    workflow: state.workflow,
    status,
    stage: standing?.stage.id ?? recordedStage(state),
    stages: stageNodes(workflow, standing?.index ?? lastStageIndex(change)),
    blockers: standing?.blockers ?? [],
    request: requestOf(change),
    cause: causeOf(change),
    requirements: judgedRequirements(change),
    comments: commentsIn(state),
    screenshots: screenshots.map((picture) => screenshotLine(change, picture)),
    questions: reportQuestions(change, session),
    gates: gates.map((gate) => (gate.gate === RESULT && result ? { ...gate, ...result } : gate)),
    ...reportWork(change, policy, manifest),
    summary: review?.summary || undefined,
    findings: review?.findings ?? [],
    removed_blockers: (signed && isResult(signed.grant) && signed.grant.removed_blockers) || [],
    code: { ...codeReport, diffs },
    code_since: codeSince,
    proof: reportProof(
      change,
      manifest,
      signed && isResult(signed.grant) ? signed.grant.proof : undefined,
    ),
    story: storyOf(change, trust),
  };
}

function reportQuestions(change: Change, { trust }: Session): ChangeReport["questions"] {
  const isUnsigned = isAmong(unsignedQuestions(change, trust, Object.keys(change.gates)));
  return questionsOf(change).map((one) => {
    const { question, answer, fallback } = one;
    return { question, answer, fallback, signed: !isUnsigned(one) };
  });
}

async function reportGate(
  session: Session,
  change: Change,
  gate: string,
  code?: Code,
): Promise<GateReport> {
  const status = gateStatus({ change, code, session }, gate);
  const { digest = "", subjects = {} } = change.gates[gate] ?? {};
  const readable = Object.fromEntries(
    Object.entries(subjects).filter(([, content]) => content !== "none"),
  );
  const texts = await subjectTexts(session.reader, change, session.head, {
    gate,
    digest,
    subjects: readable,
  });

  const earlier = status.status === "stale" ? lastApproval(change, gate) : undefined;
  const grant = { gate, digest, subjects, manifest: gate === RESULT ? code?.manifest : undefined };
  const then = earlier && grantFor(earlier, gate);
  const comparable =
    then && !Object.keys(then.subjects ?? {}).some((name) => isUnreadable(change, name));
  const { stages } = change.workflow;
  const firstGates = stages
    .slice(0, firstWritingIndex(change.workflow))
    .find(({ gates }) => gates?.length)?.gates;
  const isPlan = artifactsOf(change.workflow).some(
    (artifact) => setsScope(artifact) && artifact.file in subjects,
  );
  return {
    ...status,
    requirement: texts.size > 0 && (firstGates ?? []).some(({ id }) => id === gate) && !isPlan,
    content: [...texts].map(([key, body]) => ({
      title: titleOfText(key),
      body,
      rest: restOf(change, key),
    })),
    changed_since:
      earlier && comparable ? await changesSince({ change, session }, earlier, grant, texts) : [],
  };
}

/** A decision less its traced requirements. Any further field of one stays, under its id. */
function restOf(change: Change, category: string): string | undefined {
  const { selected, ...rest } = fieldsOf(artifactValue(change, "spec")?.decisions?.[category]);
  if (requirementsIn(selected).length === 0) return undefined;
  const further = (selected as unknown[]).flatMap((item) => {
    const { id, text: _, example: __, replaces: ___, ...fields } = fieldsOf(item);
    return Object.keys(fields).length > 0 ? [[id, fields]] : [];
  });
  return [rest, Object.fromEntries(further)].map(outlineOfAny).filter(Boolean).join("\n");
}

/** An invalid file has no content to compare, and the blockers say why. */
const isUnreadable = ({ artifacts }: Change, subject: string) =>
  Boolean(artifacts[subject.split("#")[0] ?? ""]?.problems.length);
