import fc from "fast-check";
import { expect, test } from "vitest";
import { edit } from "../core/facts.ts";
import { commit, firstCommit, land, refused, vouch } from "./history.ts";

const SEEDED = { seed: 11, numRuns: 40, endOnFailure: true };
const NAMES = ["view", "edit", "remove", "share"];
const SIGNED = "  grant();";

/** A file is a list of functions, each a name and the lines of its body. */
const print = (functions) =>
  functions.map(([name, body]) => `function ${name}() {\n${body.join("\n")}\n}\n`).join("");

const withLine = (functions, name, at, line = SIGNED) =>
  functions.map(([one, body]) => [one, one === name ? body.toSpliced(at, 0, line) : body]);

/** Functions that all have one body, of few different lines. */
const repetitive = fc
  .array(fc.constantFrom("  check();", "  log();"), { minLength: 2, maxLength: 9 })
  .map((body) => NAMES.map((name) => [name, body]));
const shuffled = (list, least = list.length) => fc.shuffledSubarray(list, { minLength: least });

test("a signed line never lands under another heading, wherever blocks have moved", async () => {
  let landings = 0;
  const moves = repetitive.chain((seen) =>
    fc.tuple(fc.constant(seen), shuffled(seen, 2), fc.nat(seen[0][1].length)),
  );
  await fc.assert(
    fc.asyncProperty(moves, fc.constantFrom(...NAMES), async ([seen, moved, at], name) => {
      const base = firstCommit({ f: print(seen) });
      const target = commit(base, { f: print(moved) }, vouch(edit("f", print(seen), print(moved))));
      const signed = vouch(edit("f", print(seen), print(withLine(seen, name, at))), { base });

      for (const [other] of moved) {
        const gaps = await refused(
          land(target, { f: print(withLine(moved, other, at)) }, [signed]),
        );
        if (other !== name) expect(gaps).toEqual(["f"]);
        else if (gaps.length === 0) landings++;
      }
    }),
    SEEDED,
  );
  // A judge that refused everything would pass the rest.
  expect(landings).toBeGreaterThan(SEEDED.numRuns / 2);
});

test("the verdict depends neither on the order of the records, nor on their clocks", async () => {
  const verdicts = new Set();
  const step = fc.record({
    name: fc.constantFrom(...NAMES),
    at: fc.nat(9),
    isStacked: fc.boolean(),
  });
  const steps = fc.array(step, { minLength: 2, maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(
      repetitive,
      steps,
      shuffled([0, 1, 2, 3]),
      fc.boolean(),
      async (start, steps, order, isTampered) => {
        let merged = start;
        const edits = steps.map(({ name, at, isStacked }, index) => {
          const seen = isStacked ? merged : start;
          merged = withLine(merged, name, at, `  step${index}();`);
          return edit("f", print(seen), print(withLine(seen, name, at, `  step${index}();`)));
        });
        const target = firstCommit({ f: print(start) });
        const files = { f: print(isTampered ? withLine(merged, "view", 0) : merged) };
        const reordered = (list) => order.flatMap((index) => list[index] ?? []);

        const records = edits.map((one) => vouch(one));
        const coverage = await land(target, files, records);
        expect(await land(target, files, reordered(records))).toEqual(coverage);

        const signedInAnotherOrder = reordered(edits).map((one) => vouch(one));
        expect(await refused(land(target, files, signedInAnotherOrder))).toEqual(
          await refused(coverage),
        );
        if (isTampered) expect(await refused(coverage)).toEqual(["f"]);
        verdicts.add(coverage.uncovered.length);
      },
    ),
    SEEDED,
  );
  expect(verdicts).toEqual(new Set([0, 1]));
});
