// A workflow, as written in .skill/workflows/<name>.yaml.

export type ArtifactKind = "spec" | "todo" | "scope" | "plan" | "review" | "json" | "text";

export interface ArtifactDefinition {
  file: string;
  kind: ArtifactKind;
  /** For `json`: a JSON Schema's path inside `.skill/`. */
  schema?: string;
  /** The file lies in the workflow's `folder`, not in the change's. */
  external?: boolean;
  optional?: boolean;
  template?: string;
}

export interface Gate {
  id: string;
  question?: string;
  /** What it approves: `file`, or `file#category` for one category of a spec. */
  subjects?: string[];
  choices?: string[];
}

export interface Stage {
  id: string;
  /** One sentence for `next`. */
  summary?: string;
  prompt?: string;
  contract?: string;
  artifacts?: ArtifactDefinition[];
  gates?: Gate[];
  /** Code may change here, and leaving needs evidence. */
  writes?: boolean;
  /** The policy's size limit applies. */
  limited?: boolean;
  next?: string;
  end?: boolean;
}

export interface Workflow {
  name: string;
  description?: string;
  /** Where external artifacts lie. The first that exists is used; `{name}` is the change's name. */
  folder?: string[];
  /** Paths that are always in scope. */
  scope?: string[];
  /** In the order that a change goes through them. */
  stages: Stage[];
}

/** The gate that signs a change's manifest. */
export const RESULT = "result";
export const ABANDONED = "abandoned";

export const stageIndex = (workflow: Workflow, id: string) =>
  workflow.stages.findIndex((stage) => stage.id === id);
export const artifactsOf = (workflow: Workflow) =>
  workflow.stages.flatMap((stage) => stage.artifacts ?? []);
export const firstWritingIndex = (workflow: Workflow) =>
  workflow.stages.findIndex((stage) => stage.writes);

/** The gates of the stage at this index and of all later ones. */
export function gatesFrom(workflow: Workflow, index = 0): Gate[] {
  return workflow.stages.slice(index).flatMap((stage) => stage.gates ?? []);
}

export function gateStageIndex(workflow: Workflow, gate: string): number {
  return workflow.stages.findIndex((stage) => stage.gates?.some(({ id }) => id === gate));
}

export function categoriesOf(workflow: Workflow, file: string): string[] {
  const subjects = gatesFrom(workflow).flatMap((gate) => gate.subjects ?? []);
  return subjects
    .filter((subject) => subject.startsWith(`${file}#`))
    .map((subject) => subject.slice(file.length + 1));
}

export function externalFolders(workflow: Workflow, changeName: string): string[] {
  return (workflow.folder ?? []).map((pattern) => pattern.replaceAll("{name}", changeName));
}
