import { expect, test } from "vitest";
import { canonical, digestOf, shortDigest } from "../../lib/workflow/digest.ts";
import { journalDigests } from "../../lib/workflow/journal.ts";

test("a digest is of the meaning, whatever the order of keys", () => {
  expect(canonical({ b: [1, undefined, null], a: { d: "x", c: undefined } })).toBe(
    '{"a":{"d":"x"},"b":[1,null,null]}',
  );
  expect(digestOf({})).toMatch(/^sha256:44136fa355b3[0-9a-f]{52}$/);
  expect(shortDigest(digestOf({}))).toBe("44136fa355b3");
});

test("a journal's digests chain its identity and each entry", () => {
  const state = {
    id: "a-1",
    name: "a",
    workflow: "quick",
    workflow_blob: "b",
    journal: [{ event: "start" }],
  };
  const identity = digestOf(["a-1", "a", "quick", "b"]);
  expect(journalDigests(state)).toEqual([identity, digestOf([identity, { event: "start" }])]);
});
