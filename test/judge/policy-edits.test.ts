import { expect, test } from "vitest";
import {
  followPolicyEdits,
  joinedBy,
  takesAuthority,
  unkeptApprovals,
} from "../../lib/judge/coverage/policy-edits.ts";
import { describeStray, repairOfStrays } from "../../lib/judge/coverage/stray-policies.ts";
import {
  approval,
  edit,
  policy,
  policyRecord,
  ROOT,
  SIGNING_TIME,
  signer,
  trust,
  unsigned,
} from "../core/facts.ts";
import { vouch } from "./history.ts";

const start = policy();
const version = (number, settings = {}) => policy({ id: `policy-0000000${number}`, ...settings });
const [one, two, three] = [version(1), version(2), version(3)];

function follow(policyRecords, trustAfter = undefined) {
  const { chain, strays } = followPolicyEdits({
    root: ROOT,
    policy: start,
    policyRecords,
    trustAfter,
  });
  const numberOf = (id) => Number(id.at(-1));
  return {
    chain: chain.map(({ policy }) => numberOf(policy.id)),
    strays: strays.map(({ id }) => numberOf(id)),
  };
}

test("each policy edit needs an approval under the policy before it", () => {
  const withEve = version(1, { people: ["eve"] });
  const records = (by) => [
    policyRecord(two, [withEve], { by: ["eve"] }),
    policyRecord(withEve, [start], { by }),
  ];
  expect(follow([], trust(one))).toEqual({ chain: [0], strays: [] });
  expect(follow(records(["eve"])).chain).toEqual([0]);
  expect(follow(records(["ada"]), trust(start, withEve, two))).toEqual({
    chain: [0, 1, 2],
    strays: [],
  });
});

test("the tree must say the policy that is reached, with no loose end", () => {
  const [first, forged] = [policyRecord(one, [start]), policyRecord(two, [one], { by: ["eve"] })];
  expect(
    follow([first, forged], { ...trust(start, one), latest: [one.id, two.id] }).strays,
  ).toEqual([2]);
  expect(follow([first, forged], { ...trust(start, two), latest: [] }).strays).toEqual([2]);
  expect(follow([first], trust(start, three)).strays).toEqual([3]);
  expect(follow([first], trust(start, one)).strays).toEqual([]);
});

test("two edits at once are joined by a third", () => {
  const forks = [policyRecord(one, [start]), policyRecord(two, [start])];
  expect(follow(forks, { ...trust(start, one, two), latest: [one.id, two.id] })).toEqual({
    chain: [0, 2],
    strays: [1],
  });
  const joined = [...forks, policyRecord(three, [two, one])];
  expect(follow(joined, trust(start, one, two, three))).toEqual({ chain: [0, 2, 3], strays: [] });

  const forged = [
    forks[0],
    policyRecord(two, [start], { by: ["eve"] }),
    policyRecord(three, [one, two]),
  ];
  expect(follow(forged, trust(start, one, three))).toEqual({ chain: [0, 1, 3], strays: [] });

  // Its signer compared it with the forged one, so it does not follow the other that it names.
  const misled = forged.with(2, policyRecord(three, [two, one]));
  expect(follow(misled, trust(start, one))).toEqual({ chain: [0, 1], strays: [2, 3] });
});

test("whoever one fork removes does not return by joining it to their own", () => {
  const removal = version(1, { people: ["bob"] });
  const harmless = version(4);
  const join = (by) => policyRecord(three, [two, harmless], { by });
  const forks = (fields) => [
    policyRecord(removal, [start], fields),
    policyRecord(harmless, [removal], { by: ["bob"], keeps: [] }),
    policyRecord(two, [start]),
  ];
  const after = trust(start, removal, harmless, two, three);
  const removes = { by: ["bob"], keeps: [] };
  expect(follow([...forks(removes), join(["ada"])], after).strays).toEqual([3]);
  expect(follow([...forks(removes), join(["ada", "bob"])], after).strays).toEqual([]);

  expect(follow([...forks(removes), join(["ada"])]).chain).toEqual([0, 2, 3]);

  // Bob's signature on something else is no help, and an edit that nobody approved removes nobody.
  const mixed = join(["ada"]);
  mixed.approvals.push(approval(three.id, [{ ...mixed.grant, message: "Other" }], { by: "bob" }));
  expect(follow([...forks(removes), mixed], after).strays).toEqual([3]);
  expect(
    follow([...forks({ by: ["eve"], keeps: [] }), join(["ada"])], trust(start, two, three)).strays,
  ).toEqual([]);
  expect(follow([...forks({ by: ["bob"] }), join(["ada"])], after).strays).toEqual([]);
});

test("a signer may remove themselves", () => {
  const removal = version(1, { people: ["bob"] });
  const records = [
    policyRecord(removal, [start], { keeps: [] }),
    policyRecord(two, [removal], { by: ["bob"] }),
  ];
  expect(follow(records, trust(start, removal, two))).toEqual({ chain: [0, 1, 2], strays: [] });
});

