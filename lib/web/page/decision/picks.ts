// What the person has picked and not yet sent. The browser keeps it, so that a reload does not turn "Later" into "Accept".
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { keep, kept } from "../storage.ts";
import type { Pick } from "./verdicts.ts";

type Picks = Map<string, Pick>;

/** They outlast reading the subject again, until it is decided. */
export function usePicks(
  subject: string,
  isDecided: boolean,
): [Picks, (gate: string, picked: Pick) => void] {
  const name = `picks ${subject}`;
  const [latest, setPicks] = useState<Picks>();
  const earlier = useMemo(
    (): Picks => new Map(JSON.parse(kept("localStorage", name) ?? "[]")),
    [name],
  );
  const picks = latest ?? earlier;
  useLayoutEffect(() => {
    if (isDecided) keep("localStorage", name, undefined);
  }, [isDecided, name]);

  function pick(gate: string, picked: Pick): void {
    const all = new Map(picks).set(gate, { ...picks.get(gate), ...picked });
    setPicks(all);
    keep("localStorage", name, JSON.stringify([...all]));
  }
  return [picks, pick];
}
