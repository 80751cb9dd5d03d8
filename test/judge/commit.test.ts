import { expect, test } from "vitest";
import {
  isAboutCode,
  judgeCommit,
  settleVerdicts,
  stillStanding,
  unauthorisedVouches,
} from "../../lib/judge/commit.ts";
import {
  advanced,
  approvalOf,
  changeAt,
  started,
  withApprovals,
  withFiles,
  withQuestions,
} from "../core/changes.ts";
import {
  blob,
  edit,
  policy,
  policyRecord,
  record,
  retiredPolicy,
  rulesOf,
  SIGNING_TIME,
  signer,
  trust,
  unsigned,
} from "../core/facts.ts";
import { PLANNED } from "../core/workflows.ts";
import { commitFacts, step } from "./commits.ts";
import { manifestIn, result, vouch } from "./history.ts";

const PROMPT = ".skill/prompt.md";
const edits = (...deltas) => commitFacts({ deltas });
const lawful = (...deltas) => commitFacts({ deltas, open: [started()] });
const adds = (record) => step(undefined, record);

/** Judges a line of commits, numbered from 1, and says which is blamed for what. */
function blame(history, allowances = undefined) {
  const verdicts = history.map((facts, at) => judgeCommit(facts, String(at + 1)));
  return settleVerdicts(verdicts, allowances).map(
    ({ commit, rule, path, paths }) => `${commit} ${rule} ${paths ?? path}`,
  );
}

test("every rule is asked", () => {
  const asked = withQuestions(changeAt("plan", PLANNED), { id: "q", question: "Which?" });
  const rewritten = withFiles(advanced(started(PLANNED)), { "run.sh": blob("x") });
  expect(new Set(rulesOf(judgeCommit(step(asked, rewritten)).faults))).toEqual(
    new Set([
      "file-valid",
      "journal-grows",
      "transition-legal",
      "records-kept",
      "question-answered",
    ]),
  );
});

test("only guarded code needs a change, and a retired policy asks nothing", () => {
  const deltas = [edit("src/a", null, "1"), edit("docs/b", null, "1"), edit("src/c", null, "1")];
  const [all, some] = [trust(), trust(policy({ guarded: ["src"] }))];
  expect(blame([edits(...deltas)])).toEqual(["1 code-in-stage src/a,docs/b,src/c"]);
  for (const [before, trustAfter] of [
    [some, some],
    [all, some],
    [some, all],
  ])
    expect(blame([commitFacts({ deltas, trust: before, trustAfter })])).toEqual([
      "1 code-in-stage src/a,src/c",
    ]);
  expect(blame([lawful(...deltas)])).toEqual([]);
  expect(judgeCommit(lawful(...deltas)).refuseCode).toBeUndefined();
  expect(blame([step(started(), undefined, { deltas, trust: trust(retiredPolicy()) })])).toEqual(
    [],
  );
  expect(blame([])).toEqual([]);
});

test("unlawful code is mended by going back to any content from before it", () => {
  const [first, bad, worse] = [
    lawful(edit("a", "0", "1")),
    edits(edit("a", "1", "2")),
    edits(edit("a", "2", "3")),
  ];
  expect(blame([first, bad, worse])).toEqual(["2 code-in-stage a", "3 code-in-stage a"]);
  expect(blame([first, bad, worse, edits(edit("a", "3", "2"))])).toEqual(["2 code-in-stage a"]);
  expect(blame([first, bad, worse, edits(edit("a", "3", "1"))])).toEqual([]);
  expect(blame([first, bad, worse, edits(edit("a", "3", "0"))])).toEqual([]);
  expect(blame([first, bad, lawful(edit("a", "2", "4"))])).toEqual(["2 code-in-stage a"]);
});

test("going back to content from after an offence does not mend it", () => {
  const history = [
    edits(edit("a", "0", "1")),
    lawful(edit("a", "1", "2")),
    edits(edit("a", "2", "1")),
  ];
  expect(blame(history)).toEqual(["1 code-in-stage a"]);
});

