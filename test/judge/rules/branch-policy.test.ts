import { expect, test } from "vitest";
import { VOUCH_COMMAND } from "../../../lib/judge/repairs.ts";
import { aimedAt, branchPolicy } from "../../../lib/judge/rules/branch-policy.ts";
import { skill } from "../../../lib/workflow/command-line.ts";
import { blob, edit, outline, policy, trust } from "../../core/facts.ts";

const protecting = (text) => policy({ id: text, protected: ["ci"], files: { ci: blob(text) } });
const [OWN, FORK] = [policy(), protecting("forked")];
const TRUST = {
  ...trust(protecting("earlier"), OWN, protecting("later"), FORK, protecting("present")),
  forks: [FORK.id],
};

function judged(facts) {
  const branch = { name: "release/1", target: { trust: TRUST } };
  return outline(branchPolicy({ branch, own: OWN, foreignRecords: [], deltas: [], ...facts }));
}
const refusal = (path) => [`policy-approved ${path} > human`];

test.each([
  ["present", true],
  ["later", true],
  ["earlier", false],
  ["forked", false],
  ["mine", false],
  [null, false],
])(
  "a path that the target has since protected becomes only what it has had since: %s, %s",
  (text, isTaken) => {
    expect(judged({ deltas: [edit("ci", "old", text)] })).toEqual(isTaken ? [] : refusal("ci"));
  },
);

test("code, and what the branch's own policy protects, are left to the landing judge", () => {
  const deltas = [edit("a.js", "0", "1"), edit(".skill/prompt.md", "0", "1")];
  expect(judged({ deltas })).toEqual([]);
});

test("a branch holds only a policy that the target has had in force", () => {
  expect(judged({ own: FORK })).toEqual(refusal(FORK.id));
  expect(judged({ own: policy({ id: "mine" }) })).toEqual(refusal("mine"));
});

test("a policy record that the target lacks is refused once, by its folder", () => {
  const folder = ".skill/archive/policy/mine";
  for (const own of [OWN, policy({ id: "mine" })])
    expect(judged({ own, foreignRecords: [folder] })).toEqual(refusal(folder));
});

const aimed = (next) => aimedAt("release/1", { rule: "code-covered", next });

test.each([
  ['git-skill vouch -m "<why>" --for release/1', VOUCH_COMMAND],
  ["git-skill next", skill("next")],
])("only a vouch is told which branch it is for: %s", (printed, command) => {
  expect(outline([aimed({ actor: "human", command })])).toEqual([
    `code-covered > human ${printed}`,
  ]);
});

test("a repair with no command stays as it is", () => {
  const next = { actor: "agent", repair: "Push again" };
  expect(aimed(next).next).toEqual(next);
});

test("a finding with no next step gains none", () => {
  expect(aimed(undefined)).toEqual({ rule: "code-covered" });
});
