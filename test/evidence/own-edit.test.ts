import { expect, test } from "vitest";
import { judgeMovedBranch } from "../../lib/ops/guard/moved-branch.ts";
import { repoAt, succeeded } from "../support/repo.ts";
import { changeIn } from "./support.ts";

test("a person's commit at the result gate is proved by their own run, and an agent's is refused", async () => {
  const repo = repoAt("review");
  const edit = (who, files) => {
    repo.write(files);
    return who.git("commit", "-qm", "Edit", ...Object.keys(files));
  };
  expect(edit(repo.agent, { "src/export.js": "2\n" }).stderr).toContain("[code-in-stage]");
  expect(edit(repo.human, { "README.md": "Outside its scope\n" }).exitCode).toBe(1);

  const before = repo.head();
  succeeded(edit(repo.human, { "src/export.js": "BROKEN\n" }));
  const head = repo.head();
  const watched = await judgeMovedBranch(repo.top, "refs/heads/main", before, head);
  expect(watched.findings).toEqual([]);
  expect(repo.human.json("inbox").items).toMatchObject([{ gates: ["result"] }]);
  expect(repo.human.json("approve", "--yes").findings).toMatchObject([
    { rule: "evidence-passing" },
  ]);
  expect(repo.head()).toBe(head);

  succeeded(edit(repo.human, { "src/export.js": "mended\n" }));
  expect(repo.human.must("approve", "--yes").stdout).toMatch(/test -f src\/export\.js.*\+mended/s);
  repo.agent.must("verify");
});

test("an agent's later edit still needs the agent's check", () => {
  const repo = repoAt("checked");
  repo.commit({ "src/export.js": "2\n" });
  expect(repo.human.json("approve", "--yes").findings.at(-1).message).toContain(
    "has no evidence for the present code",
  );
});

test("an uncommitted edit is named on the screen, and joins the result only when that is asked for", () => {
  const repo = changeIn(repoAt("initialised"));
  repo.write({ "src/a.js": "mended\n", "notes.txt": "idea\n" });
  const early = repo.human.json("approve", "--with-edits", "--yes");
  expect(early.findings[0].message).toBe("csv has no result yet.");
  repo.agent.must("check");
  repo.agent.must("advance");

  // As with an agent whose shell we do not recognise.
  repo.write({ ".git/skill/by-agent": null });
  expect(repo.human.git("commit", "-qam", "Edit").stderr).toContain("approve --with-edits");
  const { stdout } = repo.human.with({ SSH_ASKPASS: "false" }).run("approve", "--yes");
  expect(stdout).toMatch(/Edited on disk.*\n.*src\/a\.js/);

  expect(repo.human.must("approve", "--with-edits", "--yes").stdout).toContain("+mended");
  expect([repo.git("status", "--short"), repo.stage()]).toEqual(["?? notes.txt", undefined]);
  repo.agent.must("verify");
});
