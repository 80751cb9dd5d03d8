// Random histories of a team, judged by an oracle. CONTRIBUTING.md lists the settings.
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { projectRoot } from "../support/world.ts";
import { runHistories, summarise } from "./run.ts";

const { MODEL_HISTORIES, MODEL_SEED, MODEL_JOBS, MODEL_REAL } = process.env;
const { MODEL_PROGRAM = projectRoot, MODEL_OLD_PROGRAM } = process.env;
const histories = Number(MODEL_HISTORIES ?? 4);
const timeout = 120_000 + 30_000 * histories;

async function play(...programs) {
  const isAlone = histories === 1;
  const results = await runHistories({
    programs: programs.map((folder) => resolve(folder)),
    seeds: Array.from({ length: histories }, (_, index) => Number(MODEL_SEED ?? 1) + index),
    jobs: Number(MODEL_JOBS ?? (histories > 20 ? 2 : 1)),
    real: MODEL_REAL === "1",
    keep: isAlone,
    onResult({ seed, fault, transcript, folder }) {
      if (transcript) console.info(`${transcript}\n\nThe repositories are kept in ${folder}`);
      if (fault) console.info(`Seed ${seed}: ${fault.kind}\n${fault.detail}`);
    },
  });
  if (MODEL_HISTORIES) console.info(summarise(results));

  const failures = results.flatMap(({ seed, fault }) => (fault ? `${seed}: ${fault.kind}` : []));
  const hint = "To run one alone, add MODEL_HISTORIES=1 MODEL_SEED=<seed> to the same command";
  expect(failures, hint).toEqual([]);
  return results.flatMap(({ events }) => events);
}

test("only what was signed lands, and honest work does", { timeout }, async () => {
  expect((await play(MODEL_PROGRAM)).join()).toContain("landed by");
});

test.skipIf(!MODEL_OLD_PROGRAM)("histories of 0.1.0 verify and resume", { timeout }, async () => {
  expect(await play(MODEL_PROGRAM, MODEL_OLD_PROGRAM)).toContain("resumed a history of 0.1.0");
});
