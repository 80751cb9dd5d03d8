// One fix, and the guarded branches that it travels between.
import { edit, lines, policy, trust } from "../core/facts.ts";
import { firstCommit, land, refused } from "./history.ts";

export const [OLD, NEW] = [lines("a b c"), lines("a B c")];
export const FIX = edit("a.js", OLD, NEW);
export const [FOR_RELEASE, FOR_DEVELOP] = [
  { branch: "release/1" },
  { branch: "develop", flows: true },
];
export const start = firstCommit({ "a.js": OLD });

/** The facts for a move of a branch, while the target is at `tip` and has had these policies. */
export function on(name, tip = start, ...edits) {
  const chain = [{ policy: policy() }, ...edits];
  const target = { tip: tip.id, trust: trust(...chain.map((one) => one.policy)) };
  return { branch: { name, target, chain } };
}

/** The facts for a move of the target, while develop is at `tip`. */
export const developAt = (tip) => ({ lookups: { tipOf: async () => tip.id } });

export const arrives = (record, facts) => land(start, { "a.js": NEW }, [record], facts);
export const counts = async (record, facts) => (await refused(arrives(record, facts))).length === 0;

/** Edits of the target's policy, one after another, each of which keeps these approvals. */
export const policyEdits = (kept, ...settings) =>
  settings.map((one, at) => ({
    policy: policy({ id: `policy-0000000${at + 1}`, ...one }),
    grant: { keeps: kept.map(({ digest }) => digest) },
  }));
