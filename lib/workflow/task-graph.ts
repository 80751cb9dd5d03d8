import type { Task } from "./artifacts.ts";
import { isBroad, mayOverlap } from "./globs.ts";

/** Tasks with their dependencies first. Tasks in or behind a cycle are left out. */
function dependencyOrder(tasks: readonly Task[]): Task[] {
  const waitingFor = new Map(tasks.map((task) => [task, new Set(task.depends_on)]));
  const dependents = new Map<string, Task[]>(tasks.map(({ id }) => [id, []]));
  for (const [task, ids] of waitingFor) for (const id of ids) dependents.get(id)?.push(task);

  const ordered = tasks.filter((task) => !task.depends_on?.length);
  for (const { id } of ordered) {
    for (const dependent of dependents.get(id) ?? []) {
      const remaining = waitingFor.get(dependent);
      if (remaining?.delete(id) && remaining.size === 0) ordered.push(dependent);
    }
  }
  return ordered;
}

export function dependencyProblems(tasks: readonly Task[]): string[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const problems = tasks.flatMap((task) => [
    ...(byId.get(task.id) === task ? [] : [`the task id ${task.id} is a duplicate`]),
    ...(task.depends_on ?? [])
      .filter((id) => !byId.has(id))
      .map((id) => `task ${task.id} depends on the unknown task ${id}`),
  ]);
  if (problems.length > 0) return problems;

  const free = new Set(dependencyOrder(tasks).map(({ id }) => id));
  const trail = new Set<string>();
  let id = tasks.find((task) => !free.has(task.id))?.id;
  for (
    ;
    id !== undefined && !trail.has(id);
    id = byId.get(id)?.depends_on?.find((other) => !free.has(other))
  )
    trail.add(id);
  return id === undefined
    ? []
    : [
        `tasks depend on each other in a cycle: ${[...trail, id].slice([...trail].indexOf(id)).join(" -> ")}`,
      ];
}

/** Pairs of tasks that could run at the same time and write one file. The graph must be sound. */
export function sharedFiles(tasks: readonly Task[]): string[] {
  const ordered = dependencyOrder(tasks);
  const bit = new Map(ordered.map(({ id }, index) => [id, 1n << BigInt(index)]));
  const before = new Map<string, bigint>();
  const writers = new Map<string, string[]>();
  const patterns: string[] = [];
  const problems: string[] = [];
  for (const { id, depends_on = [], files = [], produces = [] } of ordered) {
    const earlier = depends_on.reduce(
      (all, other) => all | (before.get(other) ?? 0n),
      bit.get(id) ?? 0n,
    );
    before.set(id, earlier);
    for (const file of new Set([...files, ...produces].map((path) => path.replace(/^\.\//, "")))) {
      const broad = isBroad(file);
      const overlapping = (broad ? [...writers.keys()] : patterns).filter((other) =>
        mayOverlap([file], [other]),
      );
      const rival = [file, ...overlapping]
        .flatMap((path) => writers.get(path) ?? [])
        .find((other) => !(earlier & (bit.get(other) ?? 0n)));
      if (rival)
        problems.push(
          `tasks ${rival} and ${id} can run together and both write ${file}; make one depend on the other`,
        );
      if (broad && !writers.has(file)) patterns.push(file);
      writers.set(file, [id, ...(writers.get(file) ?? [])]);
    }
  }
  return problems;
}
