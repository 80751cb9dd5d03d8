import { expect, test } from "vitest";
import { lastValid, passed } from "../../../lib/workflow/evidence.ts";
import { taskProgress } from "../../../lib/workflow/evidence-status.ts";
import { checked, run, started, withArtifact } from "../changes.ts";
import { edit } from "../facts.ts";
import { QUICK, withStage } from "../workflows.ts";

test("evidence passes if something ran, all of it passed, and no task lacks a file", () => {
  const runs = [run("a"), run("b")];
  expect(passed({ runs, tasks: [{ id: "a" }, { id: "b", missing: [] }] })).toBe(true);
  expect(passed({ runs: [], tasks: [] })).toBe(false);
  expect(passed({ runs: [...runs, run("c", 1)], tasks: [] })).toBe(false);
  expect(passed({ runs, tasks: [{ id: "a" }, { id: "b", missing: ["out"] }] })).toBe(false);
});

test("a failed or partial run never replaces the last valid one", () => {
  const valid = checked(checked(started()));
  const later = checked(checked(valid, { runs: [run("npm test", 1)] }), { complete: false });
  expect(lastValid(later).file).toBe("evidence/2.json");
});

test("a task is ready, waiting, failed or done by its own evidence and its dependencies'", () => {
  const tasks = ["a", "b"].map((id) => ({
    id,
    files: [id],
    verification: [id],
    depends_on: id === "b" ? ["a"] : [],
  }));
  const workflow = withStage(QUICK, "write", { artifacts: [{ file: "plan.json", kind: "plan" }] });
  const planned = withArtifact(started(workflow), "plan.json", { tasks });
  const [a, b] = [edit("a", null, "1"), edit("b", null, "1")];
  const ran = (change, id, manifest, exitCode = 0) =>
    checked(change, { tasks: [{ id }], runs: [run(id, exitCode)], manifest });
  const progress = (change, ...manifest) =>
    taskProgress(change, manifest).map(({ status, evidence }) => `${status}/${evidence}`);

  const first = ran(planned, "a", [a]);
  const both = ran(first, "b", [a, b]);
  expect(progress(planned)).toEqual(["ready/missing", "waiting/missing"]);
  expect(progress(first, a)).toEqual(["done/passed", "ready/missing"]);
  expect(progress(ran(first, "a", [a], 1), a)).toEqual(["failed/failed", "waiting/missing"]);
  expect(progress(first, a, b)).toEqual(["waiting/stale", "ready/missing"]);
  expect(progress(both, a, b)).toEqual(["ready/stale", "done/passed"]);

  // Its own work is taken out, or only another's.
  expect(progress(both, a)).toEqual(["done/passed", "ready/missing"]);
  expect(progress(ran(planned, "a", [a, b]), a)[0]).toBe("waiting/stale");
});

test("a task needs every one of its commands, and starts again when any of its work is taken out", () => {
  const workflow = withStage(QUICK, "write", { artifacts: [{ file: "plan.json", kind: "plan" }] });
  const [a, b, c] = ["a", "b", "c"].map((path) => edit(path, null, "1"));
  function evidenceFor(task, runs, ...manifest) {
    const planned = withArtifact(started(workflow), "plan.json", {
      tasks: [{ id: "t", verification: ["x", "y"], ...task }],
    });
    return taskProgress(
      checked(planned, { tasks: [{ id: "t" }], runs, manifest: [a, b, c] }),
      manifest,
    )[0].evidence;
  }
  const passing = [run("x"), run("y")];
  expect(evidenceFor({}, passing, a, b, c)).toBe("passed");
  expect(evidenceFor({}, [run("x"), run("y", 1)], a, b, c)).toBe("failed");
  expect(evidenceFor({ verification: undefined }, passing, a, b, c)).toBe("missing");
  expect(evidenceFor({ files: ["a"] }, passing, c)).toBe("missing");
  expect(evidenceFor({}, passing, a, b)).toBe("missing");
  expect(evidenceFor({ files: ["other"] }, passing)).toBe("missing");
});
