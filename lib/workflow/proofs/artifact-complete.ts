import type { Plan, Review, Spec, Todo } from "../artifacts.ts";
import type { Change } from "../change.ts";
import { type ArtifactDefinition, artifactsOf, categoriesOf } from "../definition.ts";
import type { Finding } from "../finding.ts";
import { setsScope, statedScope } from "../scope.ts";
import { ADVANCE, type Proof, type Situation } from "./proof.ts";

export const artifactComplete: Proof = (stage, situation) =>
  (stage.artifacts ?? []).flatMap((definition): Finding[] => {
    const artifact = situation.change.artifacts[definition.file];
    if (!artifact || artifact.problems.length > 0) return artifact?.problems ?? [];
    const missing = definition.optional ? [] : ["is missing"];
    return (artifact.digest ? gaps(definition, artifact.value, situation) : missing).map((gap) => ({
      rule: "artifact-complete",
      path: artifact.path,
      message: `${artifact.path} ${gap}.`,
      next: { actor: "agent", repair: "Complete it, then run", command: ADVANCE },
    }));
  });

function gaps(
  definition: ArtifactDefinition,
  value: unknown,
  { change, policy }: Situation,
): string[] {
  const found: string[] = [];
  const { kind } = definition;
  if (kind === "spec") {
    const undecided = categoriesOf(change.workflow, definition.file).filter((category) =>
      isBlank((value as Spec).decisions?.[category]?.selected),
    );
    if (undecided.length > 0) found.push(`selects nothing for ${undecided.join(", ")}`);
  }
  if (kind === "todo" && (value as Todo).items.length === 0)
    found.push('has no item such as "- [ ] Write the exporter"');
  if (kind === "plan" && (value as Plan).tasks.length === 0) found.push("has no task");
  if (kind === "review" && isBlank((value as Review).summary)) found.push("has no summary");
  if (kind === "text" && !value) found.push("is empty");
  if (isLastScopeSource(change, definition)) {
    const { scope, checks } = statedScope(change);
    if (scope.length === 0) found.push("has no scope: list the paths that the change may write");
    if (checks.length + policy.settings.checks.length === 0)
      found.push("lists no checks, and the policy has none");
  }
  return found;
}

function isLastScopeSource(change: Change, definition: ArtifactDefinition): boolean {
  return artifactsOf(change.workflow).findLast(setsScope)?.file === definition.file;
}

function isBlank(value: unknown): boolean {
  return typeof value === "string"
    ? !value.trim()
    : value == null || (typeof value === "object" && Object.keys(value).length === 0);
}
