import { isWarning, type Observation } from "../../workflow/proving/observations.ts";
import { printableLine } from "./printable.ts";

export function formatObservations(observations: readonly Observation[]): string {
  return observations
    .map((one) => `${isWarning(one) ? "WARNING" : "Note"}: ${printableLine(one.text)}`)
    .join("\n");
}
