import type { Plan, Task } from "../artifacts.ts";
import { artifactOfKind, artifactValue, type Change } from "../change.ts";
import { artifactsOf } from "../definition.ts";
import { listSome } from "../finding.ts";
import { isUnder, KIT } from "../paths.ts";
import { isGuarded, isPolicyPath } from "../policy.ts";
import type { Trust } from "../policy-chain.ts";
import { openGrants, presentScope, requestedScope } from "../scope.ts";
import { dependencyProblems, sharedFiles } from "../task-graph.ts";
import { ADVANCE, type Proof, type Situation } from "./proof.ts";

export const planValid: Proof = (stage, situation) => {
  const plan =
    stage.artifacts?.some(({ kind }) => kind === "plan") && artifactValue(situation.change, "plan");
  if (!plan || plan.tasks.length === 0) return [];
  const path = artifactOfKind(situation.change, "plan")?.path;
  return planProblems(plan, situation).map((problem) => ({
    rule: "plan-valid",
    path,
    message: `${path}: ${problem}.`,
    next: { actor: "agent", repair: "Correct the plan, then run", command: ADVANCE },
  }));
};

/** The digests of the spec and the TODO, which a plan is bound to when it is first accepted. */
export function planBinding(change: Change): Record<string, string> {
  const sources = artifactsOf(change.workflow).filter(
    ({ kind }) => kind === "spec" || kind === "todo",
  );
  return Object.fromEntries(
    sources.map(({ file }) => [file, change.artifacts[file]?.digest ?? "none"]),
  );
}

export function outdatedSources(change: Change): string[] {
  const bound = artifactValue(change, "plan")?.bound_to;
  return bound
    ? Object.entries(planBinding(change)).flatMap(([file, digest]) =>
        bound[file] === digest ? [] : [file],
      )
    : [];
}

export function isMultiAgent(change: Change, trust: Trust): boolean {
  return openGrants(change, trust).some(({ choice }) => choice === "multi-agent");
}

function planProblems(plan: Plan, situation: Situation): string[] {
  const { change, trust, policy } = situation;
  const items = artifactValue(change, "todo")?.items ?? [];
  const covered = new Set(plan.tasks.flatMap((task) => task.todo ?? []));
  // A task may wait for a request, so that filing one stops no other work.
  const [approved, requested] = [presentScope(change, trust), requestedScope(change, trust)];
  const inScope = (path: string) => approved(path) || requested(path);
  const isCode = (path: string) => !isUnder(path, KIT) && !isPolicyPath(policy.settings, path);
  const allowed = (path: string) =>
    isCode(path) && (inScope(path) || !isGuarded(policy.settings, path));
  const graphProblems = dependencyProblems(plan.tasks);
  const outdated = outdatedSources(change);
  return [
    ...(outdated.length > 0
      ? [
          `it was made for an older ${outdated.join(" and ")}; bring it up to date and delete its "bound_to"`,
        ]
      : []),
    ...items.flatMap(({ text }, index) =>
      covered.has(index + 1) ? [] : [`no task covers TODO item ${index + 1}, "${text}"`],
    ),
    ...plan.tasks.flatMap((task) =>
      taskProblems(task, items.length, allowed).map((problem) => `task ${task.id} ${problem}`),
    ),
    ...graphProblems,
    ...(graphProblems.length === 0 && isMultiAgent(change, trust) ? sharedFiles(plan.tasks) : []),
    ...policy.settings.layers
      .filter((layer) => !plan.layers?.[layer]?.note?.trim())
      .map((layer) => `"layers" must say how ${layer} is touched, or why it is not`),
  ];
}

function taskProblems(task: Task, itemCount: number, allowed: (path: string) => boolean): string[] {
  const unknownItems = (task.todo ?? []).filter((item) => item > itemCount);
  const outside = [...(task.files ?? []), ...(task.produces ?? [])].filter(
    (file) => file.split("/").includes("..") || !allowed(file.replace(/^\.\//, "")),
  );
  return [
    !task.todo?.length && "names no TODO item",
    unknownItems.length > 0 &&
      `names TODO item ${unknownItems.join(", ")}, but there are only ${itemCount}`,
    !task.acceptance?.length && "has no acceptance criterion",
    !task.verification?.length && "has no verification command",
    outside.length > 0 && `writes outside the approved scope: ${listSome(outside)}`,
  ].filter((problem) => typeof problem === "string");
}
