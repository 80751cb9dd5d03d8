// One worktree at a glance, for a page that stays open.
import { folderId } from "../../git/trees.ts";
import { readUnlanded } from "../../store/history/unlanded.ts";
import { openQuestions, type Question } from "../../workflow/artifacts.ts";
import { artifactValue, isChange } from "../../workflow/change.ts";
import { RESULT } from "../../workflow/definition.ts";
import { type TaskProgress, taskProgress } from "../../workflow/evidence-status.ts";
import type { NextStep } from "../../workflow/finding.ts";
import { questionsFor } from "../../workflow/gates.ts";
import { type Manifest, pathsOf } from "../../workflow/manifest.ts";
import { ARCHIVE, isChangeName } from "../../workflow/paths.ts";
import { requestOf } from "../../workflow/trace/requirements.ts";
import { reading } from "../transaction/session.ts";
import { activeRecords } from "../work/choose-change.ts";
import { nextFor } from "../work/next.ts";
import type { TaskElsewhere } from "../work/parallel/division.ts";
import type { Content } from "../work/what-changed.ts";
import { Work } from "../work/work.ts";
import { type StageNode, stageNodes } from "./graph.ts";

export interface ChangeOverview {
  id: string;
  name: string;
  request?: string;
  stages: StageNode[];
  actor: NextStep["actor"];
  tasks: { title: string; status: TaskProgress["status"] | TaskElsewhere["status"] }[];
  /** It is one task's copy, and the change goes on in another worktree. */
  isTaskWorktree: boolean;
  questions: Question[];
}

export interface Overview {
  head: string;
  /** With each, what its gates cover now. */
  changes: { change: ChangeOverview; contents: Map<string, Content> }[];
  /** Code that neither an approval nor an open change accounts for. */
  uncovered: Manifest;
}

export function overview(cwd: string): Promise<Overview> {
  return reading(cwd, async (session) => {
    const { reader, head, trust } = session;
    const records = (await activeRecords(session)).filter(isChange);
    const works = await Promise.all(
      records.map((change) => Work.open(session, change, { readOnly: true })),
    );
    const owned = new Set(works.flatMap(({ code }) => pathsOf(code?.manifest ?? [])));
    const { uncovered } = await readUnlanded(reader, head, trust);
    return {
      head,
      changes: works.map((work) => ({ change: overviewOf(work), contents: contentsOf(work) })),
      uncovered: uncovered.filter(({ path }) => !owned.has(path)),
    };
  });
}

function overviewOf(work: Work): ChangeOverview {
  const { change, name, standing, code, division } = work;
  const elsewhere = new Map(division.elsewhere.map(({ id, status }) => [id, status]));
  return {
    id: change.id,
    name,
    request: requestOf(change),
    stages: stageNodes(change.workflow, standing.index),
    actor: nextFor(work).actor,
    tasks: taskProgress(change, code?.manifest ?? []).map(({ task, status }) => ({
      title: task.title ?? task.id,
      status: elsewhere.get(task.id) ?? status,
    })),
    isTaskWorktree: division.own !== undefined && division.lead !== undefined,
    questions: openQuestions(artifactValue(change, "spec")),
  };
}

function contentsOf({ change, code, session }: Work): Map<string, Content> {
  return new Map(
    Object.entries(change.gates).map(([gate, { subjects }]) => {
      const manifest = gate === RESULT ? code?.manifest : undefined;
      return [gate, { subjects, manifest, questions: questionsFor(change, gate, session.trust) }];
    }),
  );
}

/** The changes in the archive, by name. It reads none of them. */
export function finishedChanges(cwd: string): Promise<{ id: string; name: string }[]> {
  return reading(cwd, async ({ reader, view }) => {
    const shards = await reader.objects.tree(await reader.folderTree(view, ARCHIVE));
    const trees = await Promise.all(
      [...shards.values()].map((entry) => reader.objects.tree(folderId(entry))),
    );
    return trees
      .flatMap((tree) => [...tree.keys()])
      .map((id) => ({ id, name: id.slice(0, id.lastIndexOf("-")) }))
      .filter(({ name }) => isChangeName(name))
      .sort((a, b) => a.name.localeCompare(b.name));
  });
}
