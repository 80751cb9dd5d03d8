import { expect, test } from "vitest";
import { policyEdits, unsignedPolicy } from "../../../lib/judge/rules/policy-approved.ts";
import { blob, edit, outline, policy, trust } from "../../core/facts.ts";
import { commitFacts } from "../commits.ts";

const PROMPT = ".skill/prompts/review.md";
const saying = (text, id = "policy-00000001") => policy({ id, files: { [PROMPT]: blob(text) } });

test("an edit to a policy file needs the approval that gives it that content", () => {
  const deltas = [edit(PROMPT, null, "Be kind"), edit("src/a.js", null, "x")];
  const editsUnder = (trustAfter) => policyEdits(commitFacts({ deltas, trustAfter }));
  expect(editsUnder(trust())).toEqual([deltas[0]]);
  expect(editsUnder(trust(policy(), saying("Be brief")))).toEqual([deltas[0]]);
  expect(editsUnder(trust(policy(), saying("Be kind")))).toEqual([]);
  expect(policyEdits(commitFacts({ deltas: [edit(PROMPT, "Be kind", null)] }))).toEqual([]);
});

test("after two edits at once, either is in force, and an older policy is not", () => {
  const [kind, brief] = [saying("Be kind"), saying("Be brief", "policy-00000002")];
  const deltas = [edit(PROMPT, null, "Be kind")];
  const trustAfter = trust(policy(), kind, brief);
  expect(policyEdits(commitFacts({ deltas, trustAfter }))).toEqual(deltas);
  const forked = { ...trustAfter, latest: ["policy-ffffffff", kind.id, brief.id] };
  expect(policyEdits(commitFacts({ deltas, trustAfter: forked }))).toEqual([]);
});

test("a person signs a policy file, and an agent removes a look-alike", () => {
  expect(outline([PROMPT, ".SKILL/policy.yaml"].map(unsignedPolicy))).toEqual([
    `policy-approved ${PROMPT} > human git-skill policy approve`,
    "policy-approved .SKILL/policy.yaml > agent",
  ]);
});
