import { expect, test } from "vitest";
import { lockOuts, unprovenDemands } from "../../lib/workflow/lock-out.ts";
import { policy, signature, signer } from "./facts.ts";

const AUTHORITY = signer("ca", { certAuthority: true, principals: ["a*"] });

test.each([
  [0, {}],
  [1, { people: [] }],
  [1, { people: [signer("ada", { validBefore: 1 })] }],
  [1, { people: [signer("ada", { namespaces: ["file"] })] }],
  [0, { people: [signer("ada", { namespaces: ["git"] })] }],
  [1, { require_touch: true }],
  [1, { require_pin: true }],
  [0, { require_pin: true, people: [signer("ada", { type: "sk-ssh-ed25519" })] }],
  [0, { require_pin: true, people: [AUTHORITY] }],
  [0, { gates: { goal: { required: 2 } } }],
  [1, { gates: { goal: { required: 3 } } }],
  [2, { gates: { result: { people: ["cy"] } } }],
  [
    1,
    { gates: { goal: { required: 2 } }, people: [signer("ada", { principals: ["ada", "bob"] })] },
  ],
  [
    1,
    {
      gates: { goal: { people: ["bob"] } },
      people: ["ada", signer("ada", { principals: ["bob"] })],
    },
  ],
  [0, { gates: { goal: { required: 9 } }, people: ["bob", AUTHORITY] }],
  [0, { gates: { goal: { people: ["ada"] } }, people: [AUTHORITY] }],
  [1, { gates: { goal: { people: ["bob"] } }, people: [AUTHORITY] }],
])("%i gates could never open under %j", (count, rules) => {
  const locked = { rule: "signers-sufficient", next: { actor: "human" } };
  expect(lockOuts(policy(rules), 100)).toMatchObject(Array(count).fill(locked));
});

test("whoever demands a touch or a PIN shows one in signing", () => {
  const [lax, strict] = [policy(), policy({ require_touch: true, require_pin: true })].map(
    ({ settings }) => settings,
  );
  expect(unprovenDemands(lax, strict, signature("ada"))).toHaveLength(2);
  expect(unprovenDemands(lax, strict, signature("ada", { touch: true }))).toMatchObject([
    {
      rule: "signers-sufficient",
      message: expect.stringContaining("require_pin"),
      next: { actor: "human" },
    },
  ]);
  expect(unprovenDemands(strict, strict, signature("ada"))).toEqual([]);
  expect(unprovenDemands(lax, lax, signature("ada"))).toEqual([]);
});
