// What the start of a new guarded branch may hold of the target's archive.
import { expect, test } from "vitest";
import { landedAlike, partedFromReplacement } from "../../lib/judge/coverage/former-tip.ts";
import { edit, ROOT } from "../core/facts.ts";
import { keyOf, vouch } from "./history.ts";

const EDIT = edit("a.js", "1\n", "2\n");

test("a record is there with all the approvals that landed, or with none that count", () => {
  const landed = vouch(EDIT, { by: ["ada", "bob"] });
  const [first, second] = landed.approvals;
  const holding = (...approvals) => ({ ...landed, approvals });
  expect(landedAlike(landed, holding(second, first), ROOT)).toBe(true);
  expect(landedAlike(undefined, holding(), ROOT)).toBe(true);
  expect(landedAlike(holding(first), holding(second), ROOT)).toBe(false);
  for (const part of [holding(first), holding(), undefined]) {
    expect(landedAlike(landed, part, ROOT)).toBe(false);
    expect(landedAlike(part, landed, ROOT)).toBe(false);
  }
});

test("a replaced approval and its replacement are both there, or neither is", () => {
  const [replaced, other] = [vouch(EDIT), vouch(EDIT)];
  for (const name of [keyOf(replaced), replaced.id]) {
    const replacement = vouch(EDIT, { supersedes: { "a.js": ["vouch-ffffffff@0", name] } });
    const parted = (...later) => partedFromReplacement([other, replaced, replacement], later, ROOT);
    expect(parted(other)).toBeUndefined();
    expect(parted(replaced, replacement)).toBeUndefined();
    expect(parted(replaced)).toBe(replaced.id);
    expect(parted(replacement)).toBe(replaced.id);
  }
});
