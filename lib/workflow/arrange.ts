import {
  ABANDONED,
  artifactsOf,
  gateStageIndex,
  gatesFrom,
  RESULT,
  type Stage,
  type Workflow,
} from "./definition.ts";

/** Puts a workflow's stages in the order that a change meets them, and says what would make it unsafe to follow. */
export function arrangeWorkflow(written: Workflow): { workflow: Workflow; problems: string[] } {
  const problems: string[] = [];
  const stages: Stage[] = [];
  for (let stage = written.stages[0]; stage; ) {
    if (stages.includes(stage)) {
      problems.push(`the stages loop back to ${stage.id} and never end`);
      break;
    }
    stages.push(stage);
    if (stage.end) break;
    const { id, next } = stage;
    stage = next
      ? written.stages.find((other) => other.id === next)
      : written.stages[written.stages.indexOf(stage) + 1];
    if (!stage)
      problems.push(
        next
          ? `${id} leads to the unknown stage ${next}`
          : `it has no end: mark the last stage "end: true"`,
      );
  }
  for (const stage of written.stages)
    if (!stages.includes(stage)) problems.push(`stage ${stage.id} is unreachable`);

  const workflow = { ...written, stages };
  const names = {
    stage: written.stages.map(({ id }) => id),
    gate: gatesFrom(written).map(({ id }) => id),
    artifact: artifactsOf(written).map(({ file }) => file),
  };
  for (const [kind, ids] of Object.entries(names)) {
    for (const id of ids.filter((id, index) => ids.indexOf(id) !== index))
      problems.push(`${kind} ${id} is defined twice`);
  }
  return {
    workflow,
    problems:
      problems.length > 0
        ? problems
        : [...signatureProblems(workflow), ...referenceProblems(workflow)],
  };
}

function signatureProblems(workflow: Workflow): string[] {
  const { stages } = workflow;
  const result = gateStageIndex(workflow, RESULT);
  const end = stages.at(-1);
  const firstWriting = stages.findIndex((stage) => stage.writes);
  const approvedBeforeWriting = stages
    .slice(0, firstWriting)
    .flatMap((stage) => stage.gates ?? [])
    .flatMap((gate) => gate.subjects ?? []);
  return [
    firstWriting < 0 && 'no stage has "writes: true"',
    result !== stages.length - 2 &&
      `code could land without a signature: the stage before the end needs a gate named ${RESULT}`,
    stages.some((stage) => stage.writes && stage.gates?.length) &&
      "a stage that writes code cannot also hold gates",
    (end?.writes || end?.gates?.length || end?.artifacts?.length) &&
      "the end stage cannot write code or hold gates or artifacts",
    ...artifactsOf(workflow).map(
      ({ file, kind }) =>
        (kind === "todo" || kind === "scope") &&
        !approvedBeforeWriting.includes(file) &&
        `${file} sets scope and checks, so a gate must approve it before code is written`,
    ),
  ].filter((problem) => typeof problem === "string");
}

function referenceProblems(workflow: Workflow): string[] {
  const problems: string[] = [];
  const produced = new Map<string, string>();
  for (const stage of workflow.stages) {
    if (stage.id === ABANDONED) problems.push(`the stage name ${ABANDONED} is reserved`);
    for (const { file, kind, external } of stage.artifacts ?? []) {
      const kinds = [...produced.values()];
      if (external && !workflow.folder)
        problems.push(`${file} is external, but the workflow has no folder`);
      if (kind === "plan" && !kinds.includes("todo"))
        problems.push(`${file} needs a todo artifact before it`);
      if (kind !== "json" && kind !== "text" && kinds.includes(kind))
        problems.push(`it has more than one ${kind} artifact`);
      if (/^(state\.json|approvals|evidence|requests|previews)$/.test(file))
        problems.push(`the name ${file} is reserved`);
      produced.set(file, kind);
    }
    for (const { id, subjects = [] } of stage.gates ?? []) {
      if (/^(policy|vouch|default|scope-.*)$/.test(id))
        problems.push(`the gate name ${id} is reserved`);
      for (const [file = "", category] of subjects.map((subject) => subject.split("#"))) {
        if (!produced.has(file))
          problems.push(`gate ${id} approves ${file}, which no stage has produced by then`);
        else if (category && produced.get(file) !== "spec")
          problems.push(`gate ${id} names a category of ${file}, which is not a spec`);
      }
    }
  }
  return problems;
}
