// A requirement runs from the spec, through the TODO items that serve it, to the review's verdict.
// The spec and the review may hold fields of any shape, so each field here is read for what it is.
import { artifactValue, type Change } from "../change.ts";
import { type Gate, splitSubject } from "../definition.ts";
import { isTraced } from "../journal.ts";

export interface Requirement {
  id: string;
  text: string;
  example?: string;
  /** An earlier change's requirement, as `change/id`. */
  replaces?: string;
}

export interface Verdict {
  id: string;
  met?: boolean;
  /** What shows it. */
  by?: string;
}

const ID = String.raw`[\p{L}\p{N}](?:[\p{L}\p{M}\p{N}_.-]*[\p{L}\p{M}\p{N}])?\p{M}*`;
// Unicode classes take milliseconds to compile, so these are made only for a text that needs them.
const wholeId = () => new RegExp(`^${ID}$`, "u");
const tag = () => new RegExp(String.raw`(?<![\w&/#])#(${ID})`, "gu");
const INLINE_CODE = /`[^`]*`/g;

export const isRequirementId = (id: string) => wholeId().test(id);

export function textIn(value: unknown): string | undefined {
  return (typeof value === "string" && value.trim()) || undefined;
}

export const fieldsOf = (value: unknown) => (value ?? {}) as Record<string, unknown>;

/** The shape that a new spec shows, for the agent to fill in. */
export const BLANK_REQUIREMENTS = [{ id: "", text: "", example: "" }];

export const isLeftBlank = (selected: unknown) =>
  JSON.stringify(selected) === JSON.stringify(BLANK_REQUIREMENTS);

const decisionsOf = (change: Change) =>
  Object.entries(artifactValue(change, "spec")?.decisions ?? {});

/** Empty unless every item of the selection has an id and a text. */
export function requirementsIn(selected: unknown): Requirement[] {
  if (!Array.isArray(selected) || isLeftBlank(selected)) return [];
  const requirements = selected.map(fieldsOf).flatMap(({ id, text, example, replaces }) => {
    if (typeof id !== "string" || typeof text !== "string") return [];
    return { id, text, example: textIn(example), replaces: textIn(replaces) };
  });
  return requirements.length === selected.length ? requirements : [];
}

const isRequirement = (item: unknown) => requirementsIn([item]).length > 0;

/** The items, such as "item 2 of behaviour", that keep the requirements beside them from being traced. */
export function mistypedRequirements(change: Change): string[] {
  return decisionsOf(change).flatMap(([category, { selected }]) => {
    if (!Array.isArray(selected) || !selected.some(isRequirement)) return [];
    return selected.flatMap((item, index) =>
      isRequirement(item) ? [] : `item ${index + 1} of ${category}`,
    );
  });
}

/**
 * A sentence for each list that seems meant as requirements, though no item is one. Any JSON is a valid decision, so
 * these are told and not refused. Beside lists that are traced, only an `example` shows that meaning.
 */
export function untracedLists(change: Change): string[] {
  if (!isTraced(change.state)) return [];
  const hasOthers = tracedRequirements(change).length > 0;
  const seemsMeant = (item: unknown) =>
    typeof item === "object" && item !== null && (!hasOthers || "example" in item);
  return decisionsOf(change).flatMap(([category, { selected }]) => {
    if (!Array.isArray(selected) || isLeftBlank(selected)) return [];
    if (selected.some(isRequirement) || !selected.some(seemsMeant)) return [];
    return `Nothing in ${category} is traced to a TODO item or a verdict: no item has both an "id" and a "text".`;
  });
}

/** The gate, among these, that approves the category of a requirement. */
export function gateOfRequirement(
  change: Change,
  id: string,
  gates: readonly Gate[],
): string | undefined {
  const holdsIt = (selected: unknown) => requirementsIn(selected).some((one) => one.id === id);
  const [category] = decisionsOf(change).find(([, { selected }]) => holdsIt(selected)) ?? [];
  if (category === undefined) return undefined;
  const isItsCategory = (subject: string) => splitSubject(subject).category === category;
  return gates.find(({ subjects }) => subjects?.some(isItsCategory))?.id;
}

/** The requirements that have ids, in every category. */
export function tracedRequirements(change: Change): Requirement[] {
  return decisionsOf(change).flatMap(([, { selected }]) => requirementsIn(selected));
}

/** The ids that a TODO item names, each as `#id`. */
export function tagsIn(text: string): string[] {
  if (!text.includes("#")) return [];
  const prose = text.normalize().replace(INLINE_CODE, " ");
  return [...prose.matchAll(tag())].map(([, id = ""]) => id);
}

export const withoutTags = (text: string) => (text.includes("#") ? text.replace(tag(), "") : text);

export function verdictsOf(change: Change): Verdict[] {
  const written = artifactValue(change, "review")?.requirements;
  if (!Array.isArray(written)) return [];
  return written.map(fieldsOf).flatMap(({ id, met, by }) => {
    if (typeof id !== "string") return [];
    return { id, met: typeof met === "boolean" ? met : undefined, by: textIn(by) };
  });
}

/** Each requirement with its verdict. A behaviour without ids is one requirement, under the change's name. */
export function judgedRequirements(change: Change): (Requirement & Verdict)[] {
  const verdicts = new Map(verdictsOf(change).map((verdict) => [verdict.id, verdict]));
  const traced = tracedRequirements(change);
  if (traced.length > 0) return traced.map((one) => ({ ...one, ...verdicts.get(one.id) }));

  const behaviour = artifactValue(change, "spec")?.decisions?.behaviour?.selected;
  if (!behaviour || isLeftBlank(behaviour)) return [];
  const points = [behaviour].flat().map((point) => textIn(point) ?? JSON.stringify(point));
  return [{ id: change.state.name, text: points.join("; ") }];
}

/** Why the change was made: the spec's word, or else the journal's. */
export function requestOf(change: Change): string | undefined {
  const recorded = change.state.journal.findLast(({ request }) => request)?.request;
  return textIn(artifactValue(change, "spec")?.request) ?? recorded;
}

export function causeOf({ state }: Change): string | undefined {
  return state.journal.findLast(({ cause }) => cause)?.cause;
}

/** The files that the reviewer ordered come first. The order can hide none. */
export function inReadingOrder<T>(
  change: Change,
  files: readonly T[],
  pathOf: (file: T) => string,
): T[] {
  const written = artifactValue(change, "review")?.reading_order;
  const order: unknown[] = Array.isArray(written) ? written : [];
  const places = new Map(order.map((path, place) => [textIn(path)?.replace(/^\.\//, ""), place]));
  const placeOf = (file: T) => places.get(pathOf(file).normalize()) ?? order.length;
  return files.toSorted((a, b) => placeOf(a) - placeOf(b));
}
