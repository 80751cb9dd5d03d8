import type { Signature } from "./approval.ts";
import type { Finding } from "./finding.ts";
import { matchesList, within } from "./people.ts";
import { gateRule, type Policy, type Settings, type Signer } from "./policy.ts";

/** Refuses a policy under which some gate could never open again. */
export function lockOuts({ settings, signers }: Policy, now: number): Finding[] {
  const needsSecurityKey = settings.require_touch || settings.require_pin;
  const usable = (signer: Signer) =>
    within(signer, now) &&
    (!signer.namespaces || matchesList(signer.namespaces, "git")) &&
    (signer.certAuthority || !needsSecurityKey || signer.type.startsWith("sk-"));
  // A key listed under two names still belongs to the first.
  const keys = [
    ...new Map(
      signers
        .filter(usable)
        .toReversed()
        .map((signer) => [signer.key, signer]),
    ).values(),
  ];

  return [...new Set(["policy", ...Object.keys(settings.gates)])].flatMap((gate): Finding[] => {
    const { people, required = 1 } = gateRule(settings, gate);
    const able = new Set(
      keys.flatMap(({ principals, certAuthority }) =>
        certAuthority
          ? (people?.filter((person) => matchesList(principals, person)) ?? [])
          : principals.slice(0, 1).filter((person) => people?.includes(person) ?? true),
      ),
    );
    if (able.size >= required || (!people && keys.some(({ certAuthority }) => certAuthority)))
      return [];
    return [
      {
        rule: "signers-sufficient",
        message: `That would lock everyone out: ${gate} needs ${required} ${required === 1 ? "signer" : "signers"}, and ${able.size} would have a usable key.`,
        next: { actor: "human", repair: "Add a signer first, or ask for fewer" },
      },
    ];
  });
}

/** A public key does not say whether it attests a touch or a PIN, so whoever demands one must show it in signing. */
export function unprovenDemands(
  before: Settings,
  after: Settings,
  signature: Signature,
): Finding[] {
  return (["touch", "pin"] as const)
    .filter((flag) => after[`require_${flag}`] && !before[`require_${flag}`] && !signature[flag])
    .map((flag) => ({
      rule: "signers-sufficient",
      message: `That could lock everyone out: your own signature would not meet require_${flag}.`,
      next: { actor: "human", repair: "Sign this edit with a security key that does" },
    }));
}
