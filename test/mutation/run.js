// npm run test:mutation. Its arguments go to "stryker run".
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import config, { CACHE } from "./stryker.config.js";
import { mismatches } from "./survivors.js";

/** The last release that runs on Node 20. */
const STRYKER = "@stryker-mutator/core@9.6.1";
const LIST = "test/mutation/survivors.yaml";

function run(program, ...args) {
  const { status, error } = spawnSync(program, args, { stdio: "inherit" });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

run(
  "npm",
  "install",
  "--prefix",
  CACHE,
  "--ignore-scripts",
  "--prefer-offline",
  "--no-audit",
  STRYKER,
);
const stryker = join(CACHE, "node_modules/.bin/stryker");
run(stryker, "run", "test/mutation/stryker.config.js", ...process.argv.slice(2));

const report = JSON.parse(readFileSync(config.jsonReporter.fileName, "utf8"));
const found = mismatches(report, parse(readFileSync(LIST, "utf8")));
if (found.length > 0) {
  console.error(`${found.join("\n")}\n\nKill each survivor with a test, or explain it in ${LIST}.`);
  process.exitCode = 1;
}
