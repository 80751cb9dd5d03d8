import { commitsTouching } from "../../git/commits.ts";
import { diffTrees } from "../../git/trees.ts";
import type { ChangeGrant, ResultGrant } from "../../workflow/approval.ts";
import { isResult, scopeIn } from "../../workflow/approval.ts";
import { type Check, checkDetails, describeCheck } from "../../workflow/artifacts.ts";
import { artifactOfKind, artifactValue, type Change } from "../../workflow/change.ts";
import { artifactsOf, gatesFrom } from "../../workflow/definition.ts";
import { listSome } from "../../workflow/finding.ts";
import { isTraced } from "../../workflow/journal.ts";
import { kindOf } from "../../workflow/kinds/registry.ts";
import { pathsOf } from "../../workflow/manifest.ts";
import { isUnder, KIT } from "../../workflow/paths.ts";
import type { Settings } from "../../workflow/policy.ts";
import { policyInScope, scopeSources } from "../../workflow/scope.ts";
import { SHARED_PART } from "../../workflow/subjects.ts";
import { type Comment, standingRejection } from "../../workflow/trace/comments.ts";
import {
  inReadingOrder,
  tracedRequirements,
  untracedLists,
} from "../../workflow/trace/requirements.ts";
import { describeObligations, leftBehind, pathsTakenOver } from "../work/left-behind.ts";
import { diffsOf } from "../work/signed-code.ts";
import type { Work } from "../work/work.ts";
import { describeDestination, describeDiffs, describeSuperseded } from "./describe-code.ts";
import { describeHistory } from "./describe-history.ts";
import type { ProofSections } from "./describe-proof.ts";
import { describeQuestions, warnOfUnseenAnswers } from "./describe-questions.ts";
import { describeReplacements } from "./describe-replacements.ts";
import { describeComments, describeFindings, describePurpose } from "./describe-review.ts";
import { sinceLastLook } from "./describe-since.ts";
import type { Section } from "./person.ts";
import { detailed, listed } from "./person.ts";
import { checklistDetail, subjectDetails } from "./subject-details.ts";
import { outline, subjectTexts, titleOfText } from "./subject-texts.ts";

