import { type Finding, listSome } from "../../workflow/finding.ts";
import type { Permission } from "./code-in-stage.ts";

/** A result signs all the uncovered code in its scope, so one change must own all of a branch's. */
export function oneWriter({ writers }: Permission, unapproved: readonly string[]): Finding[] {
  const owned = unapproved.filter((path) => writers.some(({ scope }) => scope(path)));
  if (writers.length < 2 || writers.some(({ scope }) => owned.every(scope))) return [];
  return [secondWriter(writers.map(({ change }) => change.state.name))];
}

export function secondWriter(names: readonly string[]): Finding {
  return {
    rule: "one-writer",
    message: `Only one change on a branch may have unapproved code, and ${listSome(names)} each would.`,
    next: {
      actor: "agent",
      repair: "Finish one first, or work on the other in a branch of its own",
    },
  };
}
