import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../../errors.ts";
import { fileFindings } from "../../store/parse/parsed.ts";
import type { Reader } from "../../store/read/reader.ts";
import { readWorkflow } from "../../store/read/workflow.ts";
import { type Change, isChange } from "../../workflow/change.ts";
import { ABANDONED, stageIndex, type Workflow } from "../../workflow/definition.ts";
import type { Refusal } from "../../workflow/finding.ts";
import { plainFile } from "../../workflow/manifest.ts";
import { ARCHIVE, isUnder, workflowFile } from "../../workflow/paths.ts";
import { workflowNames } from "../change/start.ts";
import { reading, withReader } from "../transaction/session.ts";
import { Work } from "../work/work.ts";
import { findRecords } from "./log.ts";

export interface StageNode {
  id: string;
  artifacts: string[];
  gates: string[];
  writes: boolean;
  /** Where a change stands, if one is shown. */
  mark?: "done" | "current" | "ahead";
}

export interface Graph {
  workflow: string;
  description?: string;
  change?: string;
  stages: StageNode[];
}

const refused = "cannot draw the workflow";

export function stageNodes({ stages }: Workflow, current?: number): StageNode[] {
  return stages.map(({ id, artifacts = [], gates = [], writes = false }, index) => ({
    id,
    artifacts: artifacts.map(({ file }) => file),
    gates: gates.map((gate) => gate.id),
    writes,
    mark: current === undefined ? undefined : markAt(index, current),
  }));
}

/** The stage in which an archived change ended. */
export function lastStageIndex({ workflow, state }: Change): number {
  return Math.max(
    0,
    stageIndex(workflow, state.journal.findLast(({ stage }) => stage !== ABANDONED)?.stage ?? ""),
  );
}

/** Draws a workflow of the policy or in a file. With neither: the open change's, or else the default one. */
export function graph(
  cwd: string,
  request: { workflow?: string; change?: string },
): Promise<Graph | Refusal> {
  const { workflow: name, change: changeName } = request;
  if (name !== undefined && changeName !== undefined)
    throw new UsageError("Give a workflow or --change, not both.");
  if (name !== undefined && /\.ya?ml$/.test(name)) {
    if (!existsSync(resolve(cwd, name))) throw new UsageError(`There is no file ${name}.`);
    const content = readFileSync(resolve(cwd, name));
    return withReader(cwd, "fresh", (reader) =>
      fromFile(reader, name, plainFile(reader.objects.add("blob", content))),
    );
  }
  return reading(cwd, async (session) => {
    const { reader, trust, view } = session;
    if (name === undefined && (changeName !== undefined || view.changes.size > 0)) {
      const [change] = await findRecords(session, changeName);
      if (!change || !isChange(change))
        throw new UsageError(`${change?.id} has no workflow that can be read.`);
      const current = isUnder(change.folder, ARCHIVE)
        ? lastStageIndex(change)
        : (await Work.open(session, change, { readOnly: true })).standing.index;
      return { ...drawn(change.workflow, current), change: change.state.name };
    }
    const wanted = name ?? "standard";
    const entry = trust.current.files[workflowFile(wanted)];
    if (entry) return fromFile(reader, workflowFile(wanted), entry);
    throw new UsageError(
      `The policy has no workflow "${wanted}". It has: ${workflowNames(trust.current).join(", ")}.`,
    );
  });
}

async function fromFile(reader: Reader, path: string, entry: string): Promise<Graph | Refusal> {
  const { value, problems } = await readWorkflow(reader, entry);
  return value ? drawn(value) : { refused, findings: fileFindings(path, problems, "human") };
}

function drawn(workflow: Workflow, current?: number): Graph {
  return {
    workflow: workflow.name,
    description: workflow.description,
    stages: stageNodes(workflow, current),
  };
}

function markAt(index: number, current: number): StageNode["mark"] {
  if (index === current) return "current";
  return index < current ? "done" : "ahead";
}
