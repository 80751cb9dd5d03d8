// What the person's picks and drafts add up to.
import type { Draft, Reply, ShownGate } from "../../protocol.ts";

export type Verdict = "accept" | "back" | "later";

/** What they have picked by hand, for one gate. */
export interface Pick {
  verdict?: Verdict;
  choice?: string;
}

export interface Standing {
  gate: ShownGate;
  verdict: Verdict;
  choice?: string;
  comments: string[];
  /** The gates that it builds on, and that are not accepted. */
  heldBy: string[];
}

/** The picks that a decision stands for, in a tab that did not make it too. */
export function picksIn(
  { accepted = [], rejection }: Reply,
  gates: ShownGate[],
): Map<string, Pick> {
  const picks = new Map<string, Pick>(gates.map(({ gate }) => [gate, { verdict: "later" }]));
  for (const gate of rejection?.gates ?? []) picks.set(gate, { verdict: "back" });
  for (const { gate, choice } of accepted) picks.set(gate, { verdict: "accept", choice });
  return picks;
}

/** A gate with a comment goes back, and any other is accepted, unless they pick otherwise. */
export function standingsOf(
  gates: ShownGate[],
  picks: Map<string, Pick>,
  drafts: Draft[],
): Standing[] {
  const standings: Standing[] = [];
  for (const gate of gates) {
    const written = drafts.filter((draft) => draft.gate === gate.gate && draft.text.trim());
    const { verdict = written.length > 0 ? "back" : "accept", choice = gate.choice } =
      picks.get(gate.gate) ?? {};
    const heldBy = standings
      .filter((earlier) => earlier.verdict !== "accept" && gate.after.includes(earlier.gate.gate))
      .map((earlier) => earlier.gate.gate);
    standings.push({
      gate,
      verdict: verdict === "accept" && heldBy.length > 0 ? "later" : verdict,
      choice,
      comments: written.map(({ about, text }) => commentOf(about, text, gates.length)),
      heldBy,
    });
  }
  return standings;
}

/** One rejection holds them all, so a comment on a whole gate names it, where there are several. */
function commentOf(about: string, text: string, gates: number): string {
  const isOnGate = about.endsWith(":");
  return isOnGate && gates === 1 ? text.trim() : `${about} ${text.trim()}`;
}

export const withVerdict = (standings: Standing[], wanted: Verdict) =>
  standings.filter(({ verdict }) => verdict === wanted);

export function replyOf(standings: Standing[]): Reply {
  const back = withVerdict(standings, "back");
  const rejection = {
    gates: back.map(({ gate }) => gate.gate),
    comments: back.flatMap(({ comments }) => comments),
  };
  return {
    accepted: withVerdict(standings, "accept").map(({ gate, choice }) => ({
      gate: gate.gate,
      choice,
    })),
    rejection: back.length > 0 ? rejection : undefined,
  };
}