test("a rollback to earlier content or to a baseline is no offence", () => {
  expect(blame([lawful(edit("a", "0", "1")), edits(edit("a", "1", "0"))])).toEqual([]);
  const back = [edits(edit("a", "1", "0"), edit("b", "1", "0"))];
  expect(blame(back, { baselines: new Map([["a", [blob("0")]]]) })).toEqual(["1 code-in-stage b"]);
});

test("policy goes back only to what the offence replaced", () => {
  const bad = edits(edit(PROMPT, "1", "2"), edit("a", null, "1"));
  const baselines = new Map([[PROMPT, [blob("0")]]]);
  expect(blame([bad])).toEqual([`1 policy-approved ${PROMPT}`, "1 code-in-stage a"]);
  expect(blame([bad, edits(edit(PROMPT, "2", "1"))])).toEqual(["1 code-in-stage a"]);
  expect(blame([bad, edits(edit("a", "1", null))])).toEqual([`1 policy-approved ${PROMPT}`]);
  expect(blame([bad, edits(edit(PROMPT, "2", "0"))], { baselines })).toHaveLength(3);
});

test("a signature accepts the history of its paths, and a vouch never accepts policy", () => {
  const deltas = [edit("a", "0", "1"), edit("b", "0", "1"), edit(PROMPT, "0", "1")];
  const [a, b, prompt] = deltas;
  const bad = edits(...deltas);
  const standing = [`1 policy-approved ${PROMPT}`, "1 code-in-stage b"];
  expect(blame([bad, adds(vouch([a, prompt]))])).toEqual(standing);
  expect(blame([bad, adds(result([a, edit("c", "0", "1")]))])).toEqual(standing);
  expect(
    blame([bad, adds(vouch([], { excuses: [{ rule: "code-in-stage", path: "a" }] }))]),
  ).toEqual(standing);
  expect(blame([edits(b), adds(vouch([b], { by: ["eve"] }))])).toEqual([
    "1 code-in-stage b",
    expect.stringContaining("2 approval-signed"),
  ]);
  expect(blame([adds(vouch([b])), edits(b)])).toEqual(["2 code-in-stage b"]);
  expect(blame([edits(b), adds(changeAt("plan", PLANNED))])).toEqual(["1 code-in-stage b"]);
});

test("a path that was policy for one of its offences is not a vouch's to accept", () => {
  const asPolicy = commitFacts({
    deltas: [edit("a", "1", "2")],
    trust: trust(policy({ protected: ["a"] })),
  });
  expect(
    blame([edits(edit("a", "0", "1")), asPolicy, adds(vouch(edit("a", "0", "2")))]),
  ).toHaveLength(2);
});

test("a policy approval settles earlier policy edits, and the code that it showed", () => {
  const bad = edits(edit("a", "0", "1"), edit(PROMPT, "0", "1"));
  const signed = (fields) =>
    adds(policyRecord(policy({ id: "policy-00000001" }), [policy()], fields));
  expect(blame([bad, signed()])).toEqual(["1 code-in-stage a"]);
  expect(blame([bad, signed({ manifest: [edit("a", "0", "1")] })])).toEqual([]);
});

test("a vouch excuses a fault by its rule and path, so that no commit blocks for good", () => {
  const path = ".skill/changes/run.sh";
  const bad = edits(edit(path, null, "x"));
  const excusing = (...excuses) => blame([bad, adds(vouch([], { excuses }))]);
  const standing = [`1 file-valid ${path}`];
  expect(blame([bad, adds(vouch([]))])).toEqual(standing);
  expect(excusing({ rule: "file-valid", path: "other" }, { rule: "records-kept", path })).toEqual(
    standing,
  );
  expect(excusing({ rule: "file-valid", path: "other" }, { rule: "file-valid", path })).toEqual([]);

  const excuses = [
    { rule: "file-valid", path },
    { rule: "code-in-stage", path: "a" },
  ];
  expect(blame([bad, edits(edit("a", "0", "1")), adds(result([], { excuses }))])).toHaveLength(2);
});