test("records that name each other in a ring are each met once", () => {
  const records = [policyRecord(one, [start, two]), policyRecord(two, [one])];
  const byId = new Map(records.map((record) => [record.id, record]));
  expect(joinedBy(records[0].grant, byId, new Set())).toEqual(records.toReversed());
  expect(joinedBy(undefined, byId, new Set())).toEqual([]);
  expect(follow(records).chain).toEqual([0, 1, 2]);
});

test.each([
  [true, { people: ["ada"] }],
  [true, { people: ["ada", signer("bob", { validBefore: 1 })] }],
  [true, { gates: { result: { required: 2 } } }],
  [true, { require_touch: true }],
  [true, { require_pin: true }],
  [false, { people: ["cy", "bob", "ada"], checks: ["make"] }],
])("takes authority is %s for %j", (takes, settings) => {
  expect(takesAuthority(start, version(1, settings))).toBe(takes);
});

test("an approval on the target is unkept until some edit lists it", () => {
  const [adas, bobs, eves] = ["ada", "bob", "eve"].map((name) => vouch([], { by: [name] }));
  const [{ digest }] = adas.approvals;
  adas.approvals.push(unsigned(approval(adas.id, [{ gate: "vouch" }])));
  const removal = version(1, { people: ["bob"] });
  const unkept = (...edits) =>
    unkeptApprovals([adas, bobs, eves], ROOT, [{ policy: start }, ...edits]);
  const keeping = (policy, ...keeps) => ({ policy, grant: { keeps } });

  expect(unkept(keeping(removal))).toEqual([{ record: adas, digests: [digest] }]);
  expect(unkept(keeping(removal, digest))).toEqual([]);
  expect(unkept(keeping(removal), keeping(removal, digest))).toEqual([]);
  expect(unkept(keeping(start, digest), keeping(removal))).toHaveLength(1);
  // Format 1 had no such list.
  expect(unkept({ policy: removal, grant: {} })).toEqual([]);
});

test("a record that the last edit neither follows nor discards is a stray", () => {
  const forged = policyRecord(two, [start], { by: ["eve"] });
  expect(follow([forged, policyRecord(one, [start])]).strays).toEqual([2]);
  expect(follow([forged, policyRecord(one, [start], { discards: [two.id] })]).strays).toEqual([]);
  const unreadable = { ...forged, grant: undefined, policy: undefined };
  expect(follow([unreadable, policyRecord(one, [start], { discards: [two.id] })]).strays).toEqual(
    [],
  );
  expect(follow([forged])).toEqual({ chain: [0], strays: [2] });
  expect(follow([policyRecord(start, []), policyRecord(one, [start])]).strays).toEqual([]);
});

test("the chain runs through the policy that a join's signers compared it with", () => {
  const forks = [policyRecord(one, [start]), policyRecord(two, [start])];
  const { grant, ...join } = policyRecord(three, [two], { previous: [one.id, two.id] });
  const comparing = ({ id }) => approval(three.id, [grant], { policy: id });
  const approvals = [{ file: "junk" }, unsigned(comparing(one)), comparing(two)];
  expect(follow([...forks, { ...join, grant, approvals }]).chain).toEqual([0, 2, 3]);
});

test("no arriving join may turn the target's policy into a fork", () => {
  const strays = (forks, now) =>
    followPolicyEdits({
      root: trust(start).root,
      policy: one,
      policyRecords: [policyRecord(three, [one, two])],
      trustAfter: { ...trust(start, one, two, three), forks },
      now,
    }).strays.map(({ cause }) => cause);
  expect(strays([two.id], 1)).toEqual([]);
  expect(strays([one.id], 1)).toEqual(["skips"]);
  expect(strays([one.id], undefined)).toEqual([]);
});

test("being named is not enough for a record that the tree leaves loose, or one from before the start", () => {
  const [first, second] = [policyRecord(one, [start]), policyRecord(two, [one])];
  expect(
    follow([first, second], { ...trust(start, one, two), latest: [one.id, two.id] }).strays,
  ).toEqual([1]);
  expect(follow([policyRecord(three, []), policyRecord(start, [three]), first]).strays).toEqual([
    3,
  ]);
});

