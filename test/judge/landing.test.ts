import { expect, test } from "vitest";
import { judgeLanding, judgeRewrite } from "../../lib/judge/landing.ts";
import {
  CODE,
  changeAt,
  checked,
  started,
  takenTo,
  withArtifact,
  withEntry,
} from "../core/changes.ts";
import {
  blob,
  edit,
  FIRST_POLICY,
  messagesOf,
  outline,
  policy,
  record,
  retiredPolicy,
  rulesOf,
  trust,
} from "../core/facts.ts";
import { PLANNED, QUICK, TODO } from "../core/workflows.ts";
import { manifestIn, result } from "./history.ts";

const PROMPT = ".skill/prompt.md";
const UNSIGNED_PROMPT = [`policy-approved ${PROMPT} > human git-skill policy approve`];

function findings({ coverage, ...facts } = {}) {
  return judgeLanding({
    landedPolicy: FIRST_POLICY,
    deltas: [],
    policyFiles: policy().files,
    editedArchives: [],
    struck: [],
    open: [],
    trust: trust(),
    openStrangers: [],
    unkept: [],
    signedElsewhere: [],
    unreached: [],
    journals: [],
    coverage: {
      policy: policy(),
      uncovered: [],
      conflicts: {},
      mismatches: {},
      manifests: [],
      strayPolicies: [],
      ...coverage,
    },
    ...facts,
  });
}
const judged = (facts = {}) => outline(findings(facts));
/** The new tree has `after` in place of the target's journal, and a sound result for it. */
const replacing = (before, after) => ({
  journals: [{ before: [before], after }],
  coverage: { manifests: [{ id: before.id }] },
});
const stray = (cause) => ({ id: "policy-00000001", cause, text: "why" });
const uncovered = [edit("a", "0", "1")];

test("a covered landing passes, and each fault is a finding of its own", () => {
  expect(judged({ deltas: uncovered, conflicts: [] })).toEqual([]);
  expect(
    judged({
      rivalRoot: "sha256:other",
      unkept: ["csv-1234abcd"],
      editedArchives: ["archived"],
      openStrangers: ["preview", "another"],
      coverage: { uncovered, strayPolicies: [stray("outdated")] },
    }),
  ).toEqual([
    "root-pinned > human",
    "policy-approved .skill/archive/policy/policy-00000001 > human git-skill policy approve",
    "policy-approved > human git-skill policy approve",
    "records-kept archived > agent",
    "code-covered preview,another > agent git-skill next",
    'code-covered a > human git-skill vouch -m "<why>"',
  ]);
});

test("a conflict with the target is all that can be said", () => {
  expect(judged({ conflicts: ["b", "c"], coverage: { uncovered } })).toEqual([
    "code-covered b,c > agent",
  ]);
});

test("a retired policy asks nothing, once all before it is covered", () => {
  const retired = { policy: retiredPolicy() };
  const facts = { coverage: retired, trust: trust(retiredPolicy()) };
  expect(judged({ ...facts, editedArchives: ["archived"] })).toEqual([]);
  expect(rulesOf(findings({ ...facts, coverage: { ...retired, uncovered } }))).toEqual([
    "code-covered",
  ]);
  // The tree gives whoever comes next another policy.
  expect(rulesOf(findings({ coverage: retired, editedArchives: ["archived"] }))).toContain(
    "records-kept",
  );
});

test("an edit to a policy file must give what the policy in force has", () => {
  const signed = { policy: policy({ files: { [PROMPT]: blob("signed") } }) };
  expect(judged({ deltas: [edit(PROMPT, null, "x")] })).toEqual(UNSIGNED_PROMPT);
  expect(judged({ deltas: [edit(PROMPT, "signed", null)], coverage: signed })).toEqual(
    UNSIGNED_PROMPT,
  );
  expect(judged({ deltas: [edit(PROMPT, "x", "signed")], coverage: signed })).toEqual([]);
  expect(judged({ deltas: [edit(PROMPT, "x", null)] })).toEqual([]);
});

test("an unsigned edit on the target blocks no work, but a new policy must match the whole tree", () => {
  const { files } = policy();
  const more = { ...files, [PROMPT]: blob("x") };
  const landedPolicy = "policy-ffffffff";
  expect(judged({ policyFiles: more })).toEqual([]);
  expect(judged({ policyFiles: more, landedPolicy })).toEqual(UNSIGNED_PROMPT);
  expect(judged({ coverage: { policy: policy({ files: more }) }, landedPolicy })).toEqual(
    UNSIGNED_PROMPT,
  );
  expect(judged({ landedPolicy })).toEqual([]);
});

