import type { Finding } from "../../workflow/finding.ts";
import type { Delta } from "../../workflow/manifest.ts";
import { imitatesKit } from "../../workflow/paths.ts";
import { isPolicyPath } from "../../workflow/policy.ts";
import type { CommitFacts } from "../facts.ts";
import { SIGN_POLICY } from "../repairs.ts";

/** The policy files that the commit gives content which no approval in force has. */
export function policyEdits({ deltas, trust, trustAfter }: CommitFacts): Delta[] {
  const inForce = [
    trustAfter.current,
    ...trustAfter.latest.flatMap((id) => trustAfter.policies[id] ?? []),
  ];
  return deltas.filter(
    (delta) =>
      isPolicyPath(trust.current.settings, delta.path) &&
      !inForce.some(({ files }) => (files[delta.path] ?? null) === delta.new),
  );
}

export function unsignedPolicy(path: string): Finding {
  if (imitatesKit(path)) {
    const message = `${path} would be taken for a file in .skill/ on some file systems.`;
    return {
      rule: "policy-approved",
      path,
      message,
      next: { actor: "agent", repair: "Rename or remove it" },
    };
  }
  return {
    rule: "policy-approved",
    path,
    message: `${path} is policy, and no approval covers this edit.`,
    next: SIGN_POLICY,
  };
}
