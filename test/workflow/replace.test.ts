import { expect, test } from "vitest";
import { copyOf, REVIEW, repoAt } from "../support/repo.ts";

const CODE = { "src/export.js": "unfinished\n" };
const blocker = { title: "Commas break the CSV", blocking: true, status: "open" };

/** Code under an approved plan, with a blocking finding against it. */
const blocked = () =>
  copyOf("blocked-code", (draft) => {
    const repo = repoAt("implementation", draft);
    repo.artifact("review.json", { ...REVIEW, findings: [blocker] });
    repo.commit(CODE);
  });

function resultScreen(repo, name, files) {
  repo.agent.must("start", name, "--workflow", "quick");
  repo.commit(files);
  repo.agent.must("check");
  return repo.human.must("approve", "--yes").stdout;
}

test("--replace keeps no code that it would free from a plan or a blocking finding", () => {
  const repo = blocked();
  const replace = (workflow) => repo.agent.run("start", "csv", "--workflow", workflow, "--replace");
  const quick = replace("quick");
  expect(quick.exitCode).toBe(1);
  expect(quick.stderr.replace(/\s+/g, " ")).toContain(
    'approved scope, approved check "test -d src", blocking finding "Commas break the CSV"',
  );

  repo.artifact("review.json", REVIEW);
  expect(replace("express").stderr).toContain("Commas");
  repo.artifact("review.json", { ...REVIEW, findings: [{ ...blocker, status: "resolved" }] });
  expect([replace("quick").exitCode, replace("express").exitCode]).toEqual([1, 0]);
});

test("a quick change does not shed a rejection by starting over, but may go on with a plan", () => {
  const repo = repoAt("initialised");
  repo.agent.must("start", "fix", "--workflow", "quick");
  repo.commit(CODE);
  repo.agent.must("check");
  repo.human.must("reject", "-m", "Unplanned");
  expect(repo.agent.run("start", "fix", "-w", "quick", "--replace").stderr).toContain("Unplanned");
  repo.agent.must("start", "fix", "--replace");
});

test.each([
  ["at its path", { "src/export.js": "unfinished, and edited\n" }],
  ["at another", { "lib/moved.js": CODE["src/export.js"] }],
])("abandoned code that comes back %s opens the result's screen with a warning", (_, files) => {
  const repo = blocked();
  repo.agent.must("abandon");
  const [, , ...rows] = resultScreen(repo, "other", files)
    .split(/^(?=other \(quick\))/m)
    .at(-1)
    .split("\n");
  expect(rows.join("\n")).toMatch(
    /^WARNING: The abandoned change csv-[^|]*\| approved check "test -d src"\n.*"Commas break the CSV"/,
  );
});

test("other code gets no warning for what an abandoned change left", () => {
  const repo = blocked();
  repo.agent.must("abandon");
  expect(resultScreen(repo, "other", { "src/other.js": "1\n" })).not.toContain("abandoned change");
});
