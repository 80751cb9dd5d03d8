import type { ArtifactValues } from "../artifacts.ts";
import type { ArtifactDefinition, ArtifactKind, Workflow } from "../definition.ts";
import { json } from "./json.ts";
import type { Kind } from "./kind.ts";
import { plan } from "./plan.ts";
import { review } from "./review.ts";
import { scope } from "./scope.ts";
import { screenshots } from "./screenshots.ts";
import { spec } from "./spec.ts";
import { text } from "./text.ts";
import { todo } from "./todo.ts";

const kinds: { [Name in ArtifactKind]: Kind<ArtifactValues[Name]> } = {
  spec,
  todo,
  scope,
  plan,
  review,
  json,
  text,
  screenshots,
};

export const kindOf = ({ kind }: ArtifactDefinition): Kind<unknown> => kinds[kind];

export const setsScope = (artifact: ArtifactDefinition) => kindOf(artifact).setsScope === true;

/** What `start` writes. Another tool writes an external artifact, unless the workflow has a template for it. */
export function templateFor(
  artifact: ArtifactDefinition,
  workflow: Workflow,
  request?: string,
): string | undefined {
  if (artifact.template !== undefined || artifact.external) return artifact.template;
  return kindOf(artifact).template?.({ file: artifact.file, workflow }, request);
}
