// What the commit judge is told about one commit.
import { trust } from "../core/facts.ts";

export function commitFacts({ trust: before = trust(), trustAfter = before, ...facts } = {}) {
  return { deltas: [], open: [], touched: [], trust: before, trustAfter, ...facts };
}

/** A commit that takes one change from `before` to `after`. A merge has a list before it. */
export function step(before, after, facts = {}) {
  return commitFacts({ touched: [{ before: [before ?? []].flat(), after }], ...facts });
}