test("the repair depends on what is open, what is behind and what has landed", () => {
  const open = [started()];
  expect(findings({ coverage: { uncovered }, open })[0].next.repair).toContain("finish csv");
  expect(findings({ coverage: { uncovered }, conflicts: [] })[0].next.repair).toMatch(
    /^Merge the target/,
  );
  expect(findings({ coverage: { uncovered } })[0].next.repair).not.toMatch(/^Merge the target/);

  const signed = { ...manifestIn(result([])), flaw: { code: "signer" } };
  const coverage = { uncovered, manifests: [signed], conflicts: { a: [signed.key] } };
  expect(judged({ coverage })[0]).toContain("git-skill check");
  expect(judged({ coverage, landedPolicy: undefined })[0]).toContain("git-skill vouch");
});

test("two changes with uncovered code are refused as such", () => {
  const open = ["a", "b"].map((name) =>
    takenTo("write", withArtifact(started(PLANNED, name), "todo.md", { ...TODO, scope: [name] })),
  );
  const coverage = { uncovered: [edit("a", "0", "1"), edit("b", "0", "1")] };
  expect(rulesOf(findings({ open, coverage }))).toEqual(["one-writer", "code-covered"]);
});

test("a forced push keeps every entry of every journal", () => {
  const [signed, other] = [changeAt("review"), started(QUICK, "pdf")];
  const rejected = withEntry(signed, "reject", "write", { voids: ["result"] });
  const refusal = ["journal-grows .skill/changes/csv > agent"];
  const becomes = (before, after) => ({ before: [before], after });
  expect(outline(judgeRewrite([becomes(rejected, signed), becomes(other, other)]))).toEqual(
    refusal,
  );
  expect(outline(judgeRewrite([becomes(rejected, undefined)]))).toEqual(refusal);
  expect(
    judgeRewrite([becomes(signed, rejected), becomes(record("vouch-1234abcd", []), undefined)]),
  ).toEqual([]);
});

test("only a copy that closes the change replaces a journal that the target has", () => {
  const signed = changeAt("review");
  const reopened = (reason, voids = []) => withEntry(signed, "reopen", "write", { reason, voids });
  const rules = (before, after) => rulesOf(findings(replacing(before, after)));
  expect(rules(reopened("ours"), signed)).toEqual(["journal-grows"]);
  expect(rules(reopened("ours", ["result"]), reopened("theirs"))).toEqual(["journal-grows"]);
  expect(rules(reopened("ours"), reopened("theirs"))).toEqual(["journal-grows"]);
  expect(rules(reopened("ours"), takenTo("done", reopened("theirs")))).toEqual([]);
  expect(rules(signed, signed)).toEqual([]);
  expect(findings({ journals: [{ before: [signed] }] })).toMatchObject([
    { rule: "journal-grows", next: { repair: expect.stringContaining("as the target has it") } },
  ]);
  expect(rules(signed, record(signed.id, []))).toEqual(["journal-grows"]);
});

test("an edit that was signed under an older policy waits for the branch to be updated", () => {
  const deltas = [edit(PROMPT, null, "x")];
  const repairs = (strayPolicies) =>
    findings({ deltas, coverage: { strayPolicies } }).map(({ next }) => next.repair);
  expect(repairs([])).toEqual([expect.stringContaining("Undo the edit")]);
  expect(findings({ deltas, conflicts: [] })[0].next.repair).toContain("up to date");
  expect(repairs([stray("outdated")])).toEqual(
    Array(2).fill(expect.stringContaining("up to date")),
  );
  expect(repairs([stray("waits")])).toEqual(Array(2).fill(expect.stringContaining("is missing")));
  expect(repairs([stray("waits"), stray("unjoined")])).toEqual(
    Array(3).fill(expect.stringContaining("up to date")),
  );
});