/** Front matter that holds the scope and the checks, which have sections of their own, and not a word more. */
const PLAIN_FRONT_MATTER =
  /^---\r?\n(?:(?:scope|checks):[^#\r\n]*\r?\n(?:-? [^#\r\n]*\r?\n)*)+---(?:\r?\n)+/;

/** Everything that a grant covers, read from the very objects that were digested. */
export async function describeGrant(
  work: Work,
  grant: ChangeGrant,
  proof?: ProofSections,
): Promise<Section[]> {
  const { change, draft, session } = work;
  const result = isResult(grant) ? grant : undefined;
  const present = await subjectTexts(session.reader, change, draft.tree, grant);
  const warnings = [
    ...(result ? await resultWarnings(work, result) : []),
    ...(result ? await warnOfOldScreenshots(work) : []),
    ...(await warnOfUnseenAnswers(work)),
    ...warning(
      "These may be meant as requirements, but nothing checks them",
      untracedLists(change),
    ),
    ...(await describeReplacements(work)),
    ...warning(
      "It undoes edits that other changes made after it was written",
      result && work.code?.undone,
    ),
  ];
  const aboveAllGates = [...warnings, ...describeComments(commentsFor(work))];
  const since = await sinceLastLook(work, grant, present);
  const checks = describeChecks(grant, session.trust.current.settings);
  if (!result) {
    return [
      ...aboveAllGates.map(asShared),
      ...since,
      ...describeFolder(change).map(asShared),
      ...describeSubjects(change, grant, present),
      ...describeQuestions(change, grant).map(asShared),
      ...detailed(listed("May write", scopeIn(grant)), { kind: "literal" }),
      ...listed(
        "Not allowed by this signature",
        policyInScope(scopeIn(grant), session.trust.current.settings).map(
          (path) => `${path} is policy, and an edit of it needs a policy approval`,
        ),
      ),
      ...checks,
    ];
  }

  const diffs = await diffsOf(session, result.manifest);
  const sections = [
    ...describeDestination(result, session.trust.current.settings),
    ...aboveAllGates,
    ...(await describeHistory(session, result.manifest)),
    ...since,
    ...describePurpose(change),
    ...describeReviewed(change, grant, present),
    ...describeQuestions(change, grant),
    ...(proof?.checks ?? []),
    ...describeSuperseded(result),
    ...describeDiffs(inReadingOrder(change, diffs, ({ path }) => path)),
  ];
  const isWarning = ({ kind }: Section) => kind === "warning";
  return [
    ...[...(proof?.warnings ?? []), ...sections.filter(isWarning)].map(asShared),
    ...sections.filter((one) => !isWarning(one)),
  ];
}

/** The agent picks the name and the project, so the signer sees where they lead. */
function describeFolder({ externalFolder }: Change): Section[] {
  return detailed(listed("Its documents lie in", externalFolder ? [externalFolder] : []), {
    kind: "literal",
  });
}

/** The comments that still stand, on any of the workflow's gates or any request for scope. */
function commentsFor({ change, session }: Work): Comment[] {
  const gates = [
    ...gatesFrom(change.workflow).map(({ id }) => id),
    ...Object.keys(change.requests),
  ];
  return gates.flatMap((id) => standingRejection(change, id, session.trust)?.comments ?? []);
}

/** A result's subjects. The review's verdicts and findings have sections of their own, and the rest of it is an outline. */
function describeReviewed(
  change: Change,
  grant: ChangeGrant,
  texts: Map<string, string>,
): Section[] {
  const file = artifactsOf(change.workflow).find(({ kind }) => kind === "review")?.file;
  const review = artifactValue(change, "review");
  if (!file || !review || !texts.has(file)) return describeSubjects(change, grant, texts);

  const hasVerdicts = isTraced(change.state) && tracedRequirements(change).length > 0;
  const leftOut = ["$schema", "schema_version", "findings", "reading_order"];
  if (hasVerdicts) leftOut.push("requirements");
  const unshown = Object.fromEntries(
    Object.entries(review).filter(([key]) => !leftOut.includes(key)),
  );
  const others = new Map([...texts].filter(([key]) => key !== file));
  return [
    { title: file, kind: "text", body: outline(unshown) },
    ...describeFindings(change),
    ...describeSubjects(change, grant, others),
  ];
}

const asShared = (section: Section): Section => ({ ...section, shared: true });

async function resultWarnings(
  { session, unlanded }: Work,
  result: ResultGrant,
): Promise<Section[]> {
  const sections: Section[] = [];
  const stillRun = (result.checks ?? []).map(checkDetails);
  for (const abandoned of await leftBehind(session, unlanded?.start)) {
    const unmet = describeObligations(abandoned, stillRun);
    if (unmet.length === 0) continue;
    const paths = await pathsTakenOver(session, abandoned.change, result.manifest, unlanded?.start);
    if (paths.length === 0) continue;
    const title = `The abandoned change ${abandoned.change.id} wrote ${listSome(paths)}, and left this behind`;
    sections.push(...warning(title, unmet));
  }
  const removed = result.removed_blockers;
  return [...sections, ...warning("Blocking findings that were removed, not resolved", removed)];
}

async function warnOfOldScreenshots({ change, draft, session }: Work): Promise<Section[]> {
  const folder = artifactOfKind(change, "screenshots")?.path;
  if (!folder) return [];
  const [taken] = await commitsTouching(session.repo, session.head, folder, { most: 1 });
  if (!taken) return [];
  const edited = pathsOf(await diffTrees(session.reader.objects, taken, draft.tree));
  // New pictures may be in the draft, and in no commit yet.
  if (edited.some((path) => isUnder(path, folder))) return [];
  const code = edited.filter((path) => !isUnder(path, KIT));
  if (code.length === 0) return [];
  return warning("The screenshots may show older code", [
    `Changed after their last commit: ${listSome(code)}`,
  ]);
}

function describeSubjects(
  change: Change,
  grant: ChangeGrant,
  texts: Map<string, string>,
): Section[] {
  const showsScope = scopeIn(grant) !== undefined;
  const sources = showsScope ? scopeSources(change.workflow) : [];
  const checklist = sources.find((source) => kindOf(source).syntax === "checklist")?.file;
  const details = subjectDetails(change, grant);
  return [...texts].map(([key, text]) => {
    const title = titleOfText(key);
    if (key !== checklist)
      return {
        title,
        kind: "text",
        body: text,
        shared: key === SHARED_PART,
        detail: details.get(key),
      };
    const body = text.replace(PLAIN_FRONT_MATTER, "");
    return { title, kind: "text", body, detail: checklistDetail(change, body) };
  });
}

function describeChecks(grant: ChangeGrant, settings: Settings): Section[] {
  const { checks } = grant;
  if (!checks) return [];
  const lines = [
    ...checks.map(checkLine),
    ...settings.checks.map((check) => `${checkLine(check)} (from the policy)`),
  ];
  return detailed(listed("Checks that will run on your machine", lines), { kind: "literal" });
}

function checkLine(check: Check): string {
  const details = checkDetails(check);
  const when = details.paths
    ? ` (only if the change touches ${details.paths.join(", ") || "nothing"})`
    : "";
  return describeCheck(details) + when + (details.timeout ? ` (at most ${details.timeout} s)` : "");
}

const warning = (title: string, lines: string[] | undefined) => listed(title, lines, "warning");
