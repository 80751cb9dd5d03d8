import { expect, test } from "vitest";
import { approver, identify, matchesList, tally } from "../../lib/workflow/people.ts";
import { approval, policy, SIGNING_TIME, signature, signer, unsigned } from "./facts.ts";

function who(signed, rules, now = undefined) {
  const { person, problem } = identify(signed, policy(rules), now);
  return person ?? problem;
}
const OUTSIDE = "its key is outside its validity window";
const signing = (by, grant = {}) => approval("csv", [{ gate: "result", ...grant }], { by });

test("a key belongs to the first name on its first usable line", () => {
  const twice = [signer("ada", { principals: ["first", "second"] }), signer("ada")];
  expect(who(signature("ada"), { people: twice })).toBe("first");
  expect(
    who(signature("ada"), { people: [signer("ada", { validBefore: 1 }), signer("ada")] }),
  ).toBe("ada");
  expect(who(signature("eve"), {})).toBe("its key is not among the policy's signers");
});

test("the policy may require a touch, a PIN, or a key for git", () => {
  expect(who(signature("ada", { pin: true }), { require_touch: true })).toContain("touch");
  expect(who(signature("ada", { touch: true }), { require_pin: true })).toContain("PIN");
  expect(
    who(signature("ada", { touch: true, pin: true }), { require_touch: true, require_pin: true }),
  ).toBe("ada");
  expect(who(signature("ada"), { people: [signer("ada", { namespaces: ["file"] })] })).toContain(
    "not allowed to sign",
  );
  expect(who(signature("ada"), { people: [signer("ada", { namespaces: ["git"] })] })).toBe("ada");
});

test("a key is valid at the signed time, and now if that is given", () => {
  const rules = { people: [signer("ada", { validAfter: 10, validBefore: 20 })] };
  expect([9, 10, 20, 21].map((time) => who(signature("ada", { time }), rules))).toEqual([
    OUTSIDE,
    "ada",
    "ada",
    OUTSIDE,
  ]);
  expect(who(signature("ada", { time: 15 }), rules, 21)).toBe(OUTSIDE);
  expect(who(signature("ada", { time: 5 }), rules, 15)).toBe(OUTSIDE);

  const expiring = signature("ada", { expires: 20 });
  expect([undefined, 20, 21].map((now) => who(expiring, {}, now))).toEqual([
    "ada",
    "ada",
    "its key has expired",
  ]);
});

test("a certificate counts for a name that its authority may give, within its own window", () => {
  const rules = { people: [signer("ca", { certAuthority: true, principals: ["*@example.com"] })] };
  const certified = (principals, validBefore = Infinity) =>
    signature("ada", {
      certificate: { authority: "key-of-ca", principals, validAfter: 0, validBefore },
    });
  expect(who(certified(["root", "ada@example.com"]), rules)).toBe("ada@example.com");
  expect(who(certified(["root"]), rules)).toContain("names nobody");
  expect(who(certified(["ada@example.com"], SIGNING_TIME - 1), rules)).toBe(OUTSIDE);
  expect(who(signature("ca"), rules)).toContain("not among");
  expect(who(certified(["root"], 0), {})).toBe("ada");
});

test.each([
  [["a?a"], "ada", "aa adaa"],
  [["a*"], "a ada", "bada"],
  [["*d*a"], "da ada adda", "ad a"],
  [["x*"], "x", "ada"],
  [["*", "!eve"], "ada", "eve"],
  [["!eve", "a!"], "a!", "ada eve a"],
])("the list %j matches %s, and not %s", (patterns, matched, others) => {
  const names = `${matched} ${others}`.split(" ");
  expect(names.filter((name) => matchesList(patterns, name))).toEqual(matched.split(" "));
});

test("a gate may be kept for some people", () => {
  const rules = policy({ gates: { result: { people: ["bob"] } } });
  expect(approver(signing("ada"), "result", rules)).toEqual({
    problem: "ada may not open the gate result",
  });
  expect(approver(signing("bob"), "result", rules)).toEqual({ person: "bob" });
  expect(approver(signing("ada"), "goal", rules)).toEqual({ person: "ada" });
  expect(approver(signing("eve"), "result", rules).problem).toContain("not among");
  expect(approver(unsigned(signing("bob")), "result", rules)).toEqual({
    problem: "it is not signed",
  });
  expect(approver(unsigned(signing("bob"), { problem: "forged" }), "result", rules)).toEqual({
    problem: "forged",
  });
});

test("each person counts once for each distinct grant, the newest first", () => {
  const rules = policy({ gates: { result: { required: 2 } } });
  const counts = (...approvals) =>
    tally(approvals, "result", () => rules).map(({ people, open }) => `${people} ${open}`);
  expect(counts(signing("ada"), signing("ada"), signing("eve"), { file: "junk" })).toEqual([
    "ada false",
  ]);
  expect(counts(signing("ada"), signing("bob"))).toEqual(["bob,ada true"]);

  const [older, newer] = [signing("ada"), signing("bob", { digest: "other" })];
  expect(counts(older, newer)).toEqual(["bob false", "ada false"]);
  expect(counts(newer, older)).toEqual(["bob false", "ada false"]);
  expect(counts(signing("ada", { base: "a" }), signing("bob", { questions: [] }))).toEqual([
    "bob,ada true",
  ]);
  expect(tally([older], "result", () => undefined)).toEqual([]);
  expect(tally([older], "goal", () => rules)).toEqual([]);
});
