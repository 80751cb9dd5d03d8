import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

// These take minutes, or need programs beyond Node, git and OpenSSH, so each has its own npm script.
const suites = ["install", "agents-live", "forge", "browser", "drive-long", "windows"];
const installers: Record<string, string> = {
  "agents-live": "test/agents-live/install.ts",
  forge: "test/forge/tools.ts",
};

// With no earlier run to go by, vitest starts with the largest files. These are small, and would end it on one core.
const SLOW = /\/(model|loader|kill|upgrade|main-job|docs|package|audit|drive|run-check)\.test\.ts$/;

class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => Number(!SLOW.test(moduleId));
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    globalSetup: "test/support/global-setup.ts",
    // A worker spends part of its time waiting for timers and terminals.
    maxWorkers: availableParallelism() + 2,
    sequence: { sequencer: SlowFirst },
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: suites.map((suite) => `test/${suite}/**`),
          testTimeout: 120_000,
          hookTimeout: 120_000,
          isolate: false,
          // Both cores are busy, so V8's background threads only add work.
          execArgv: ["--no-opt", "--single-threaded"],
        },
      },
      ...suites.map((suite) => ({
        test: {
          name: suite,
          include: [`test/${suite}/**/*.test.ts`],
          globalSetup: installers[suite] ?? [],
          testTimeout: 600_000,
          hookTimeout: 900_000,
          env: { TEST_COLD: "1" },
        },
      })),
    ],
  },
});
