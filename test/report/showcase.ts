// Repositories for reports: one that reads like real work, and one with markup in every text field.
import { repoAt } from "../support/repo.ts";

/** HTML, Markdown, a forge's own links, terminal escapes and a direction override. */
const markup = (field) =>
  `${field}:"'></pre></details></title></style><script>document.title="owned"</script><img src=x onerror=alert(1)> ` +
  "![i](http://x.test/i) [l](http://x.test) www.x.test @team #12 **b** `c` ``` | \u001b[2J\u202e &amp;\n# FORGED\n```\n<h1>";

export const MARKUP_FIELDS = [
  "request",
  "goal",
  "question",
  "answer",
  "fallback",
  "rejection",
  "item",
  "task",
  "acceptance",
  "output",
  "source",
  "summary",
  "finding",
  "detail",
  "Key",
  "vouch",
  "scope-reason",
  "policy",
];
export const MARKUP_PATH = "src/<img src=x onerror=alert(1)> `[a](b)`.js";

export function hostileRepo(top?) {
  const repo = repoAt("requirements_discovery", top);
  const { agent, human } = repo;
  const line = (field) => markup(field).replaceAll("\n", " ");
  repo.artifact("design-spec.json", {
    schema_version: 1,
    request: markup("request"),
    decisions: {
      goal: { selected: markup("goal") },
      behaviour: { selected: line("goal") },
      boundaries: { selected: "W".repeat(600) },
    },
    questions: [
      { id: "a", question: markup("question"), answer: markup("answer") },
      { id: "b", question: "1. list", blocking: false, fallback: markup("fallback") },
    ],
  });
  agent.must("advance");
  human.must("reject", "goal", "-m", markup("rejection"));
  human.must("approve", "--yes");
  const check = "cat src/notes.txt # <b>`x`</b>";
  repo.artifact(
    "todo.md",
    `---\nscope: ["src/**", "<i>"]\nchecks: [${JSON.stringify(check)}]\n---\n\n- [ ] ${line("item")}\n`,
  );
  human.must("approve", "--yes");
  const task = {
    id: "t",
    title: markup("task"),
    todo: [1],
    files: ["src/**"],
    acceptance: [markup("acceptance")],
    verification: [check],
  };
  repo.artifact("plan.json", { schema_version: 1, tasks: [task] });
  agent.must("advance");
  repo.commit({ [MARKUP_PATH]: markup("source"), "src/notes.txt": markup("output") });
  agent.must("request", "docs/<b>.md", "-m", markup("scope-reason"));
  human.must("approve", "--yes");
  agent.must("check");
  const finding = {
    title: markup("finding"),
    blocking: false,
    status: "open",
    detail: markup("detail"),
    [markup("Key")]: 1,
  };
  repo.artifact("review.json", {
    schema_version: 1,
    summary: markup("summary"),
    findings: [finding],
  });
  human.must("approve", "--yes");
  repo.write({ "README.md": "By hand\n" });
  repo.git("add", "-A");
  human.must("vouch", "-m", markup("vouch"), "--yes");
  repo.signPolicy({ ".skill/prompts/extra.md": markup("policy") });
  repo.commit({ "<b>loose.js": markup("source") }, "hooks-off");
  return repo;
}

const EXPORTER = `const quote = (cell) => (/[",\\n]/.test(cell) ? \`"\${cell.replaceAll('"', '""')}"\` : cell);

exports.toCsv = (orders) =>
  orders.map(({ id, customer, total }) => [id, quote(customer), total].join(",")).join("\\n");
`;
const EXPORTER_TEST = `const assert = require("node:assert");
const { toCsv } = require("../src/export.js");

assert.equal(toCsv([{ id: 1, customer: "Lee, Ada", total: 9 }]), '1,"Lee, Ada",9');
`;

/** A standard change on its own branch, waiting for its result. */
export function realisticRepo() {
  const repo = repoAt("initialised");
  const { agent, human } = repo;
  repo.git("switch", "-c", "csv");
  agent.must("start", "csv");
  repo.artifact("design-spec.json", {
    schema_version: 1,
    request: "Our accountant wants the orders in a spreadsheet.",
    decisions: {
      goal: { selected: "Export orders as CSV" },
      behaviour: { selected: "One row per order, with id, customer and total" },
      boundaries: { selected: "No new dependency" },
    },
  });
  human.must("approve", "--yes");
  const todo =
    '---\nscope: ["src/**", "test/**"]\nchecks: ["node test/export.js"]\n---\n\n- [ ] Write the exporter\n';
  repo.artifact("todo.md", todo);
  agent.must("advance");
  human.must("reject", "todo_plan", "-m", "Names can hold commas");
  repo.artifact("todo.md", `${todo}- [ ] Quote commas and quotes in names\n`);
  human.must("approve", "--yes");
  const task = (id, item, files, acceptance) => ({
    id,
    todo: [item],
    files,
    acceptance: [acceptance],
    verification: ["node test/export.js"],
  });
  repo.artifact("plan.json", {
    schema_version: 1,
    tasks: [
      task("exporter", 1, ["src/export.js"], "One row per order"),
      task("quoting", 2, ["src/export.js", "test/**"], "A comma stays in its cell"),
    ],
  });
  agent.must("advance");
  repo.commit({
    "src/export.js": EXPORTER.replace("quote(customer)", "customer"),
    "test/export.js": EXPORTER_TEST,
  });
  agent.run("check");
  repo.commit({ "src/export.js": EXPORTER });
  agent.must("check");
  repo.artifact("review.json", {
    schema_version: 1,
    summary: "Orders export as CSV, and names are quoted.",
    findings: [
      {
        title: "The file has no header row",
        blocking: false,
        status: "open",
        path: "src/export.js",
      },
    ],
  });
  agent.must("advance");
  return repo;
}
