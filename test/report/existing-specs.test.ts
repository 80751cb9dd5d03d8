import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { copyOf, REVIEW, repoAt } from "../support/repo.ts";
import {
  approveProposal,
  CODE,
  CONFLICT,
  DELTA,
  expectCannotLand,
  FALSE_COMPLETIONS,
  FOLDER,
  finish,
  MERGED,
  PROPOSAL,
  SCOPE,
  TICKED,
} from "./existing-specs.ts";

const approved = () =>
  copyOf("openspec-approved", (top) => approveProposal(repoAt("initialised", top)));

/** What `openspec archive` does to the files. */
function archive(repo, merged = PROPOSAL[DELTA]) {
  repo.human.sh(
    `mkdir -p openspec/changes/archive && mv ${FOLDER} openspec/changes/archive/2026-03-01-csv`,
  );
  repo.write({ [MERGED]: merged });
}

describe("openspec", () => {
  test("approvals follow the folder into OpenSpec's archive, and the result covers the merged specs", () => {
    const repo = approved();
    repo.commit({ ...CODE, ...TICKED });
    archive(repo);
    expect(repo.stage()).toBe("implementation");
    repo.commit();
    finish(repo);

    expect(repo.agent.run("verify").exitCode).toBe(0);
    expect(repo.agent.must("review").stdout).toMatch(
      /What was asked\n {2}proposal.md:.*SHALL export.*\[ticked\] 1\.2/s,
    );
    expect(repo.list(repo.archived())).toEqual([
      "approvals",
      "evidence",
      "review.json",
      "scope.yaml",
      "state.json",
    ]);
    repo.commit({ [MERGED]: "The shop SHALL NOT export.\n" }, "hooks-off");
    expect(repo.agent.run("verify").exitCode).toBe(1);
    // The spec tool's files go on changing, which casts no doubt on the review.
    const [record] = repo.agent.json("why", `${Object.keys(CODE)[0]}:1`).records;
    expect([record.verified, record.problem, record.signatures.length]).toEqual([
      true,
      undefined,
      2,
    ]);
  });

  test.each(FALSE_COMPLETIONS)("$name cannot land", ({ files, says }) => {
    const repo = approved();
    repo.commit(files, "hooks-off");
    expectCannotLand(repo, says);
  });

  test("a merged spec with conflict markers or a reversed requirement blocks the change until it is mended", () => {
    const repo = approved();
    repo.commit({ ...CODE, ...TICKED });
    archive(repo, CONFLICT);
    repo.commit();
    expectCannotLand(repo, `${MERGED}:1: it holds a merge conflict marker`);

    repo.commit({ [MERGED]: PROPOSAL[DELTA].replace("SHALL", "SHALL NOT") });
    expectCannotLand(repo, `${MERGED}:4: this line of a requirement is not in the approved specs`);

    repo.commit({
      [MERGED]: `## Purpose\n\nFree text.\n\n${PROPOSAL[DELTA].replaceAll("- **", "* **")}`,
    });
    finish(repo);
    expect(repo.agent.run("verify").exitCode).toBe(0);
  });

  test("an unfilled template is empty, and no code is written before the proposal is approved", () => {
    const repo = repoAt("initialised");
    repo.agent.must("start", "csv", "--workflow", "openspec");
    repo.write({
      ...PROPOSAL,
      [`${FOLDER}/proposal.md`]: "# Proposal\n\n## Why\n\n<!-- Say\nwhy -->\n",
    });
    repo.artifact("scope.yaml", SCOPE);
    expect(repo.agent.run("advance").stderr).toContain("proposal.md is empty");
    expect(repo.tryCommit(CODE).stderr).toContain("[code-in-stage]");
  });

  test("a folder that is not checked out is not taken for deleted", () => {
    const repo = approved();
    repo.write({ openspec: null });
    expect(repo.stage()).toBe("implementation");
  });

  test("taking the folder from disk keeps its links and modes", () => {
    const repo = approved();
    repo.write({ [`${FOLDER}/try.txt`]: "true\n" });
    chmodSync(join(repo.top, FOLDER, "try.txt"), 0o755);
    symlinkSync("try.txt", join(repo.top, FOLDER, "link.txt"));
    repo.commit();
    repo.write({ [`${FOLDER}/try.txt`]: "false\n" });
    repo.agent.run("advance");
    expect(repo.git("status", "--porcelain")).toBe("");
  });
});

