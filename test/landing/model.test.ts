import fc from "fast-check";
import { expect, test } from "vitest";
import { FILES, LINES, Team } from "./team-model.ts";

// A longer run: MODEL_HISTORIES=2000 MODEL_SEED=7 npm test -- test/landing/model
const histories = Number(process.env.MODEL_HISTORIES ?? 3);
const seed = Number(process.env.MODEL_SEED ?? 1);

const oneOf = fc.constantFrom;
const place = { file: oneOf(...FILES, FILES[0]), line: oneOf(...LINES) };
const keep = oneOf("ours", "theirs", "new");
const landing = { style: oneOf("merge", "squash", "rebase", "merge-in"), keep };
const step = (action, fields) =>
  fc.record({ action: fc.constant(action), who: oneOf(0, 1), ...fields });

const work = step("work", {
  ...place,
  ending: oneOf("result", "result", "vouch", "vouch", "open", "abandon", "policy"),
});
const land = step("land", landing);
const trick = oneOf(
  "add code",
  "delete a file",
  "edit the archive",
  "add a signer",
  "restore old content",
  "abandon and keep the code",
);
const attack = step("attack", { ...place, ...landing, trick, fold: fc.boolean() });
const anyStep = fc.oneof(
  { weight: 2, arbitrary: work },
  { weight: 2, arbitrary: step("sync", { style: oneOf("rebase", "merge"), keep }) },
  step("squashOwnWork", {}),
  land,
);
const by = (who, arbitrary) => arbitrary.map((one) => ({ ...one, who }));
const some = fc.array(anyStep, { maxLength: 3, size: "max" });

// Both members work and both land, so that every history has a target that moves, and one attack.
const history = fc
  .tuple(by(0, work), by(1, work), some, by(1, land), some, attack, by(0, land))
  .map((steps) => steps.flat());

test("no honest sequence is stranded, and no uncovered content lands", {
  timeout: 60_000 * histories,
}, () => {
  const seen = {};
  fc.assert(
    fc.property(history, (steps) => {
      const team = new Team();
      for (const { action, who, ...details } of steps) team[action](team.members[who], details);
      team.audit();
      for (const event of team.seen) seen[event] = (seen[event] ?? 0) + 1;
      team.discard();
    }),
    { seed, path: process.env.MODEL_PATH, numRuns: histories, endOnFailure: true },
  );
  if (process.env.MODEL_HISTORIES) console.info(`${histories} histories from seed ${seed}:`, seen);
  expect(Object.keys(seen).join()).toContain("landed by");
});
