import { UsageError } from "../../errors.ts";
import { skill } from "../../workflow/command-line.ts";
import { impossible, type Refusal } from "../../workflow/finding.ts";
import { type PendingGate, pendingGates } from "../work/pending-gates.ts";
import type { Work } from "../work/work.ts";
import type { Decision } from "./person.ts";

/** The gates that were named, or else all that are due. */
export function selectGates(
  work: Work,
  named: Decision[],
  refused: string,
): PendingGate[] | Refusal {
  const pending = pendingGates(work);
  const { stage, blockers } = work.standing;
  const notNow = (message: string): Refusal => ({
    refused,
    findings: [
      ...impossible(refused, message, work.aimed({ actor: "agent", command: skill("next") }))
        .findings,
      ...blockers.filter(({ rule }) => rule !== "gate-approved"),
    ],
  });
  if (named.length === 0) {
    const due = pending.filter((gate) => gate.due);
    return due.length > 0
      ? due
      : notNow(`No gate of ${work.name} can be opened yet; it is in ${stage.id}.`);
  }

  for (const { gate, choice } of named) {
    const known = Object.keys(work.change.gates);
    if (!known.includes(gate))
      throw new UsageError(`${work.name} has no gate "${gate}". It has: ${known.join(", ")}.`);
    const found = pending.find(({ id }) => id === gate);
    if (!found)
      return notNow(`Gate ${gate} is not waiting for approval; ${work.name} is in ${stage.id}.`);
    if (choice !== undefined && !found.choices?.includes(choice)) {
      throw new UsageError(
        `Gate ${gate} takes ${found.choices ? `one of: ${found.choices.join(", ")}` : "no choice"}.`,
      );
    }
    const skipped = pending.find(
      ({ id, rank }) =>
        rank < found.rank && found.rank < Infinity && !named.some((other) => other.gate === id),
    );
    if (skipped) return notNow(`Gate ${gate} builds on ${skipped.id}, which comes first.`);
  }
  return pending.flatMap((gate) => {
    const wanted = named.find((one) => one.gate === gate.id);
    return wanted ? [{ ...gate, choice: wanted.choice ?? gate.choice }] : [];
  });
}
