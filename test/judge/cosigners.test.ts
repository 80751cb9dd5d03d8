// Who counts as having signed a record, and as of when, where its signatures differ.
import { expect, test } from "vitest";
import { asFirstSigned } from "../../lib/judge/coverage/cosigners.ts";
import { rivalManifests, suffice } from "../../lib/judge/coverage/signed-manifests.ts";
import { advanced, approved, changeAt } from "../core/changes.ts";
import { approval, edit, policy, ROOT, record, trust, unsigned } from "../core/facts.ts";
import { PLANNED } from "../core/workflows.ts";
import { commit, firstCommit, land, lookupsAt, manifestIn } from "./history.ts";

const ID = "vouch-00000001";
const [A, B] = [edit("a.lock", "1\n", "2\n"), edit("b.lock", "1\n", "2\n")];
const first = firstCommit({ "a.lock": "1\n", "b.lock": "1\n" });
const [second, aside] = [commit(first), commit(first)];
const third = commit(second);
const BASES = { first, second, third, aside, unknown: { id: "elsewhere" } };

const numbered = (number, settings) => policy({ id: `policy-0000000${number}`, ...settings });
const onDay = (day) => `2020-01-0${day}T00:00:00Z`;

/** One signature of the vouch. Other fields go into its statement. */
function signedBy(by, { base, manifest = [A, B], ...fields } = {}) {
  const grant = { gate: "vouch", digest: ID, hunks: "hunks", manifest, base: base?.id };
  return approval(ID, [grant], { by, ...fields });
}

function counted(approvals, facts = {}) {
  const signed = record(ID, approvals);
  return asFirstSigned(manifestIn(signed), signed, { root: ROOT, ...facts }, lookupsAt(third));
}

test.each([
  ["first third", "first"],
  ["third first", "first"],
  ["third first second", "first"],
  ["second second", "second"],
  ["unknown unknown", "unknown"],
  ["first second aside", "first"],
  ["second aside", "none"],
  ["second aside third", "none"],
  ["second unknown", "none"],
  ["second none", "none"],
  ["none second", "none"],
])("of the bases %s, the one that counts is %s", async (names, oldest) => {
  const approvals = names.split(" ").map((name) => signedBy("ada", { base: BASES[name] }));
  expect((await counted(approvals)).grant.base).toBe(BASES[oldest]?.id);
});

test.each([
  [1, 2],
  [2, 1],
])("signed on days %i and %i, a record counts from the earlier", async (one, other) => {
  const approvals = [
    signedBy("ada", { signed_at: onDay(one) }),
    signedBy("bob", { signed_at: onDay(other) }),
  ];
  expect((await counted(approvals)).signedAt).toBe(onDay(1));
});

test("a record counts under the earliest of the target's policies that a signer names", async () => {
  const policies = [0, 1, 2, 3].map((number) => numbered(number));
  const approvals = [2, 1, 3].map((at) => signedBy("ada", { policy: policies[at].id }));
  const onRelease = { trustAfter: trust(), branch: { target: { trust: trust(...policies) } } };
  for (const facts of [{ trustAfter: trust(...policies) }, onRelease])
    expect((await counted(approvals, facts)).policy).toBe(policies[1].id);
});

test("each edit comes after every approval that any signer names for it", async () => {
  const naming = (by, after) => signedBy(by, { manifest: [{ ...A, after }, B] });
  const approvals = [naming("ada", ["x@1", "y@1"]), naming("bob", ["y@1", "z@1"]), naming("ada")];
  const { manifest } = (await counted(approvals)).grant;
  expect(manifest).toEqual([{ ...A, after: ["x@1", "y@1", "z@1"] }, B]);
});

const EARLY = { base: first, signed_at: onDay(1) };

test.each([
  ["nobody has signed", unsigned(signedBy("bob", EARLY))],
  ["approves other code", signedBy("bob", { ...EARLY, manifest: [A] })],
])("a statement that %s makes a record no older", async (_, other) => {
  const own = signedBy("ada", { base: third, signed_at: onDay(2) });
  expect(await counted([other, own])).toMatchObject({
    signedAt: onDay(2),
    grant: { base: third.id },
  });
});

test("a result that must be apart from the plan needs someone who did not sign the plan", async () => {
  const apart = policy({ gates: { result: { apart_from: ["todo_plan"] } } });
  const flawOf = async (by) => {
    const change = advanced(approved(changeAt("review", PLANNED), "result", { by }));
    const facts = { policy: apart, trustAfter: trust(apart), past: true };
    return (await land(first, {}, [change], facts)).manifests[0].flaw?.code;
  };
  expect(await flawOf("ada")).toBe("awaits-signers");
  expect(await flawOf("bob")).toBeUndefined();
});

function archived(approvals, ...policies) {
  const facts = { root: ROOT, policy: policies.at(-1), trustAfter: trust(...policies) };
  return rivalManifests(record(ID, approvals), facts);
}

test("an archived signer whom the named policy lacks is weighed by the last that has them", () => {
  const joined = numbered(1, { people: ["ada", "eve"] });
  expect(archived([signedBy("eve")], policy(), joined, numbered(2))).toMatchObject([
    { people: ["eve"] },
  ]);
  expect(archived([signedBy("eve")], policy(), numbered(2))).toMatchObject([
    { people: [], flaw: { code: "signer" } },
  ]);
});

test("an archived bot keeps its limits, though a person signs later under a policy without it", () => {
  const deps = { paths: ["*.lock"], keys: { "a.lock": ["version"] } };
  const withBot = policy({ people: ["ada", "deps"], bots: { deps } });
  const without = numbered(1, { gates: { vouch: { required: 2 } } });
  const approvals = [signedBy("deps"), signedBy("ada", { policy: without.id })];
  expect(archived(approvals, withBot, without)).toMatchObject([{ bot: { name: "deps", ...deps } }]);
});

test("approvals suffice once any version has enough signers", () => {
  const two = policy({ gates: { vouch: { required: 2 } } });
  const enough = (...approvals) => suffice(record(ID, approvals), approvals, two);
  const dissent = signedBy("bob", { manifest: [A] });
  expect(enough(signedBy("ada"), dissent)).toBe(false);
  expect(enough(signedBy("ada"), dissent, signedBy("bob"))).toBe(true);
});
