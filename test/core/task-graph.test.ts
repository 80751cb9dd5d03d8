import { expect, test } from "vitest";
import { dependencyProblems, sharedFiles } from "../../lib/workflow/task-graph.ts";

/** "c:a,b" is a task that depends on two others. */
function task(spelled, ...files) {
  const [id, others] = spelled.split(":");
  return { id, depends_on: others?.split(","), files };
}

test.each([
  ["d:b,c b:a c:a a", []],
  ["a a", ["the task id a is a duplicate"]],
  ["a:z", ["task a depends on the unknown task z"]],
  ["a:a", ["tasks depend on each other in a cycle: a -> a"]],
  ["free behind:b b:free,c c:b", ["tasks depend on each other in a cycle: b -> c -> b"]],
])("the tasks %s have the problems %j", (tasks, problems) => {
  expect(dependencyProblems(tasks.split(" ").map((one) => task(one)))).toEqual(problems);
});

test("two tasks may write one file only if one waits for the other", () => {
  const clash = [expect.stringContaining("tasks a and b can run together")];
  expect(sharedFiles([task("a", "x"), task("b", "./x")])).toEqual(clash);
  expect(sharedFiles([task("a", "src/*"), { id: "b", produces: ["src/x"] }])).toEqual(clash);
  expect(sharedFiles([task("a", "src/x"), task("b", "src/*")])).toEqual(clash);
  expect(sharedFiles([task("a", "src/*", "src/x"), task("b", "lib/*", "y")])).toEqual([]);
  expect(sharedFiles([task("c:b", "x"), task("b:a"), task("a", "x")])).toEqual([]);
  expect(
    sharedFiles([task("a", "x"), task("b"), task("c:a", "x"), task("d:a,b", "x")]),
  ).toHaveLength(1);
});