test("a statement is a fault until its receipt follows", () => {
  const reviewed = changeAt("review");
  const approval = approvalOf(reviewed, "result");
  const waiting = withApprovals(reviewed, unsigned(approval, { awaitsReceipt: true }));
  const signing = step(reviewed, waiting);
  const path = `${reviewed.folder}/${approval.file}`;
  const standing = [`1 approval-signed ${path}`];
  expect(blame([signing])).toEqual(standing);
  expect(blame([signing, step(waiting, withApprovals(reviewed, approval))])).toEqual([]);

  expect(blame([signing], { replaying: true })).toEqual([]);
  expect(blame([signing, edits(), edits()], { replaying: true })).toEqual(standing);

  const excusing = (rule) => blame([signing, adds(vouch([], { excuses: [{ rule, path }] }))]);
  expect(excusing("file-valid")).toEqual(standing);
  expect(excusing("approval-signed")).toEqual([]);
});

test("what a commit did to code matters only while that code is uncovered", () => {
  const rules = ["code-in-stage", "code-in-scope", "code-covered", "one-writer", "file-valid"];
  const findings = rules.map((rule) => ({ rule, paths: ["a", "b"] }));
  expect(findings.map(isAboutCode)).toEqual([true, true, true, true, false]);
  expect(stillStanding(findings, { uncovered: [edit("b", "0", "1")] })).toEqual(findings);
  expect(
    rulesOf(
      stillStanding([...findings, { rule: "one-writer" }], { uncovered: [edit("c", "0", "1")] }),
    ),
  ).toEqual(["file-valid"]);
});

test("a vouch that the target does not accept excuses nothing", () => {
  const path = ".skill/changes/run.sh";
  const excusing = vouch([], { excuses: [{ rule: "file-valid", path }] });
  const history = [edits(edit(path, null, "x")), adds(excusing)];
  expect(blame(history, { discounted: [{ id: "other" }] })).toEqual([]);
  expect(blame(history, { discounted: [{ id: "other" }, excusing] })).toEqual([
    `1 file-valid ${path}`,
  ]);
});

test("a vouch that the target has already is weighed again by its policy", () => {
  const [ada, bob] = ["ada", "bob"].map((name) => vouch([], { by: [name] }));
  const verdicts = [ada, bob, changeAt("done")].map((one) => judgeCommit(adds(one)));
  const discounted = (...manifests) =>
    unauthorisedVouches(verdicts, {
      manifests: manifests.map(manifestIn),
      policy: policy({ people: ["ada"] }),
    });
  expect(discounted(ada)).toEqual([{ id: bob.id }]);
  expect(discounted(bob)).toEqual([]);
});

const weighedAgain = (record, coverage = {}, now = undefined) =>
  unauthorisedVouches(
    [judgeCommit(adds(record))],
    { manifests: [], policy: policy(), ...coverage },
    now,
  );

test("a vouch that is weighed again needs a key that is valid now", () => {
  const signed = vouch([]);
  const expiring = policy({ people: [signer("ada", { validBefore: SIGNING_TIME + 10 })] });
  expect(weighedAgain(signed, { policy: expiring }, SIGNING_TIME + 5)).toEqual([]);
  expect(weighedAgain(signed, { policy: expiring }, SIGNING_TIME + 20)).toEqual([
    { id: signed.id },
  ]);
});

test("a result that arrives under a vouch's id lends it no authority", () => {
  const excuses = [{ rule: "file-valid", path: "a" }];
  const signed = vouch([], { excuses });
  const manifests = [{ ...manifestIn(result([], { excuses })), id: signed.id }];
  expect(weighedAgain(signed, { manifests })).toEqual([{ id: signed.id }]);
});

test("an approval that cannot be read is no vouch to weigh again", () => {
  const unreadable = { file: "approvals/vouch-1.json", problem: "it is not JSON" };
  expect(weighedAgain(record("vouch-1234abcd", [unreadable]))).toEqual([]);
});