test("a stray says why it does not count", () => {
  const strict = policy({ people: ["ada", "bob", "cy"], gates: { policy: { required: 2 } } });
  const why = (policyRecords, facts = {}) =>
    followPolicyEdits({ root: ROOT, policy: strict, policyRecords, ...facts }).strays.map(
      ({ cause, text }) => `${cause}: ${text}`,
    );
  const half = policyRecord(one, [strict]);
  const needs = "waits: it still needs 1 signature from any signer but ada";
  expect(why([half])).toEqual([needs]);
  expect(why([policyRecord(one, [strict], { by: ["eve"] })])).toEqual([
    "waits: it still needs 2 signatures from any signer (one that it has does not count: its key is not among the policy's signers)",
  ]);
  expect(why([half, policyRecord(two, [strict], { discards: [one.id] })])).toEqual([
    `waits: ${two.id} takes its place, and is not approved either`,
    needs,
  ]);

  const by = ["ada", "bob"];
  const outdated = (id) => [`outdated: it does not follow the present policy, ${id}`];
  expect(why([policyRecord(one, [three], { by })])).toEqual(outdated(strict.id));
  expect(why([half], { newerPolicy: three })).toEqual(outdated(three.id));
  expect(why([{ ...half, grant: undefined }])).toEqual(outdated(strict.id));

  const whole = policyRecord(one, [strict], { by });
  expect(why([{ ...whole, policy: undefined }])).toEqual([
    "waits: its files are not as they were signed",
  ]);
  expect(why([whole, policyRecord(two, [strict], { by })])).toEqual([
    `unjoined: it and ${two.id} were signed side by side, and no later edit joins them`,
  ]);
});

function straysOf(policyRecords, facts = {}) {
  return followPolicyEdits({ root: ROOT, policy: start, policyRecords, ...facts }).strays;
}
const causesOf = (strays) => strays.map(({ cause }) => cause);

test("only an edit that counts can pass over a policy, and only where the tree shows a fork", () => {
  const forked = { now: 1, trustAfter: { ...trust(start), forks: [start.id] } };
  const [signed, forged] = ["ada", "eve"].map((name) => policyRecord(one, [start], { by: [name] }));
  expect(causesOf(straysOf([forged], forked))).toEqual(["waits"]);
  expect(straysOf([signed], { now: 1 })).toEqual([]);
});

test("each stray has its own cause, beside records that cannot be read", () => {
  const unreadable = { ...policyRecord(one, [start]), grant: undefined };
  const followsNothing = policyRecord(two, [start], { previous: undefined });
  const forged = policyRecord(three, [start], { by: ["eve"] });
  expect(causesOf(straysOf([unreadable, followsNothing, forged]))).toEqual([
    "outdated",
    "outdated",
    "waits",
  ]);
});

test.each([
  [
    "its key is outside its validity window",
    { people: [signer("ada", { validBefore: SIGNING_TIME + 10 }), "bob"] },
  ],
  ["ada may not open the gate policy", { gates: { policy: { people: ["bob"] } } }],
])("a stray says of a signature that %s", (problem, settings) => {
  const present = policy(settings);
  const facts = { policy: present, now: SIGNING_TIME + 20 };
  const [{ text }] = straysOf([policyRecord(one, [present])], facts);
  expect(text).toContain(`one that it has does not count: ${problem}`);
});

test("a policy edit waits for no owner of code", () => {
  const owners = [{ paths: ["**"], people: ["bob"] }];
  const present = policy({ owners, gates: { policy: { required: 2 } } });
  expect(straysOf([policyRecord(one, [present])], { policy: present }).map(describeStray)).toEqual([
    `${one.id} is not approved under the target's policy: it still needs 1 signature from any signer but ada.`,
  ]);
});

test("a join that would bring back a removed signer is said to usurp", () => {
  const removal = version(1, { people: ["bob"] });
  const records = [
    policyRecord(removal, [start], { keeps: [] }),
    policyRecord(two, [start]),
    policyRecord(three, [two, removal]),
  ];
  const trustAfter = trust(start, removal, two, three);
  expect(causesOf(straysOf(records, { trustAfter }))).toEqual(["usurps"]);
});

test.each([
  [["waits"], "Push it to a branch other than the target"],
  [["waits", "outdated"], "Bring the branch up to date"],
  [["waits", "skips"], "Make the edit again on a new branch"],
])("the repair of strays with the causes %j is: %s", (causes, words) => {
  const { actor, repair } = repairOfStrays(causes.map((cause) => ({ cause })));
  expect(actor).toBe("human");
  expect(repair).toContain(words);
});

const withBot = (number, limits = {}) =>
  version(number, {
    people: ["ada", "deps"],
    bots: { deps: { paths: ["package.json", "yarn.lock"], ...limits } },
  });

test("to change a bot's limits takes authority", () => {
  expect(takesAuthority(withBot(1), withBot(2))).toBe(false);
  expect(takesAuthority(withBot(1), withBot(2, { paths: ["yarn.lock"] }))).toBe(true);
});

test("a bot's update is unkept once it loses keys in any one of its files", () => {
  const narrowed = withBot(2, { keys: { "package.json": ["dependencies"] } });
  const chain = [{ policy: withBot(1) }, { policy: narrowed, grant: { keeps: [] } }];
  const unkept = (...paths) => {
    const edits = paths.map((path) => edit(path, "1", "2"));
    return unkeptApprovals([vouch(edits, { by: ["deps"] })], ROOT, chain);
  };
  expect(unkept("yarn.lock")).toEqual([]);
  expect(unkept("package.json", "yarn.lock")).toHaveLength(1);
});
