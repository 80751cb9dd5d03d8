import { distance } from "fastest-levenshtein";

/** A question to follow "unknown ...", or nothing when no known word is near. */
export function didYouMean(word: string, known: readonly string[], prefix = ""): string {
  const typed = word.toLowerCase();
  const letters = (text: string) => [...text].sort().join("");
  // An abbreviation, or letters in the wrong order, count as one slip.
  const slips = (name: string) =>
    (typed.length > 1 && name.startsWith(typed)) || letters(name) === letters(typed)
      ? 1
      : distance(typed, name);
  const fewest = Math.min(...known.map(slips), typed.length > 4 ? 2 : 1);
  const near = known.filter((name) => slips(name) === fewest).map((name) => prefix + name);
  return near.length > 0 ? ` Did you mean ${near.join(" or ")}?` : "";
}
