import { distance } from "fastest-levenshtein";

const sortedLetters = (word: string) => [...word].sort().join("");

/** An abbreviation, or letters in the wrong order, count as one slip. */
function slips(typed: string, meant: string): number {
  if (typed.length > 1 && meant.startsWith(typed)) return 1;
  if (sortedLetters(typed) === sortedLetters(meant)) return 1;
  return distance(typed, meant);
}

/** A question to follow "unknown ...", or nothing when no known word is near. */
export function didYouMean(word: string, known: readonly string[], prefix = ""): string {
  const typed = word.toLowerCase();
  const allowed = typed.length > 4 ? 2 : 1;
  const fewest = Math.min(allowed, ...known.map((name) => slips(typed, name)));
  const near = known.filter((name) => slips(typed, name) === fewest);
  if (near.length === 0) return "";
  return ` Did you mean ${near.map((name) => prefix + name).join(" or ")}?`;
}
