import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

/** Stryker is 60 MB that nothing else needs, so it is installed here on first use. */
export const CACHE = resolve("node_modules/.cache/stryker");

export default {
  mutate: ["lib/{judge,workflow}/**/*.ts", "!lib/workflow/generated/**"],
  plugins: ["./test/mutation/runner.js", "./test/mutation/wording.js"],
  ignorers: ["wording"],
  testRunner: "direct",
  concurrency: 1,
  // Stryker would read it through an API that TypeScript 7 no longer has, and the tests need none.
  tsconfigFile: "",
  tempDirName: join(tmpdir(), "git-skill-stryker"),
  reporters: ["progress", "clear-text", "json", "html"],
  clearTextReporter: { reportTests: false, reportMutants: false },
  jsonReporter: { fileName: join(CACHE, "report.json") },
  htmlReporter: { fileName: join(CACHE, "report.html") },
};
