import type { ScopeRequest, Spec } from "./artifacts.ts";
import type { Artifact, GateContent } from "./change.ts";
import { categoriesOf, type Workflow } from "./definition.ts";
import { digestOf } from "./digest.ts";

export const PREVIEWS = "previews/";
/** Stands for whatever a spec says outside its categories. Every category's gate covers it. */
export const SHARED_PART = "*";

/** One category of a spec, or its shared part. Questions are working notes, and no gate covers them. */
export function specPart(spec: Spec, categories: readonly string[], category: string): unknown {
  const {
    decisions = {},
    questions: _,
    schema_version: __,
    $schema: ___,
    ...rest
  } = spec as Spec & Record<string, unknown>;
  if (category !== SHARED_PART) return decisions[category];
  const others = Object.entries(decisions).filter(([name]) => !categories.includes(name));
  const shared = Object.entries({
    ...rest,
    decisions: others.length > 0 ? Object.fromEntries(others) : "",
  });
  const filled = shared.filter(([, value]) => value !== "");
  return filled.length > 0 ? Object.fromEntries(filled) : undefined;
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

/** What each gate would approve now. */
export function gateContents({ workflow, artifacts, files, requests }: Sources): {
  gates: Record<string, GateContent>;
  basis: string;
} {
  const digestsOf = (subject: string): [string, string][] => {
    const [file = "", category] = subject.split("#");
    const artifact = artifacts[file];
    if (!category || !artifact?.value) return [[subject, artifact?.digest ?? "none"]];
    const categories = categoriesOf(workflow, file);
    const parts = [category, SHARED_PART].flatMap((name): [string, string][] => {
      const part = specPart(artifact.value as Spec, categories, name);
      return part === undefined && name === SHARED_PART
        ? []
        : [[`${file}#${name}`, digestOf(part)]];
    });
    return [...parts, ...previewsOf(files, categories, category)];
  };

  const gates: Record<string, GateContent> = {};
  const earlier: string[] = [];
  let basis: string | undefined;
  for (const stage of workflow.stages) {
    if (stage.writes) basis ??= digestOf(earlier);
    const contents = (stage.gates ?? []).map(({ id, subjects: names = [] }) => {
      const subjects = Object.fromEntries(names.flatMap(digestsOf));
      gates[id] = { subjects, digest: digestOf([id, subjects, earlier]) };
      return gates[id];
    });
    earlier.push(...contents.map(({ digest }) => digest));
  }
  for (const [id, request] of Object.entries(requests)) {
    const subjects = { [`requests/${id}.json`]: digestOf(request) };
    gates[id] = { subjects, digest: digestOf([id, subjects]) };
  }
  return { gates, basis: basis ?? "" };
}
