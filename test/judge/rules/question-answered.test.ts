import { expect, test } from "vitest";
import { questionAnswered } from "../../../lib/judge/rules/question-answered.ts";
import {
  advanced,
  approved,
  changeAt,
  earned,
  started,
  takenTo,
  withQuestions,
} from "../../core/changes.ts";
import { messagesOf, outline, record, rulesOf } from "../../core/facts.ts";
import { PLANNED } from "../../core/workflows.ts";
import { step } from "../commits.ts";

const QUESTION = { id: "refunds", question: "Are refunds rows?" };
const answered = (change, answer) => withQuestions(change, { ...QUESTION, answer });
const faults = (before, after) => questionAnswered(step(before, after));

test("a blocking question leaves the spec only with an answer", () => {
  const asked = withQuestions(started(PLANNED), QUESTION);
  const unreadable = record(asked.id, []);
  expect(rulesOf(faults(asked, withQuestions(asked)))).toEqual(["question-answered"]);
  expect(faults(asked, answered(asked, "Yes"))).toEqual([]);
  expect(faults(unreadable, asked)).toEqual([]);
  expect(faults(asked, unreadable)).toEqual([]);
  expect(faults(asked, undefined)).toEqual([]);
});

test("a change does not complete with an answer other than the signed one", () => {
  const signed = earned(takenTo("review", answered(started(PLANNED), "Yes")));
  const altered = advanced(answered(signed, "No"));
  const path = `${altered.folder}/spec.json`;
  expect(outline(faults(signed, altered))).toEqual([`question-answered ${path} > agent`]);
  expect(messagesOf(faults(signed, altered))).toEqual([
    `${path}: the answer to "refunds" changed after approval.`,
  ]);
  expect(faults(signed, advanced(signed))).toEqual([]);

  // An open change falls back instead, and a later commit is not the one that completed it.
  expect(faults(undefined, answered(signed, "No"))).toEqual([]);
  expect(faults(altered, altered)).toEqual([]);
});

test("an altered answer may complete once every gate has signed it", () => {
  const altered = answered(takenTo("review", answered(started(PLANNED), "Yes")), "No");
  const gates = ["goal", "limits", "todo_plan", "result"];
  const again = gates.reduce((change, gate) => approved(change, gate), altered);
  expect(faults(altered, advanced(earned(altered)))).toHaveLength(1);
  expect(faults(altered, advanced(again))).toEqual([]);
  expect(faults(undefined, changeAt("done"))).toEqual([]);
});
