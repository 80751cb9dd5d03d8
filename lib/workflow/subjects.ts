import type { ScopeRequest, Spec } from "./artifacts.ts";
import type { Artifact, Change, GateContent } from "./change.ts";
import { categoriesOf, splitSubject, type Workflow } from "./definition.ts";
import { digestOf } from "./digest.ts";

export const PREVIEWS = "previews/";
/** Stands for whatever a spec says outside its categories. Every category's gate covers it. */
export const SHARED_PART = "*";

/** One category of a spec, or its shared part. Questions are in neither: see `answers.ts`. */
export function specPart(spec: Spec, categories: readonly string[], category: string): unknown {
  const { decisions = {}, questions: _, schema_version: __, $schema: ___, ...rest } = spec;
  if (category !== SHARED_PART) return decisions[category];

  const shared: [string, unknown][] = Object.entries(rest).filter(([, value]) => value !== "");
  const others = Object.entries(decisions).filter(([name]) => !categories.includes(name));
  if (others.length > 0) shared.push(["decisions", Object.fromEntries(others)]);
  return shared.length > 0 ? Object.fromEntries(shared) : undefined;
}

/** A preview belongs to the category that its name starts with, and otherwise to all. */
function previewsOf(
  files: Record<string, string>,
  categories: readonly string[],
  category: string,
): [string, string][] {
  return Object.entries(files).filter(([file]) => {
    if (!file.startsWith(PREVIEWS)) return false;
    const owner = categories.find((name) =>
      ["/", ".", "-"].some((mark) => file.startsWith(PREVIEWS + name + mark)),
    );
    return owner === undefined || owner === category;
  });
}

interface Sources {
  workflow: Workflow;
  artifacts: Record<string, Artifact>;
  files: Record<string, string>;
  requests: Record<string, ScopeRequest>;
}

/** The digest of each thing that one subject of a gate stands for. */
function digestsOf(subject: string, { workflow, artifacts, files }: Sources): [string, string][] {
  const { file, category } = splitSubject(subject);
  const artifact = artifacts[file];
  if (!category || !artifact?.value) return [[subject, artifact?.digest ?? "none"]];

  const spec = artifact.value as Spec;
  const categories = categoriesOf(workflow, file);
  const digests: [string, string][] = [];
  for (const name of [category, SHARED_PART]) {
    const part = specPart(spec, categories, name);
    if (part !== undefined || name !== SHARED_PART)
      digests.push([`${file}#${name}`, digestOf(part)]);
  }
  return [...digests, ...previewsOf(files, categories, category)];
}

/** What each gate would approve now. */
export function gateContents(sources: Sources): Pick<Change, "gates" | "basis"> {
  const { workflow, requests } = sources;
  const gates: Record<string, GateContent> = {};
  const earlier: string[] = [];
  let basis: string | undefined;
  for (const stage of workflow.stages) {
    if (stage.writes) basis ??= digestOf(earlier);
    // The gates of one stage do not build on each other.
    const ofThisStage: string[] = [];
    for (const { id, subjects: names = [] } of stage.gates ?? []) {
      const subjects = Object.fromEntries(names.flatMap((name) => digestsOf(name, sources)));
      const digest = digestOf([id, subjects, earlier]);
      gates[id] = { subjects, digest };
      ofThisStage.push(digest);
    }
    earlier.push(...ofThisStage);
  }
  for (const [id, request] of Object.entries(requests)) {
    const subjects = { [`requests/${id}.json`]: digestOf(request) };
    gates[id] = { subjects, digest: digestOf([id, subjects]) };
  }
  return { gates, basis: basis ?? "" };
}
