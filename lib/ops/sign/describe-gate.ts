import { commitsTouching } from "../../git/commits.ts";
import { entryAt, folderId, listFiles } from "../../git/trees.ts";
import { textPatch } from "../../store/history/diffs.ts";
import type { Reader } from "../../store/read/reader.ts";
import type { ChangeGrant, ResultGrant } from "../../workflow/approval.ts";
import { type Approval, grantFor, isResult, manifestOf, scopeIn } from "../../workflow/approval.ts";
import { type Check, checkDetails, describeCheck, type Spec } from "../../workflow/artifacts.ts";
import { artifactValue, type Change, isChange } from "../../workflow/change.ts";
import { artifactsOf, categoriesOf, gatesFrom, splitSubject } from "../../workflow/definition.ts";
import { canonical } from "../../workflow/digest.ts";
import { listSome } from "../../workflow/finding.ts";
import { lastApproval } from "../../workflow/gates.ts";
import { isTraced } from "../../workflow/journal.ts";
import { kindOf } from "../../workflow/kinds/registry.ts";
import { oidOf } from "../../workflow/manifest.ts";
import { openFolder } from "../../workflow/paths.ts";
import type { Settings } from "../../workflow/policy.ts";
import { scopeSources } from "../../workflow/scope.ts";
import { PREVIEWS, SHARED_PART, specPart } from "../../workflow/subjects.ts";
import { type Comment, standingRejection } from "../../workflow/trace/comments.ts";
import { inReadingOrder, tracedRequirements } from "../../workflow/trace/requirements.ts";
import type { Session } from "../transaction/session.ts";
import { describeObligations, leftBehind, pathsTakenOver } from "../work/left-behind.ts";
import { diffsOf } from "../work/signed-code.ts";
import type { Work } from "../work/work.ts";
import { codeSince, describeDiffs, describeSuperseded } from "./describe-code.ts";
import { describeHistory } from "./describe-history.ts";
import { describeQuestions, questionsSince, warnOfUnseenAnswers } from "./describe-questions.ts";
import {
  describeComments,
  describeFindings,
  describePurpose,
  screenshotLine,
} from "./describe-review.ts";
import type { Section } from "./person.ts";
import { listed } from "./person.ts";

