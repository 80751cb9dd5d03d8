import { readFileSync } from "node:fs";
import { join } from "node:path";
import { BenchChange } from "./change.ts";
import { hooksFrom, type Shell } from "./shell.ts";
import { ms, table, timeCases } from "./timing.ts";

/** Big single inputs, and a long rebase. */
export function benchExtremes(shell: Shell, top: string): void {
  const change = new BenchChange(shell, top, 1000);
  const skill =
    (...args: string[]) =>
    () =>
      shell.run(top, shell.skill(...args));
  const hugeCommit = (...config: string[]) => ({
    before(round: number) {
      change.goTo("implementation");
      for (let index = 0; index < 10_000; index++)
        shell.write(
          join(top, `src/many/${index % 100}/${index}.js`),
          `${config.length} ${round}\n`,
        );
      shell.git(top, "add", "src/many");
    },
    run: () => shell.git(top, ...config, "commit", "-qm", "Many files"),
  });
  const time = {
    ...timeCases(3, {
      "a 10,000-file commit, with no hook": hugeCommit(...hooksFrom()),
      "a 10,000-file commit, checked": hugeCommit(),
      "`status` after it": { run: skill("status") },
    }),
    ...timeCases(5, {
      "`next` with a new 1,000-task plan": {
        before() {
          change.goTo("implementation");
          change.writePlan(1000);
        },
        run: skill("next"),
      },
      "`check` of its 1,000 tasks": { run: skill("check") },
      "`advance` with it": { run: skill("advance") },
    }),
  };

  change.goTo("implementation");
  for (let count = 0; count < 50; count++) {
    change.stageEdit();
    shell.git(top, "commit", "-qm", "Work");
  }
  const starts = shell.write("starts", "");
  const counter = shell.write(
    "starts.cjs",
    `require("fs").appendFileSync(${JSON.stringify(starts)}, ".");`,
  );
  shell.run(top, ["git", "rebase", "-q", "--force-rebase", "HEAD~50"], {
    env: { NODE_OPTIONS: `--require ${counter}`, GIT_COMMITTER_NAME: "Rebaser" },
  });
  const count = readFileSync(starts).length;
  table(
    "Large inputs",
    ["Work", "Result"],
    [
      ...Object.entries(time).map(([name, value]) => [name, ms(value)]),
      [
        "Node starts in a rebase of 50 commits",
        `${count} (at most 2: ${count <= 2 ? "met" : "missed"})`,
      ],
    ],
  );
}
