import { skill } from "../command-line.ts";
import type { Finding } from "../finding.ts";
import { gateState, lastApproval, whyStale } from "../gates.ts";
import type { Proof } from "./proof.ts";

export const gateApproved: Proof = (stage, { change, trust, code }) =>
  (stage.gates ?? []).flatMap(({ id }): Finding[] => {
    const { open, signed } = gateState(change, id, trust, code?.manifest);
    if (open) return [];
    const earlier = lastApproval(change, id);
    const message = signed
      ? `Gate ${id} has ${signed.people.length} of the ${signed.required} approvals it needs.`
      : `Gate ${id} ${earlier ? `needs a new approval: ${whyStale(change, id, earlier)}` : "has no approval"}.`;
    return [
      { rule: "gate-approved", message, next: { actor: "human", command: skill("approve") } },
    ];
  });