test("an archived folder may differ by the strikes of a vouch that counts", () => {
  const done = changeAt("done");
  const [before, after] = ["secret", ""].map((output_tail) =>
    checked(done, { runs: [{ output_tail }] }),
  );
  const file = "evidence/2.json";
  const grant = {
    gate: "vouch",
    strikes: [edit(`${done.folder}/${file}`, before.files[file], after.files[file])],
  };
  const edited = (flaw) =>
    findings({
      editedArchives: [done.folder, "other"],
      struck: [{ before, after }],
      coverage: { manifests: [{ grant, flaw }] },
    }).map(({ path }) => path);
  expect(edited(undefined)).toEqual(["other"]);
  expect(edited({ code: "awaits-signers" })).toEqual([done.folder, "other"]);
});

test("a journal that voids a result is neither removed, nor swapped for a copy that forgets it", () => {
  const reopened = (change, reason) =>
    withEntry(change, "reopen", "write", { reason, voids: ["result"] });
  const rules = (before, after) => rulesOf(findings(replacing(before, after)));
  const start = changeAt("review");
  const [once, otherwise] = ["first", "first."].map((why) => reopened(start, why));
  const twice = reopened(withEntry(once, "advance", "review"), "withdrawn");
  expect(rules(once, undefined)).toEqual(["journal-grows"]);
  expect(rules(once, takenTo("done", otherwise))).toEqual([]);
  expect(rules(twice, otherwise)).toEqual(["journal-grows"]);
  const abandoned = withEntry(otherwise, "abandon", "write");
  expect(rules(twice, abandoned)).toEqual(["journal-grows"]);
  expect(rules(once, withEntry(start, "abandon", "write"))).toEqual(["journal-grows"]);
  expect(rules(twice, { ...abandoned, folder: ".skill/archive/ab/abandoned" })).toEqual([]);
});

test("a policy edit that the audit would read otherwise is refused, for a person to sign again", () => {
  expect(judged({ signedElsewhere: ["policy-00000001"], unreached: ["a"] })).toEqual([
    "policy-approved .skill/archive/policy/policy-00000001 > human git-skill policy approve",
    "policy-approved > human git-skill policy approve",
  ]);
});

test("a finished copy in the archive may not forget a voided result either", () => {
  const reopened = (change) => withEntry(change, "reopen", "write", { voids: ["result"] });
  const start = changeAt("review");
  const twice = reopened(withEntry(reopened(start), "advance", "review"));
  expect(rulesOf(findings(replacing(twice, takenTo("done", reopened(start)))))).toEqual([
    "journal-grows",
  ]);
});

test("a result that the target does not accept lets no copy of a journal replace the target's", () => {
  const start = changeAt("review");
  const [before, after] = [withEntry(start, "reopen", "write"), takenTo("done", start)];
  const rules = (signed, onTarget = before) => {
    const coverage = { manifests: [{ id: "another", flaw: { code: "signer" } }, signed] };
    return rulesOf(findings({ journals: [{ before: [onTarget], after }], coverage }));
  };
  const flawed = { id: after.id, flaw: { code: "signer" } };
  expect(rules({ id: after.id })).toEqual([]);
  expect(rules({ id: "other" })).toEqual(["journal-grows"]);
  expect(rules(flawed)).toEqual(["journal-grows"]);
  expect(rules(flawed, start)).toEqual([]);
});

test.each([
  [undefined, "the target never had that commit in a pilot"],
  [["a", "b"], "the target has since taken a, b unsigned"],
])("a pilot that ends at the wrong commit is ended again: %j, %s", (unsignedSince, why) => {
  const found = findings({ pilotFault: { commit: "0123456789abcdef", unsignedSince } });
  expect(outline(found)).toEqual(["policy-approved > human git-skill policy enforce"]);
  expect(found[0].message).toContain(`up to 0123456789ab, but ${why}.`);
});

test("uncovered code names the signatures that the target's policy still needs for it", () => {
  const coverage = { uncovered: CODE, policy: policy({ gates: { result: { required: 2 } } }) };
  expect(messagesOf(findings({ open: [changeAt("review")], coverage }))).toEqual([
    "No approval covers src/a.js. The result of csv still needs 2 signatures from any signer.",
  ]);
});

test.each([
  [{ conflicts: ["a.js"] }],
  [{ unkept: ["vouch-1"] }],
  [{ unreached: ["a.js"] }],
  [{ conflicts: [], coverage: { uncovered: CODE } }],
])("a repair says which branch to merge, after %j", (facts) => {
  const repairFor = (into) => findings({ ...facts, into })[0].next.repair;
  expect(repairFor(undefined)).toMatch(/^Merge the target into this branch/);
  expect(repairFor("release/1")).toMatch(/^Merge release\/1 into this branch/);
});
