import { expect, test } from "vitest";
import { blank, git, skill } from "../../lib/workflow/command-line.ts";

test("a command can be pasted, whatever it names", () => {
  const command = skill("request", "a b", "it's", "$x", "x;", "").with(blank("path"));
  expect(String(command)).toBe(`git-skill request 'a b' 'it'\\''s' '$x' 'x;' '' <path>`);
  expect(JSON.stringify(git("status"))).toBe('"git status"');
});

test("a command extends one that it starts with", () => {
  const others = [
    skill("policy"),
    skill("policy", "approve"),
    skill("policy", "show"),
    git("policy"),
    skill("policy", "approve", "-y"),
  ];
  expect(others.map((other) => skill("policy", "approve").extends(other))).toEqual([
    true,
    true,
    false,
    false,
    false,
  ]);
});
