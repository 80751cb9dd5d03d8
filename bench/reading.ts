// All that an agent reads for one standard feature in which one check fails: the kit's text, and what the commands print.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Argv, Shell } from "./shell.ts";

const MOST_BYTES = 33_000;
const ALWAYS_READ = [".skill/SKILL.md", ".skill/standard/rule.md", ".skill/standard/standard.md"];
/** Prints about 300 KB. */
const SUITE = "seq -f 'ok %g - one more test of the shop has passed' 7000";
const FAILING_SUITE = "seq -f 'not ok %g - one more test of the shop has failed' 7000";
const REQUIREMENTS = ["one-row", "quote-commas", "no-orders"];

const TASK_SUITE = `if grep -q works src/$1.js; then ${SUITE}; else ${FAILING_SUITE}; false; fi\n`;

const SPEC = {
  schema_version: 1,
  request: "Let me download my orders",
  decisions: {
    goal: { selected: "Export orders as CSV" },
    behaviour: {
      selected: REQUIREMENTS.map((id) => ({ id, text: `It handles ${id}`, example: "a -> b" })),
    },
    boundaries: { selected: "No new dependency" },
  },
  questions: [
    {
      id: "refunds",
      question: "Do refunded orders appear in the export?",
      options: ["Yes, as negatives: totals match the bank", "No: simpler, but totals run high"],
      recommended: "Yes, because the file is for accounting",
    },
  ],
};
const TODO = `---\nscope: ["src/**"]\n---\n\n${REQUIREMENTS.map((id) => `- [ ] Handle it #${id}\n`).join("")}`;
const PLAN = {
  schema_version: 1,
  tasks: REQUIREMENTS.map((id, index) => ({
    id,
    title: `Handle ${id}`,
    todo: [index + 1],
    files: [`src/${id}.js`],
    acceptance: [`It handles ${id}`],
    verification: [`sh suite.sh ${id}`],
  })),
};
const REVIEW = {
  schema_version: 1,
  summary: "Orders export as CSV.",
  findings: [],
  requirements: REQUIREMENTS.map((id) => ({ id, met: true, by: "the suite" })),
};

/** Keeps count of what it is shown, and reads each kit file that a command names, once. */
class Agent {
  readonly files = new Set(ALWAYS_READ);
  printed = 0;

  constructor(
    private readonly shell: Shell,
    private readonly top: string,
  ) {}

  run([program, ...args]: Argv, expected = 0): void {
    const options = {
      cwd: this.top,
      env: this.shell.env,
      encoding: "utf8",
      maxBuffer: 1 << 30,
    } as const;
    const { status, stdout, stderr } = spawnSync(program, args, options);
    if (status !== expected) throw new Error(`${args.join(" ")} exited with ${status}:\n${stderr}`);
    this.printed += Buffer.byteLength(stdout + stderr);
    const named = /^Read: (.*)/m.exec(stdout)?.[1]?.split(" ") ?? [];
    // It wrote the change's own files.
    for (const file of named) if (!file.startsWith(".skill/changes/")) this.files.add(file);
  }

  get kit(): number {
    return [...this.files].reduce(
      (sum, file) => sum + readFileSync(join(this.top, file)).length,
      0,
    );
  }
}

export function benchReading(shell: Shell): void {
  const top = mkdtempSync(join(shell.home, "reading-"));
  const agent = new Agent(shell, top);
  const skill = (...args: string[]) => agent.run(["git-skill", ...args]);
  const person = (...args: string[]) => shell.run(top, shell.skill(...args));
  const write = (file: string, content: string | object) =>
    shell.write(join(top, ".skill/changes/csv", file), content);
  const commit = (id: string, code: string) => {
    shell.write(join(top, `src/${id}.js`), `// ${code}\n`);
    shell.git(top, "add", "src");
    agent.run(["git", "commit", "-qm", `Handle ${id}`]);
  };
  const handOver = () => {
    skill("advance");
    person("approve", "--yes");
    skill("next");
  };

  shell.git(top, "init", "-q");
  shell.write(join(top, "suite.sh"), TASK_SUITE);
  shell.git(top, "add", "suite.sh");
  shell.git(top, "commit", "-qm", "Start");
  person("init", "--key", shell.key, "--check", SUITE, "--yes");
  skill("next");
  skill("start", "csv", "-m", SPEC.request);
  write("design-spec.json", SPEC);
  agent.run(["git-skill", "advance"], 1);
  skill("next");
  skill("answer", "refunds", "Yes");
  handOver();
  write("todo.md", TODO);
  handOver();
  write("plan.json", PLAN);
  skill("advance");
  commit("one-row", "fails");
  agent.run(["git-skill", "check", "one-row"], 1);
  skill("next");
  for (const id of REQUIREMENTS) {
    commit(id, "works");
    skill("check", id);
    skill("next");
  }
  skill("check");
  skill("advance");
  skill("status");
  write("review.json", REVIEW);
  agent.run(["git-skill", "advance"], 1);
  person("approve", "--yes");
  skill("next");

  const total = agent.kit + agent.printed;
  const size = (bytes: number) => `${(bytes / 1000).toFixed(1)} KB`;
  console.info(`
| What an agent reads for one standard feature | Size |
| --- | --- |
| the kit, ${agent.files.size} files | ${size(agent.kit)} |
| the commands' output | ${size(agent.printed)} |
| in all | ${size(total)} (at most ${size(MOST_BYTES)}: ${total <= MOST_BYTES ? "met" : "missed"}) |`);
  // Unlike a time, a size is the same on any machine, so CI can hold it.
  if (total > MOST_BYTES) process.exitCode = 1;
}
