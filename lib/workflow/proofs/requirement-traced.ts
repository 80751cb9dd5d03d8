import type { ReviewFinding } from "../artifacts.ts";
import { artifactOfKind, artifactValue, type Change } from "../change.ts";
import { blank, skill } from "../command-line.ts";
import { firstWritingIndex, producedIn } from "../definition.ts";
import { type Finding, listSome } from "../finding.ts";
import { isTraced } from "../journal.ts";
import {
  isRequirementId,
  mistypedRequirements,
  tagsIn,
  tracedRequirements,
  verdictsOf,
} from "../trace/requirements.ts";
import { ADVANCE, type Code, type Proof } from "./proof.ts";

/** An issue's number, or a colour that can be no word: #12, #1a2b3c, #fff or #fafafa, but not #add or #e2e. */
const NO_TAG = /^(\d+|(?=.*\d)([0-9a-f]{2}){3,4}|([a-f]{1,2})\3\3)$/i;

const CONFIDENCES: unknown[] = ["high", "medium", "low"];

const GAPS = { spec: specGaps, todo: todoGaps, review: reviewGaps };

export const requirementTraced: Proof = (stage, { change, code }) => {
  const ids = tracedRequirements(change).map(({ id }) => id);
  if (!isTraced(change.state)) return [];
  return (["spec", "todo", "review"] as const).flatMap((kind) => {
    const artifact = producedIn(stage, kind) && artifactOfKind(change, kind);
    if (!artifact?.digest) return [];
    if (ids.length === 0 && kind !== "spec") return [];
    return GAPS[kind](change, ids, code).map(
      (gap): Finding => ({
        rule: "requirement-traced",
        path: artifact.path,
        message: `${artifact.path} ${gap}.`,
        next: { actor: "agent", repair: "Complete it, then run", command: ADVANCE },
      }),
    );
  });
};

function repeatsIn(ids: string[]): string[] {
  const seen = new Set<string>();
  return [...new Set(ids.filter((id) => seen.has(id) || !seen.add(id)))];
}

/** One gap for all the ids that share it, or none. */
function gap(ids: string[], describe: (list: string) => string): string[] {
  return ids.length > 0 ? [describe(listSome(ids, 20))] : [];
}

function specGaps(change: Change, ids: string[]): string[] {
  const malformed = ids.filter((id) => !isRequirementId(id)).map((id) => JSON.stringify(id));
  const requirements = tracedRequirements(change);
  const empty = requirements.flatMap(({ id, text }) => (text.trim() ? [] : id));
  const abstract = requirements.flatMap(({ id, example }) => (example ? [] : id));
  return [
    ...gap(
      mistypedRequirements(change),
      (list) => `needs an "id" and a "text" in ${list}, as in the rest of the list`,
    ),
    ...gap(malformed, (list) => `has the id ${list}: use letters and digits, joined by - _ or .`),
    ...gap(repeatsIn(ids), (list) => `gives two requirements the id ${list}`),
    ...gap(empty, (list) => `has no text for ${list}`),
    ...gap(abstract, (list) => `has no "example" for ${list}: give one as text, in real values`),
  ];
}

function todoGaps(change: Change, ids: string[]): string[] {
  const items = artifactValue(change, "todo")?.items ?? [];
  const tags = new Set(items.flatMap(({ text }) => tagsIn(text)));
  const known = new Set(ids);
  const asTag = (id: string) => `#${id}`;
  const unserved = ids.filter((id) => !tags.has(id)).map(asTag);
  const unknown = [...tags].filter((tag) => !known.has(tag) && !NO_TAG.test(tag)).map(asTag);
  return [
    ...gap(unserved, (list) => `has no item that serves ${list}: put each on its box's line`),
    ...gap(
      unknown,
      (list) => `names ${list}, which is no requirement: correct it, or put it in backticks`,
    ),
  ];
}

function reviewGaps(change: Change, ids: string[], code?: Code): string[] {
  const verdicts = verdictsOf(change);
  const named = verdicts.map(({ id }) => id);
  const judged = new Set(verdicts.flatMap(({ id, met }) => (met === undefined ? [] : id)));
  const known = new Set(ids);
  const unjudged = ids.filter((id) => !judged.has(id));
  const unknown = named.filter((id) => !known.has(id));
  const unshown = verdicts.flatMap(({ id, met, by }) => (met && !by ? id : []));
  return [
    ...gap(
      unjudged,
      (list) =>
        `gives no verdict on ${list}: under "requirements", each needs its "id", "met" (true or false) and "by"`,
    ),
    ...gap(unknown, (list) => `gives a verdict on ${list}, which is no requirement`),
    ...gap(repeatsIn(named), (list) => `gives two verdicts on ${list}`),
    ...gap(unshown, (list) => `does not say in "by" what shows that ${list} is met`),
    ...findingGaps(change),
    ...gap(
      code?.unknownPaths ?? [],
      (list) => `has a finding in ${list}, which is no file: give its "path" from the top, or none`,
    ),
  ];
}

/** A finding about no one file has no line to give. */
function findingGaps(change: Change): string[] {
  const findings = artifactValue(change, "review")?.findings ?? [];
  const open = findings.filter(({ status }) => status === "open");
  const isLine = (line: unknown) => Number.isInteger(line) && Number(line) > 0;
  const unplaced = open.filter(({ path, line }) => path !== undefined && !isLine(line));
  const unweighed = open.filter(({ confidence }) => !CONFIDENCES.includes(confidence));
  const titles = (some: ReviewFinding[]) => some.map(({ title }) => `"${title}"`);
  return [
    ...gap(titles(unplaced), (list) => `needs the number of a "line" in the finding ${list}`),
    ...gap(
      titles(unweighed),
      (list) => `needs a "confidence" of high, medium or low in the finding ${list}`,
    ),
  ];
}

export const requirementMet: Proof = (stage, { change }) => {
  const review = producedIn(stage, "review") && artifactValue(change, "review");
  if (!review || !isTraced(change.state)) return [];
  const known = new Set(tracedRequirements(change).map(({ id }) => id));
  const unmet = verdictsOf(change).filter(({ id, met }) => met === false && known.has(id));
  const messages = unmet.map(({ id }) => `The requirement ${id} is not met.`);

  const path = artifactOfKind(change, "review")?.path;
  const needsPhone = artifactOfKind(change, "screenshots") !== undefined;
  if (needsPhone && review.usable_on_phone === false)
    messages.push("The page is not usable on a phone, which no other merit outweighs.");
  const writing = change.workflow.stages[firstWritingIndex(change.workflow)]?.id;
  const findings = messages.map(
    (message): Finding => ({
      rule: "requirement-met",
      path,
      message,
      next: {
        actor: "agent",
        repair: "Go back, mend it, then review it again",
        command: skill("reopen", writing ?? blank("stage")),
      },
    }),
  );
  if (needsPhone && typeof review.usable_on_phone !== "boolean") {
    findings.push({
      rule: "requirement-met",
      path,
      message: `${path} does not say whether the page is "usable_on_phone": true or false.`,
      next: { actor: "agent", repair: "Try it at a phone's width, then run", command: ADVANCE },
    });
  }
  return findings;
};
