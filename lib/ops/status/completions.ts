import { gatesFrom } from "../../workflow/definition.ts";
import { tasksOf } from "../../workflow/evidence.ts";
import { workflowNames } from "../change/start.ts";
import { reading } from "../transaction/session.ts";
import { isNamed } from "../work/choose-change.ts";

/** The words that a command line can name in this repository. */
export type Names = Record<
  "changes" | "workflows" | "gates" | "choices" | "stages" | "tasks",
  string[]
>;

export function readNames(cwd: string, name: string | undefined): Promise<Names> {
  return reading(cwd, async ({ reader, view, trust }) => {
    const open = await reader.openChanges(view, trust);
    const meant = open.filter((change) => name === undefined || isNamed(change, name));
    return {
      changes: open.map(({ state }) => state.name),
      workflows: workflowNames(trust.current),
      gates: meant.flatMap(({ gates }) => Object.keys(gates)),
      choices: meant
        .flatMap(({ workflow }) => gatesFrom(workflow))
        .flatMap(({ id, choices = [] }) => choices.map((choice) => `${id}=${choice}`)),
      stages: meant.flatMap(({ workflow }) =>
        workflow.stages.flatMap(({ id, end }) => (end ? [] : [id])),
      ),
      tasks: meant.flatMap(tasksOf).map(({ id }) => id),
    };
  });
}