const SHARED_TITLE = "For every category";
/** Front matter that holds the scope and the checks, which have sections of their own, and not a word more. */
const PLAIN_FRONT_MATTER =
  /^---\r?\n(?:(?:scope|checks):[^#\r\n]*\r?\n(?:-? [^#\r\n]*\r?\n)*)+---(?:\r?\n)+/;

/** Everything that a grant covers, read from the very objects that were digested. */
export async function describeGrant(work: Work, grant: ChangeGrant): Promise<Section[]> {
  const { change, draft, session } = work;
  const result = isResult(grant) ? grant : undefined;
  const present = await subjectTexts(session.reader, change, draft.tree, grant);
  const warnings = [
    ...(result ? await resultWarnings(work, result) : []),
    ...(await warnOfUnseenAnswers(work)),
  ];
  const aboveAllGates = [...warnings, ...describeComments(commentsFor(work, grant.gate))];
  const since = await sinceLastLook(work, grant, present);
  const checks = describeChecks(grant, session.trust.current.settings);
  if (!result) {
    return [
      ...aboveAllGates.map(asShared),
      ...since,
      ...describeSubjects(change, grant, present),
      ...describeQuestions(change, grant).map(asShared),
      ...listed("May write", scopeIn(grant)),
      ...checks,
    ];
  }

  const diffs = await diffsOf(session, result.manifest);
  const sections = [
    ...aboveAllGates,
    ...(await describeHistory(session, result.manifest)),
    ...since,
    ...describePurpose(change),
    ...describeReviewed(change, grant, present),
    ...describeQuestions(change, grant),
    ...checks,
    ...describeSuperseded(result),
    ...describeDiffs(inReadingOrder(change, diffs, ({ path }) => path)),
  ];
  const isWarning = ({ kind }: Section) => kind === "warning";
  return [
    ...sections.filter(isWarning).map(asShared),
    ...sections.filter((one) => !isWarning(one)),
  ];
}

/** The comments that still stand, on this gate or on any of the workflow's. */
function commentsFor({ change, session }: Work, gate: string): Comment[] {
  const gates = new Set([...gatesFrom(change.workflow).map(({ id }) => id), gate]);
  return [...gates].flatMap((id) => standingRejection(change, id, session.trust)?.comments ?? []);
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
  const others = new Map([...texts].filter(([title]) => title !== file));
  return [
    { title: file, kind: "text", body: outline(unshown) },
    ...describeFindings(change),
    ...describeSubjects(change, grant, others),
  ];
}

/** What changed since the person last rejected or approved this gate. */
async function sinceLastLook(
  work: Work,
  grant: ChangeGrant,
  present: Map<string, string>,
): Promise<Section[]> {
  const { change, session } = work;
  const { repo, trust } = session;
  const { seen, index = 0 } = standingRejection(change, grant.gate, trust) ?? {};
  if (!seen) {
    const earlier = lastApproval(change, grant.gate);
    return earlier ? changesSince(work, earlier, grant, present) : [];
  }

  const sections: Section[] = [];
  if (seen.digest !== grant.digest) {
    const before = await textsWhenRejected(session, change, grant.gate, index);
    sections.push(...(await describeEdits(repo, before, present, "Changed since the last look")));
  }
  // A signed answer that has changed since must still be pointed out.
  const approval = lastApproval(change, grant.gate);
  const signed = approval && grantFor(approval, grant.gate);
  if (signed) sections.push(...questionsSince(change, signed));

  const title = "Code changed since the last look";
  const manifest = manifestOf(grant);
  if (manifest && seen.manifest) {
    const { generated } = trust.current.settings;
    sections.push(...(await codeSince(repo, seen.manifest, manifest, generated, title)));
  } else if (manifest)
    sections.push(...listed(title, ["Too many files to compare, so read it all."]));
  return sections.length > 0
    ? sections
    : listed("Unchanged since the last look", ["What you rejected has not been edited."]);
}

/** What a gate covered in the commit that journalled its rejection, if that is still in the history. */
async function textsWhenRejected(
  { repo, reader, trust, head }: Session,
  change: Change,
  gate: string,
  index: number,
): Promise<Map<string, string> | undefined> {
  const folder = openFolder(change.state.name);
  const digest = change.state.journal[index]?.seen?.digest;
  for (const commit of await commitsTouching(repo, head, `${folder}/state.json`)) {
    const record = await reader.record(await reader.view(commit), folder, trust);
    if (!record || !isChange(record)) continue;
    if (record.id !== change.id || record.state.journal.length <= index) break;
    const content = record.gates[gate];
    if (content && content.digest === digest)
      return subjectTexts(reader, record, commit, { gate, ...content });
  }
  return undefined;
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

function describeSubjects(
  change: Change,
  grant: ChangeGrant,
  texts: Map<string, string>,
): Section[] {
  const showsScope = scopeIn(grant) !== undefined;
  const sources = showsScope ? scopeSources(change.workflow) : [];
  const checklist = sources.find((source) => kindOf(source).syntax === "checklist")?.file;
  return [...texts].map(([title, body]) => ({
    title,
    kind: "text",
    body: title === checklist ? body.replace(PLAIN_FRONT_MATTER, "") : body,
    shared: title === SHARED_TITLE,
  }));
}

function describeChecks(grant: ChangeGrant, settings: Settings): Section[] {
  const { checks } = grant;
  if (!checks) return [];
  if (isResult(grant)) {
    const title =
      settings.rerun === "ci"
        ? "Checks, which CI will run again"
        : "Checks, which passed again just now";
    return listed(title, checks.map(checkLine));
  }
  const lines = [
    ...checks.map(checkLine),
    ...settings.checks.map((check) => `${checkLine(check)} (from the policy)`),
  ];
  return listed("Checks that will run on your machine", lines);
}

function checkLine(check: Check): string {
  const details = checkDetails(check);
  const when = details.paths
    ? ` (only if the change touches ${details.paths.join(", ") || "nothing"})`
    : "";
  return describeCheck(details) + when + (details.timeout ? ` (at most ${details.timeout} s)` : "");
}

const warning = (title: string, lines: string[] | undefined) => listed(title, lines, "warning");

export async function subjectTexts(
  reader: Reader,
  change: Change,
  tree: string | undefined,
  grant: ChangeGrant,
): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  const previews: string[] = [];
  for (const subject of Object.keys(grant.subjects ?? {})) {
    const { file, category } = splitSubject(subject);
    const artifact = change.artifacts[file];
    const definition = artifactsOf(change.workflow).find((one) => one.file === file);
    if (subject.startsWith(PREVIEWS)) {
      const blob = oidOf(change.files[subject] ?? "");
      previews.push(`${change.folder}/${subject} (${blob.slice(0, 8)})`);
    } else if (!artifact || !definition) {
      texts.set("Why", change.requests[grant.gate]?.reason ?? "");
    } else if (category) {
      const categories = categoriesOf(change.workflow, file);
      const part = specPart((artifact.value ?? {}) as Spec, categories, category);
      const title = category === SHARED_PART ? SHARED_TITLE : category;
      texts.set(title, outline(soleSelection(part) ?? part));
    } else if (definition.kind === "screenshots") {
      const lines = (artifactValue(change, "screenshots") ?? []).map((picture) => {
        const blob = oidOf(change.files[picture.file] ?? "");
        return `${screenshotLine(change, picture)} ${blob.slice(0, 8)}`;
      });
      texts.set("Screenshots: open them before you sign", lines.join("\n"));
    } else if (kindOf(definition).outlined) {
      const meaning = kindOf(definition).meaning?.(artifact.value) ?? artifact.value;
      texts.set(
        file,
        outline({ ...(meaning as object), $schema: undefined, schema_version: undefined }),
      );
    } else {
      for (const [name, text] of await fileTexts(reader, tree, artifact.path, file))
        texts.set(name, text);
    }
  }
  if (previews.length > 0) texts.set("Previews: open them before you sign", previews.join("\n"));
  return texts;
}

/** The text of a file, or of each file in a folder, by a title that starts with `name`. */
async function fileTexts(
  { objects }: Reader,
  tree: string | undefined,
  path: string,
  name: string,
): Promise<[string, string][]> {
  const entry = await entryAt(objects, tree, path);
  if (!entry) return [];
  const textOf = async (file: string) => {
    const { body } = await objects.require(oidOf(file));
    return body
      .toString()
      .replace(/^\uFEFF/, "")
      .trim();
  };
  const folder = folderId(entry);
  if (!folder) return [[name, await textOf(entry)]];
  const files = Object.entries(await listFiles(objects, folder));
  return Promise.all(files.map(async ([inner, file]) => [`${name}/${inner}`, await textOf(file)]));
}

/** A decision that holds nothing but what was selected needs no label. */
function soleSelection(part: unknown): unknown {
  const { selected, ...rest } = (part ?? {}) as { selected?: unknown };
  return Object.keys(rest).length === 0 ? selected : undefined;
}

/** JSON as indented lines. */
function outline(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value ?? "nothing");
  const indented = (inner: unknown) => outline(inner).replaceAll("\n", "\n  ");
  const isBlock = (inner: unknown) =>
    typeof inner === "object" && inner !== null && Object.keys(inner).length > 0;
  const lines = Array.isArray(value)
    ? value.map((inner) => `- ${indented(inner)}`)
    : Object.entries(value).flatMap(([key, inner]) =>
        inner === undefined ? [] : [`${key}:${isBlock(inner) ? "\n  " : " "}${indented(inner)}`],
      );
  return lines.join("\n") || "none";
}

export async function changesSince(
  { change, session }: Pick<Work, "change" | "session">,
  earlier: Approval,
  grant: ChangeGrant,
  present: Map<string, string>,
): Promise<Section[]> {
  const { repo } = session;
  const then = grantFor(earlier, grant.gate) as ChangeGrant;
  const sections = questionsSince(change, then);
  if (canonical(then.subjects) !== canonical(grant.subjects)) {
    const before = await textsWhenSigned(session, change, earlier, then);
    sections.push(
      ...(await describeEdits(repo, before, present, "Changed since the last approval")),
    );
  }
  const [signedCode, presentCode] = [manifestOf(then), manifestOf(grant)];
  if (signedCode && presentCode)
    sections.push(
      ...(await codeSince(repo, signedCode, presentCode, session.trust.current.settings.generated)),
    );
  return sections.length > 0
    ? sections
    : listed("Unchanged since the last approval", [
        "It needs renewing because of what happened around it.",
      ]);
}

/** What an approval's screen showed, if the commit that brought it is still in the history. */
async function textsWhenSigned(
  { repo, reader, trust, head }: Session,
  change: Change,
  approval: Approval,
  grant: ChangeGrant,
): Promise<Map<string, string> | undefined> {
  const folder = openFolder(change.state.name);
  const statement = `${folder}/${approval.file}`;
  const [commit] = await commitsTouching(repo, head, statement, { oldestFirst: true });
  if (!commit) return undefined;
  const record = await reader.record(await reader.view(commit), folder, trust);
  if (!record || !isChange(record) || record.gates[grant.gate]?.digest !== grant.digest)
    return undefined;
  return subjectTexts(reader, record, commit, grant);
}

async function describeEdits(
  repo: Session["repo"],
  before: Map<string, string> | undefined,
  present: Map<string, string>,
  changed: string,
): Promise<Section[]> {
  if (!before)
    return warning(changed, ["That version is no longer in the history, so read it all."]);
  const sections: Section[] = [];
  for (const title of new Set([...before.keys(), ...present.keys()])) {
    const old = before.get(title) ?? "";
    const now = present.get(title) ?? "";
    if (old === now) continue;
    sections.push({
      title: `${changed}: ${title}`,
      kind: "diff",
      body: await textPatch(repo, old, now),
    });
  }
  return sections;
}
