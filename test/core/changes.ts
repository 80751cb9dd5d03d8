// A change as plain facts. Each function returns a new change, and leaves its argument as it was.
import { questionsOf } from "../../lib/workflow/answers.ts";
import { artifactsOf, stageIndex } from "../../lib/workflow/definition.ts";
import { digestOf } from "../../lib/workflow/digest.ts";
import { journalDigests } from "../../lib/workflow/journal.ts";
import { oidOf } from "../../lib/workflow/manifest.ts";
import { archiveFolder, openFolder } from "../../lib/workflow/paths.ts";
import { gateContents } from "../../lib/workflow/subjects.ts";
import { approval, approvalFiles, edit, FIRST_POLICY, jsonBlob, nextMoment } from "./facts.ts";
import { QUICK, SPEC, TODO } from "./workflows.ts";

export const CODE = [edit("src/a.js", "old\n", "new\n")];

/** Works out all that a reader would from these parts. */
function assemble(parts) {
  const { state, workflow, values, approvals, evidence, requests, attached } = parts;
  const isClosed = [workflow.stages.at(-1).id, "abandoned"].includes(state.journal.at(-1).stage);
  const folder = isClosed ? archiveFolder(state.id) : openFolder(state.name);

  const files = { "state.json": jsonBlob(state), ...approvalFiles(approvals) };
  for (const one of evidence) files[one.file] = jsonBlob(one);
  const artifacts = {};
  for (const { file } of artifactsOf(workflow)) {
    const value = values[file];
    artifacts[file] = { path: `${folder}/${file}`, problems: [], value };
    if (value === undefined) continue;
    artifacts[file].digest = digestOf(value);
    files[file] = jsonBlob(value);
  }
  Object.assign(files, attached);

  return {
    ...parts,
    id: state.id,
    folder,
    files,
    artifacts,
    journalDigests: journalDigests(state),
    problems: [],
    ...gateContents({ workflow, artifacts, files, requests }),
  };
}

export const withParts = (change, parts) => assemble({ ...change, ...parts });
export const withState = (change, fields) =>
  withParts(change, { state: { ...change.state, ...fields } });
export const withArtifact = (change, file, value) =>
  withParts(change, { values: { ...change.values, [file]: value } });
export const withQuestions = (change, ...questions) =>
  withArtifact(change, "spec.json", { ...change.values["spec.json"], questions });
export const withFiles = (change, files) =>
  withParts(change, { attached: { ...change.attached, ...files } });
export const withApprovals = (change, ...more) =>
  withParts(change, { approvals: [...change.approvals, ...more] });
/** As 0.1.0 would have started it. */
export function untraced(change) {
  const [first, ...later] = change.state.journal;
  return withState(change, { journal: [{ ...first, traced: undefined }, ...later] });
}

export const withRequest = (change, gate, paths) =>
  withParts(change, { requests: { ...change.requests, [gate]: { paths, reason: "Needed" } } });

export function withEntry(change, event, stage, fields = {}) {
  const entry = { event, stage, at: nextMoment(), ...fields };
  return withState(change, { stage, journal: [...change.state.journal, entry] });
}

/** In its first stage, with complete artifacts. */
export function started(workflow = QUICK, name = "csv") {
  const { id: stage, writes } = workflow.stages[0];
  const state = {
    schema_version: 1,
    id: `${name}-1234abcd`,
    name,
    workflow: workflow.name,
    workflow_blob: oidOf(jsonBlob(workflow)),
    stage,
    journal: [
      { event: "start", stage, at: nextMoment(), traced: true, baseline: writes && "baseline" },
    ],
  };
  const values = { "spec.json": SPEC, "todo.md": TODO };
  return assemble({ state, workflow, values, approvals: [], evidence: [], requests: {} });
}

/** An approval of a gate as it stands. `grant` adds to its grant, and other fields to its statement. */
export function approvalOf(change, gate, { grant, ...fields } = {}) {
  const { length } = change.state.journal;
  const shown = {
    gate,
    ...change.gates[gate],
    questions: questionsOf(change),
    ...(gate === "todo_plan" && { scope: change.values["todo.md"].scope }),
    ...(gate in change.requests && { scope: change.requests[gate].paths }),
    ...(gate === "result" && { manifest: CODE, checks: ["npm test"] }),
  };
  const journal = { length, digest: change.journalDigests[length] };
  return approval(change.id, [{ ...shown, ...grant }], { journal, ...fields });
}

export const approved = (change, gate, options = {}) =>
  withApprovals(change, approvalOf(change, gate, options));

export const run = (command, exit_code = 0) => ({ run: command, exit_code });

/** With evidence that `npm test` passed on `CODE`, unless these fields say otherwise. */
export function checked(change, fields = {}) {
  const evidence = {
    file: `evidence/${change.evidence.length + 1}.json`,
    change: change.id,
    basis: change.basis,
    complete: true,
    tasks: [],
    runs: [run("npm test")],
    manifest: CODE,
    ...fields,
  };
  return withParts(change, { evidence: [...change.evidence, evidence] });
}

export const stageOf = ({ workflow, state }) => workflow.stages[stageIndex(workflow, state.stage)];

/** With the entry that `advance` would write, whether or not it has been earned. */
export function advanced(change, fields = {}) {
  const { workflow, gates, evidence } = change;
  const left = stageOf(change);
  const next = workflow.stages[workflow.stages.indexOf(left) + 1];
  return withEntry(change, "advance", next.id, {
    policy: FIRST_POLICY,
    gates: left.gates && Object.fromEntries(left.gates.map(({ id }) => [id, gates[id].digest])),
    evidence: left.writes && evidence.slice(-1).map(({ file }) => file),
    baseline: next.writes && "baseline",
    ...fields,
  });
}

/** With all that it takes to leave its stage. */
export function earned(change) {
  const { gates = [], writes } = stageOf(change);
  return gates.reduce((sofar, { id }) => approved(sofar, id), writes ? checked(change) : change);
}

/** Taken on to a stage, honestly. */
export function takenTo(stage, change) {
  return change.state.stage === stage ? change : takenTo(stage, advanced(earned(change)));
}

export const changeAt = (stage, workflow = QUICK, name = "csv") =>
  takenTo(stage, started(workflow, name));
