// What the person has picked and not yet sent. The browser keeps it, so that a reload does not turn "Later" into "Accept".
import { useState } from "preact/hooks";
import type { Pick } from "./verdicts.ts";

type Picks = Map<string, Pick>;

export function usePicks(sitting: string): [Picks, (gate: string, picked: Pick) => void] {
  const name = `picks ${sitting}`;
  const [picks, setPicks] = useState(() => kept(name));

  function pick(gate: string, picked: Pick): void {
    const all = new Map(picks).set(gate, { ...picks.get(gate), ...picked });
    setPicks(all);
    localStorage.setItem(name, JSON.stringify([...all]));
  }
  return [picks, pick];
}

function kept(name: string): Picks {
  try {
    return new Map(JSON.parse(localStorage.getItem(name) ?? "[]"));
  } catch {
    // A browser may be set to refuse all storage.
    return new Map();
  }
}
