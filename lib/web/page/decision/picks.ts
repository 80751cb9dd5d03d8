// What the person has picked and not yet sent. The browser keeps it, so that a reload does not turn "Later" into "Accept".
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { keep, kept } from "../storage.ts";
import type { Pick } from "./verdicts.ts";

type Picks = Map<string, Pick>;

/** They outlast reading the change again, until it is decided. */
export function usePicks(
  sitting: string,
  change: string | undefined,
  isDecided: boolean,
): [Picks, (gate: string, picked: Pick) => void] {
  const name = `picks ${change ?? sitting}`;
  const [latest, setPicks] = useState<Picks>();
  const earlier = useMemo(() => keptPicks(name, sitting), [name]);
  const picks = latest ?? earlier;
  useLayoutEffect(() => {
    if (isDecided) keep("localStorage", name, undefined);
  }, [isDecided, name]);

  function pick(gate: string, picked: Pick): void {
    const all = new Map(picks).set(gate, { ...picks.get(gate), ...picked });
    setPicks(all);
    keep("localStorage", name, JSON.stringify({ sitting, picks: [...all] }));
  }
  return [picks, pick];
}

/** An "Accept" was said of one screen. On another, it would overrule a new comment. */
function keptPicks(name: string, sitting: string): Picks {
  const saved = JSON.parse(kept("localStorage", name) ?? "{}");
  const picks: Picks = new Map(saved.picks);
  if (saved.sitting === sitting) return picks;
  for (const [gate, { verdict, choice }] of picks)
    if (verdict === "accept") picks.set(gate, { choice });
  return picks;
}
