import { expect, test } from "vitest";
import { questionsSignedIn } from "../../lib/workflow/answers.ts";
import {
  agreedPart,
  hasRivalGrants,
  manifestOf,
  messageIn,
  sameGrant,
} from "../../lib/workflow/approval.ts";
import { approval, edit } from "./facts.ts";

const EDIT = edit("a", "0", "1");
const GRANT = { gate: "vouch", manifest: [EDIT], message: "Why" };

test("grants are the same by their meaning", () => {
  expect(sameGrant(GRANT, structuredClone(GRANT))).toBe(true);
  expect(sameGrant(GRANT, { ...GRANT, message: "Other" })).toBe(false);
});

test("signers agree on the edits, wherever each of them stood", () => {
  const agreed = (fields) => agreedPart({ ...GRANT, ...fields });
  expect(agreed({ base: "b", manifest: [{ ...EDIT, after: ["key"] }] })).toEqual(GRANT);
  expect(agreed({ gate: "policy", base: "b" })).toMatchObject({ base: "b" });
});

test("a field is read from any grant that has it", () => {
  const grants = [GRANT, { gate: "goal", questions: [{ id: "q" }] }, undefined];
  expect(grants.map(messageIn)).toEqual(["Why", undefined, undefined]);
  expect(grants.map(manifestOf)).toEqual([[EDIT], undefined, undefined]);
  expect(questionsSignedIn(approval("csv", grants.slice(0, 2)))).toEqual([{ id: "q" }]);
});

test("a statement may repeat a grant, as when a gate was typed twice, but not give its gate another", () => {
  const [goal, other] = ["a", "b"].map((digest) => ({ gate: "goal", digest }));
  expect(hasRivalGrants({ gates: [goal, { ...goal }, { ...other, gate: "scope" }] })).toBe(false);
  expect(hasRivalGrants({ gates: [goal, other] })).toBe(true);
});
