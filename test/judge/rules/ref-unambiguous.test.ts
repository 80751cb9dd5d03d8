import { expect, test } from "vitest";
import {
  imitatedAmong,
  imitates,
  isSameFile,
  refUnambiguous,
} from "../../../lib/judge/rules/ref-unambiguous.ts";
import { messagesOf, outline } from "../../core/facts.ts";

const TARGETS = ["refs/heads/main", "refs/heads/caf\u00e9"];
const [SHA1, SHA256] = ["a".repeat(40), "a".repeat(64)];
const refs = (names) => names.split(" ").map((name) => `refs/${name}`);

test.each([
  ["the target, refs/heads/main", "tags/main heads/MAIN main tags/fork/main"],
  ["the target, refs/heads/main", "heads/origin/main heads/upstream/main heads/heads/main"],
  ["the target, refs/heads/main", "heads/a/refs/heads/main namespaces/x/refs/heads/main"],
  ["the target, refs/heads/main", "head\u017f/main heads/ma\u200cin heads./main"],
  ["the target, refs/heads/main", "heads/main/HEAD remotes/main remotes/main/HEAD"],
  ["the target, refs/heads/caf\u00e9", "heads/cafe\u0301"],
  [
    "another ref",
    `heads/refs/x heads/HEAD heads/HEAD/x heads/ORIG_HEAD heads/CHERRY_PICK_HEAD heads/${SHA1} heads/${SHA256}`,
  ],
  ["another ref", `tags/refs/x tags/heads/x tags/origin/x tags/origin tags/${SHA1} tags/${SHA256}`],
  ["another ref", "tags/HEAD tags/CHERRY_PICK_HEAD upstream"],
  ["one object in place of another", `replace/${SHA1} replace./${SHA1}`],
])("refused as %s: %s", (reason, names) => {
  for (const ref of refs(names)) {
    const findings = refUnambiguous(ref, TARGETS);
    expect(messagesOf(findings), ref).toEqual([expect.stringContaining(reason)]);
    expect(outline(findings)).toEqual(["ref-unambiguous > agent"]);
    expect(imitatedAmong(TARGETS)(ref)).toEqual(TARGETS.filter((one) => imitates(ref, one)));
  }
});

test.each([
  "heads/main heads/ada/main heads/origin heads/upstream/x heads/ahead heads/heading heads/x/refs/y",
  "tags/v1 tags/domain tags/ahead tags/originals tags/x/refs/y notes/commits",
  "remotes/origin/main remotes/origin/HEAD tags/main/v1",
])("accepted: %s", (names) => {
  for (const ref of refs(names)) expect(refUnambiguous(ref, TARGETS), ref).toEqual([]);
});

test("two refs are one file where only case or an accent's encoding tells them apart", () => {
  expect(isSameFile("refs/heads/CAFE\u0301", TARGETS[1])).toBe(true);
  expect(isSameFile("refs/tags/main", TARGETS[0])).toBe(false);
});

test("a target does not imitate itself, and may have any name", () => {
  const odd = "refs/heads/origin/main";
  expect(refUnambiguous(odd, [...TARGETS, odd])).toEqual([]);
  expect(imitates(TARGETS[0], TARGETS[0])).toBe(false);
  expect(imitates("refs/heads/MAIN", TARGETS[0])).toBe(true);
});

test.each([
  ["refs/tags/release/1", ["refs/heads/release/1"]],
  ["refs/heads/origin/release/1", ["refs/heads/release/1"]],
  ["refs/heads/ada/release/1", []],
  ["refs/heads/release/1", []],
])("among many targets, %s imitates %j", (ref, imitated) => {
  expect(imitatedAmong([...TARGETS, "refs/heads/release/1"])(ref)).toEqual(imitated);
});
