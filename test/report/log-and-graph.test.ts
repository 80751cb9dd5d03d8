import { describe, expect, test } from "vitest";
import { repoAt } from "../support/repo.ts";
import { documentOf } from "./output.ts";

describe("log", () => {
  test("tells an archived change's story, with approvals and checks in their places", () => {
    const repo = repoAt("complete");
    const told = documentOf(repo.agent, "log", "csv");
    expect(
      told.story.map(({ event, stage, signature }) => stage ?? signature?.gates[0].gate ?? event),
    ).toEqual([
      "requirements_discovery",
      "requirements_waiting_confirmation",
      "goal",
      "todo_plan_generating",
      "todo_plan_waiting_confirmation",
      "todo_plan",
      "strategy_waiting_confirmation",
      "strategy",
      "implementation_plan_generating",
      "implementation",
      "check",
      "review",
      "result",
      "complete",
    ]);
    const times = told.story.map(({ at }) => at);
    expect(times).toEqual(times.toSorted());
    expect(documentOf(repo.agent, "log")).toEqual(told);

    repo.agent.must("start", "csv");
    expect(documentOf(repo.agent, "log", "csv")).toMatchObject({
      story: [{ event: "start" }],
      namesakes: [told.id],
    });
    expect(repo.agent.must("log", told.id).stdout).toContain(
      "alice@example.com approved strategy=single-agent",
    );
  });

  test("says which change it needs", () => {
    const repo = repoAt("requirements_discovery");
    expect(repo.agent.run("log", "pdf")).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('"pdf"'),
    });
    expect(repo.agent.run("log", "--format", "in-toto").exitCode).toBe(1);
    expect(repo.agent.must("log", "policy").stdout).toContain("alice@example.com approved policy");
    repo.agent.must("start", "pdf");
    expect(repo.agent.run("log").stderr).toContain("csv, pdf");
  });

  test("exports evidence as an in-toto test result, and a later failure replaces a pass", () => {
    const repo = repoAt("checked");
    const exported = () => JSON.parse(repo.agent.must("log", "--format", "in-toto").stdout);
    expect(exported()).toMatchObject({
      _type: "https://in-toto.io/Statement/v1",
      subject: [
        { digest: { gitCommit: repo.git("log", "-1", "--format=%H", "--", "src") } },
        { name: "src/export.js", digest: { gitBlob: repo.git("rev-parse", "HEAD:src/export.js") } },
      ],
      predicateType: "https://in-toto.io/attestation/test-result/v0.1",
      predicate: {
        result: "PASSED",
        passedTests: expect.arrayContaining(["test -d src"]),
        failedTests: [],
      },
    });

    repo.commit({ "src/export.js": null });
    repo.agent.run("check", "exporter");
    expect(exported().predicate).toMatchObject({
      result: "FAILED",
      failedTests: ["test -f src/export.js"],
    });
  });
});

describe("graph", () => {
  test("marks the open change's stage, in the terminal and in Mermaid", () => {
    const repo = repoAt("implementation");
    expect(repo.agent.must("graph").stdout).toMatch(/^> ○ implementation +code and checks$/m);
    expect(documentOf(repo.agent, "graph").mermaid).toContain("style s6 ");
    expect(repo.agent.must("graph", "quick", "--format", "mermaid").stdout).toBe(`flowchart TD
  s0["implementation<br>code and checks"]
  s1{{"review<br>a person approves result"}}
  s2(["complete"])
  s0 --> s1 --> s2
`);
  });

  test("draws a file that is not yet policy, and refuses a faulty one", () => {
    const repo = repoAt("initialised");
    const quick = repo.read(".skill/workflows/quick.yaml");
    repo.write({
      "mine.yaml": quick.replace("id: review", "id: end"),
      "bad.yaml": quick.replace("id: result", "id: other"),
    });
    expect(documentOf(repo.agent, "graph", "mine.yaml").stages[1].id).toBe("end");
    expect(repo.agent.run("graph", "bad.yaml")).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("bad.yaml"),
    });
    expect(repo.agent.run("graph", "other")).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("spec-kit"),
    });
  });
});
