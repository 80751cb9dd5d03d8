import type { Plan, Task } from "../artifacts.ts";
import { artifactOfKind, artifactValue, type Change } from "../change.ts";
import { artifactsOf, producedIn } from "../definition.ts";
import { listSome } from "../finding.ts";
import { expand, type Matcher } from "../globs.ts";
import { kindOf } from "../kinds/registry.ts";
import { isUnder, KIT } from "../paths.ts";
import { isGuarded, isPolicyPath } from "../policy.ts";
import type { Trust } from "../policy-chain.ts";
import { openGrants, presentScope, requestedScope } from "../scope.ts";
import { dependencyProblems, sharedFiles } from "../task-graph.ts";
import { ADVANCE, type Proof, type Situation } from "./proof.ts";

export const planValid: Proof = (stage, situation) => {
  const plan = producedIn(stage, "plan") && artifactValue(situation.change, "plan");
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
  const sources = artifactsOf(change.workflow).filter((artifact) => kindOf(artifact).bindsPlan);
  return Object.fromEntries(
    sources.map(({ file }) => [file, change.artifacts[file]?.digest ?? "none"]),
  );
}

export function outdatedSources(change: Change): string[] {
  const bound = artifactValue(change, "plan")?.bound_to;
  if (!bound) return [];
  const present = planBinding(change);
  return Object.keys(present).filter((file) => bound[file] !== present[file]);
}

export function isMultiAgent(change: Change, trust: Trust): boolean {
  return openGrants(change, trust).some(({ choice }) => choice === "multi-agent");
}

function planProblems(plan: Plan, situation: Situation): string[] {
  const { change, trust, policy } = situation;
  const problems: string[] = [];

  const outdated = outdatedSources(change).join(" and ");
  if (outdated)
    problems.push(
      `it was made for an older ${outdated}; bring it up to date and delete its "bound_to"`,
    );

  const items = artifactValue(change, "todo")?.items ?? [];
  const covered = new Set(plan.tasks.flatMap((task) => task.todo ?? []));
  for (const [index, { text }] of items.entries()) {
    if (!covered.has(index + 1)) problems.push(`no task covers TODO item ${index + 1}, "${text}"`);
  }

  const bounds = boundsOfPlan(situation);
  for (const task of plan.tasks) {
    for (const problem of taskProblems(task, items.length, bounds))
      problems.push(`task ${task.id} ${problem}`);
  }

  const graphProblems = dependencyProblems(plan.tasks);
  const runsInParallel = graphProblems.length === 0 && isMultiAgent(change, trust);
  const unexplained = policy.settings.layers.filter((layer) => !plan.layers?.[layer]?.note?.trim());
  return [
    ...problems,
    ...(runsInParallel ? sharedFiles(plan.tasks) : graphProblems),
    ...unexplained.map((layer) => `"layers" must say how ${layer} is touched, or why it is not`),
  ];
}

interface Bounds {
  /** No scope opens the policy, or git-skill's own files. */
  isOpenToChanges: Matcher;
  isInScope: Matcher;
}

/** A task may wait for a request, so that filing one stops no other work. */
function boundsOfPlan({ change, trust, policy: { settings } }: Situation): Bounds {
  const isApproved = presentScope(change, trust);
  const isRequested = requestedScope(change, trust);
  return {
    isOpenToChanges: (path) => !isUnder(path, KIT) && !isPolicyPath(settings, path),
    isInScope: (path) => isApproved(path) || isRequested(path) || !isGuarded(settings, path),
  };
}

function staysWithin(pattern: string, mayWrite: Matcher): boolean {
  // An exclusion only takes paths away.
  if (pattern.startsWith("!")) return true;
  const fits = (path: string) =>
    !path.split("/").includes("..") && mayWrite(path.replace(/^\.\//, ""));
  return fits(pattern) || expand(pattern).every(fits);
}

function taskProblems(task: Task, itemCount: number, bounds: Bounds): string[] {
  const { todo = [], files = [], produces = [] } = task;
  const unknownItems = todo.filter((item) => item > itemCount);
  const { isOpenToChanges, isInScope } = bounds;
  const mayWrite = (path: string) => isOpenToChanges(path) && isInScope(path);
  const refused = [...files, ...produces].filter((pattern) => !staysWithin(pattern, mayWrite));
  const closed = refused.filter((pattern) => staysWithin(pattern, isInScope));
  const outside = refused.filter((pattern) => !closed.includes(pattern));
  const problems: string[] = [];
  if (todo.length === 0) problems.push("names no TODO item");
  if (unknownItems.length > 0)
    problems.push(`names TODO item ${unknownItems.join(", ")}, but there are only ${itemCount}`);
  if (!task.acceptance?.length) problems.push("has no acceptance criterion");
  if (!task.verification?.length) problems.push("has no verification command");
  if (outside.length > 0) problems.push(`writes outside the approved scope: ${listSome(outside)}`);
  if (closed.length > 0)
    problems.push(`writes the policy or a record, which no scope allows: ${listSome(closed)}`);
  return problems;
}
