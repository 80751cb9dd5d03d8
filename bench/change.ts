import { join } from "node:path";
import type { Shell } from "./shell.ts";

/** A standard change, taken by the real commands to each point that is timed. Every point is a commit to go back to. */
export class BenchChange {
  readonly points: Record<"todo" | "approval" | "implementation" | "review", string>;
  private edits = 0;

  constructor(
    private readonly shell: Shell,
    readonly top: string,
    tasks = 1,
  ) {
    const skill = (...args: string[]) => shell.run(top, shell.skill(...args));
    const head = () => shell.git(top, "rev-parse", "HEAD");
    skill("start", "bench");
    const decisions = Object.fromEntries(
      ["goal", "behaviour", "boundaries"].map((name) => [name, { selected: `The ${name}` }]),
    );
    this.artifact("design-spec.json", { schema_version: 1, decisions });
    skill("approve", "--yes");
    const todo = head();
    this.writeTodo(tasks);
    skill("advance");
    const approval = head();
    skill("approve", "--yes");
    this.writePlan(tasks);
    skill("advance");
    this.stageEdit();
    shell.git(top, "commit", "-qm", "Work");
    const implementation = head();
    skill("check");
    this.artifact("review.json", { schema_version: 1, summary: "Done.", findings: [] });
    skill("advance");
    this.points = { todo, approval, implementation, review: head() };
  }

  goTo(point: keyof BenchChange["points"]): void {
    this.shell.git(this.top, "reset", "-q", "--hard", this.points[point]);
  }

  /** Every edit has new content, so that no cache has seen it. */
  stageEdit(): void {
    this.shell.write(join(this.top, "src/edited.js"), `${this.unique()}\n`);
    this.shell.git(this.top, "add", "src/edited.js");
  }

  writeTodo(items = 1): void {
    const boxes = Array.from({ length: items }, () => `- [ ] Write part ${this.unique()}\n`);
    this.artifact("todo.md", `---\nscope: ["src/**", "test/**/*.js"]\n---\n\n${boxes.join("")}`);
  }

  writePlan(count: number): void {
    const tasks = Array.from({ length: count }, (_, index) => ({
      id: `t${index}`,
      todo: [index + 1],
      depends_on: index > 0 ? [`t${index >> 1}`] : [],
      files: [`src/part${index}.js`],
      acceptance: [this.unique()],
      verification: ["true"],
    }));
    this.artifact("plan.json", { schema_version: 1, tasks });
  }

  private artifact(file: string, content: string | object): void {
    this.shell.write(join(this.top, ".skill/changes/bench", file), content);
  }

  private unique(): string {
    return `${Date.now()}-${this.edits++}`;
  }
}
