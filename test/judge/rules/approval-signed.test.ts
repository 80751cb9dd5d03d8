import { expect, test } from "vitest";
import { addedApprovals } from "../../../lib/judge/rules/approval-signed.ts";
import { receiptFile } from "../../../lib/workflow/approval.ts";
import {
  approvalOf,
  approved,
  changeAt,
  withApprovals,
  withEntry,
  withFiles,
} from "../../core/changes.ts";
import {
  blob,
  outline,
  policy,
  policyRecord,
  ROOT,
  record,
  trust,
  unsigned,
} from "../../core/facts.ts";
import { step } from "../commits.ts";
import { vouch } from "../history.ts";

const reviewed = changeAt("review");
const problems = (before, after, facts = {}) =>
  addedApprovals(step(before, after, facts)).map(
    ({ fault }) => fault?.message.split("approval: ")[1],
  );
const problemWith = (approval, facts = {}) =>
  problems(reviewed, withApprovals(reviewed, approval), facts)[0];

test("a sound approval is listed with no fault", () => {
  const approval = approvalOf(reviewed, "result");
  expect(addedApprovals(step(reviewed, withApprovals(reviewed, approval)))).toEqual([
    { approval, awaitsReceipt: false },
  ]);
  expect(problems(undefined, vouch([]))).toEqual([undefined]);
  expect(problems(reviewed, undefined)).toEqual([]);
});

test("an approval signed on another journal is refused, and one on this journal is not", () => {
  const elsewhere = approvalOf(withEntry(reviewed, "reject", "review"), "result");
  const here = withEntry(reviewed, "reopen", "review");
  expect(problems(here, withApprovals(here, elsewhere))).toEqual([
    "it was signed on another journal.",
  ]);
  expect(problemWith(elsewhere)).toBe("it was signed on another journal.");
  expect(problems(here, approved(here, "result"))).toEqual([undefined]);
  expect(problems(here, withApprovals(here, approvalOf(reviewed, "result")))).toEqual([undefined]);
});

test.each([
  [{ change: "pdf-1234abcd" }, "it was signed for another change, pdf-1234abcd."],
  [{ repository: "sha256:other" }, "it was signed for another repository."],
  [
    { policy: "policy-ffffffff" },
    "it names the policy policy-ffffffff, which is not approved here.",
  ],
  [{ by: "eve" }, "its key is not among the policy's signers."],
])("a statement with %j is no approval", (fields, problem) => {
  expect(problemWith(approvalOf(reviewed, "result", fields))).toBe(problem);
});

test("the signer must be allowed to open every gate in the statement", () => {
  const gates = [{ gate: "goal" }, { gate: "result" }];
  const facts = { trust: trust(policy({ gates: { result: { people: ["bob"] } } })) };
  expect(problemWith(approvalOf(reviewed, "result", { gates }), facts)).toBe(
    "ada may not open the gate result.",
  );
  expect(problemWith(approvalOf(reviewed, "result", { gates, by: "bob" }), facts)).toBeUndefined();
});

test("a statement with no signature is refused, and its receipt brings it up again", () => {
  const approval = approvalOf(reviewed, "result", { change: "pdf-1234abcd" });
  expect(problemWith(unsigned(approval))).toBe("it is not signed.");
  expect(problemWith({ file: "approvals/a.json", problem: "it is no JSON" })).toBe(
    "it is no JSON.",
  );

  const sound = approvalOf(reviewed, "result");
  const waiting = withApprovals(reviewed, unsigned(sound, { awaitsReceipt: true }));
  const [{ fault, awaitsReceipt }] = addedApprovals(step(reviewed, waiting));
  expect(awaitsReceipt).toBe(true);
  expect(outline([fault])).toEqual([
    `approval-signed ${waiting.folder}/${sound.file} > human git-skill approve`,
  ]);
  expect(problems(waiting, withApprovals(reviewed, sound))).toEqual([undefined]);
  expect(problems(waiting, waiting)).toEqual([]);
});

test("a repository has one root", () => {
  const init = policyRecord(policy(), []);
  expect(problems(undefined, init)).toEqual([
    "it is a second init, and this repository already has its root.",
  ]);
  expect(problems(undefined, record(init.id, [{ ...init.approvals[0], receipt: ROOT }]))).toEqual([
    undefined,
  ]);
  const next = policyRecord(policy({ id: "policy-00000001" }), [policy()]);
  expect(problems(undefined, next)).toEqual([undefined]);
});

test("reformatting adds no approval, and any other edit does", () => {
  const approval = approvalOf(reviewed, "result");
  const signed = withApprovals(approved(reviewed, "result", { by: "bob" }), approval);
  const reformatted = withFiles(signed, { [approval.file]: blob("with other spaces") });
  expect(problems(signed, reformatted)).toEqual([]);
  expect(
    problems([reviewed, signed], withFiles(signed, { [receiptFile(approval.file)]: blob(" ") })),
  ).toEqual([]);

  const before = withApprovals(reviewed, approval);
  expect(problems(before, withApprovals(reviewed, { ...approval, digest: "other" }))).toHaveLength(
    1,
  );
  expect(problems(before, withApprovals(reviewed, { ...approval, receipt: "other" }))).toHaveLength(
    1,
  );

  const bare = withApprovals(reviewed, unsigned(approval));
  expect(problems(bare, withFiles(bare, { [approval.file]: blob(" ") }))).toEqual([
    "it is not signed.",
  ]);
});

test("a change's statement that names no journal is no approval", () => {
  const approval = approvalOf(reviewed, "result", { journal: undefined });
  expect(problemWith(approval)).toBe("it was signed on another journal.");
});

test("a vouch counts only in a folder of its own", () => {
  const signed = vouch([]);
  const problemIn = (folder) =>
    addedApprovals(step(undefined, { ...signed, folder }))[0].fault?.message;
  expect(problemIn(signed.folder)).toBeUndefined();
  for (const folder of [`.skill/changes/${signed.id}`, `${signed.folder}0`, `a/${signed.folder}`])
    expect(problemIn(folder)).toContain("a vouch has a folder of its own");
});