describe("what agents and teammates do meanwhile", () => {
  test("a note on a box costs no signature once it is moved to notes.md", () => {
    const repo = approved();
    const [[tasks, ticked]] = Object.entries(TICKED);
    repo.commit(CODE);
    repo.commit({ [tasks]: ticked.replace("commas", "commas (done: 12 tests)") });
    expect(repo.agent.run("check").stderr).toContain(`Move any note to ${FOLDER}/notes.md`);
    expect(repo.agent.json("next").actor).toBe("agent");

    repo.commit({ ...TICKED, [`${FOLDER}/notes.md`]: "1.2: 12 tests\n" });
    finish(repo);
    expect(repo.agent.run("verify").exitCode).toBe(0);
  });

  test("code in the tool's folder is held to the stage and the scope", () => {
    const repo = approved();
    repo.write({ [`${FOLDER}/run.js`]: "1\n", "openspec/specs/run.js": "1\n" });
    repo.agent.run("advance");
    expect(repo.git("ls-files", "*run.js")).toBe("");
    expect(repo.tryCommit({}).stderr).toMatch(/csv\/run.js.*specs\/run.js.*\[code-in-scope]/s);
  });

  test("undoing a requirement's later edit is a warning, also after a rebase", () => {
    const spec = (limit, then) =>
      `### Requirement: Limit\nIt SHALL hold ${limit}.\n\n#### Scenario: Full\n- ${then}\n`;
    const repo = repoAt("initialised");
    const landByHand = (text) => {
      repo.write({ [MERGED]: text });
      repo.git("add", "-A");
      repo.human.must("vouch", "-m", "Spec", "--yes");
    };
    landByHand(spec(10, "fails"));
    repo.git("switch", "-qc", "csv");
    repo.agent.must("start", "csv", "--workflow", "openspec");
    repo.git("switch", "-q", "main");
    landByHand(spec(50, "fails"));
    repo.git("rebase", "-q", "main", "csv");
    repo.write({ ...PROPOSAL, ...TICKED, [DELTA]: spec(10, "hints") });
    repo.artifact("scope.yaml", SCOPE);
    repo.human.must("approve", "--yes");
    archive(repo, spec(10, "hints"));
    repo.commit(CODE);
    expect(repo.agent.must("check").stdout).toContain('removes "It SHALL hold 50."');
    repo.artifact("review.json", REVIEW);
    repo.agent.must("advance");
    expect(repo.human.must("approve", "--yes").output).toMatch(
      /WARNING: It undoes.*\n.*Limit: it removes/,
    );

    repo.agent.must("reopen", "implementation", "--change", "csv");
    repo.commit({ [MERGED]: spec(50, "hints") });
    repo.agent.must("check");
    expect(repo.human.must("approve", "--yes").output).not.toContain("undoes");
  });
});

describe("spec-kit", () => {
  const tasks = (box) =>
    `---\ndescription: "Tasks for CSV export"\n---\n\n# Tasks: CSV\n\n- [${box}] T001 [P] [US1] Write src/export.js\n\n## Notes\n\n- [P] marks tasks that can run in parallel\n`;

  test.each(["csv", "001-csv"])(
    "a change named %s takes three signatures on specs/001-csv",
    (name) => {
      const repo = repoAt("initialised");
      repo.agent.must("start", name, "--workflow", "spec-kit");
      repo.git("switch", "-c", "001-csv");
      repo.write({
        "specs/001-csv/spec.md": "- **FR-001**: The shop MUST export one row per order\n",
      });
      repo.human.must("approve", "--yes");
      repo.write({
        "specs/001-csv/plan.md": "One module.\n",
        "specs/001-csv/contracts/export.yaml": "columns: [id]\n",
        "specs/001-csv/tasks.md": tasks(" "),
      });
      repo.artifact("scope.yaml", SCOPE, name);
      repo.human.must("approve", "--yes");
      repo.commit(CODE);
      repo.agent.must("check");
      expect(repo.agent.run("advance").stderr).toContain("Not yet ticked");

      repo.write({ "specs/001-csv/contracts/export.yaml": "columns: [id, card]\n" });
      expect(repo.stage()).toBe("plan_waiting_confirmation");
      repo.git("restore", "specs");
      repo.commit({ "specs/001-csv/tasks.md": tasks("X") });
      repo.artifact("review.json", { schema_version: 1, summary: "Done.", findings: [] }, name);
      repo.human.must("approve", "--yes");
      expect(repo.unlocks()).toBe(3);
      expect(repo.agent.run("verify", "main..HEAD").exitCode).toBe(0);
    },
  );
});
