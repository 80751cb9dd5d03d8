// biome-ignore-all lint/suspicious/noTemplateCurlyInString: it is code
// A small feature, as an agent would write it.

export const ORDERS = `const { readRows } = require("./store.js");

const PAGE_SIZE = 50;

/** The orders of one shop, newest first. */
function listOrders(shop, page = 0) {
  const rows = readRows(shop).sort((a, b) => b.placed - a.placed);
  return rows.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
}

function totalOf(order) {
  return order.lines.reduce((sum, line) => sum + line.price, 0);
}

function isPaid(order) {
  return order.paid >= totalOf(order);
}

function isLate(order, now) {
  return !isPaid(order) && now > order.due;
}

module.exports = { listOrders, totalOf, isPaid, isLate };
`;

export const QUESTION = {
  id: "refunds",
  question: "Should refunded orders be exported?",
  why: "The accountant's totals differ by about 4%.",
  options: ["Yes, with a negative total", "No, leave them out"],
  recommended: "Yes, so that the file matches the bank statement",
};

export const spec = (boundaries, answer?) => ({
  schema_version: 1,
  request: "Our accountant wants the orders in a spreadsheet.",
  decisions: {
    goal: { selected: "Export a shop's orders as CSV" },
    behaviour: {
      selected: [
        { id: "one-row", text: "Each order is one row", example: "1,Ann,9" },
        {
          id: "quote-commas",
          text: "A name with a comma is quoted",
          example: 'Lee, Ann -> "Lee, Ann"',
        },
      ],
    },
    boundaries: { selected: boundaries },
  },
  questions: [{ ...QUESTION, answer }],
});

export const TODO = `---
scope: ["src/**", "test/**"]
checks: ["node test/export.js"]
---

**Approach:** one pure function, \`toCsv\`, beside the orders.

- [ ] Write the exporter #one-row
- [ ] Quote names in \`toCsv\` #quote-commas
`;

export const PLAN = {
  schema_version: 1,
  tasks: [
    {
      id: "exporter",
      title: "Write the exporter",
      todo: [1, 2],
      files: ["src/**", "test/**"],
      acceptance: ["A comma stays in its cell"],
      verification: ["node test/export.js"],
    },
  ],
};

export const CODE = {
  "src/export.js": `const quote = (cell) => (cell.includes(",") ? \`"\${cell}"\` : cell);

/** One row for each order. */
exports.toCsv = (orders) =>
  orders.map(({ id, name, total }) => [id, quote(name), total].join(",")).join("\\n");
`,
  "src/orders.js": ORDERS.replace("sum + line.price,", "sum + line.price * line.count,"),
  "test/export.js": `const assert = require("node:assert");
const { toCsv } = require("../src/export.js");

assert.equal(toCsv([{ id: 1, name: "Lee, Ann", total: 9 }]), '1,"Lee, Ann",9');
`,
};

export const MENDED = {
  "src/export.js": `// Cells are quoted as RFC 4180 says.\n${CODE["src/export.js"].replace("${cell}", "${cell.replaceAll('\"', '\"\"')}")}`,
};

export const REVIEW = {
  schema_version: 1,
  summary: "Orders export as CSV, and names are quoted.",
  requirements: ["one-row", "quote-commas"].map((id) => ({ id, met: true, by: "test/export.js" })),
  findings: [
    { title: "The file has no header row", blocking: false, status: "open", confidence: "high" },
  ],
};

export const rejections = (repo, change = "csv") =>
  JSON.parse(repo.read(`.skill/changes/${change}/state.json`)).journal.filter(
    ({ event }) => event === "reject",
  );
