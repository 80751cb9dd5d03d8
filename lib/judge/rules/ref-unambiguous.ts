// git looks a short name up in several places, and a tag comes before a branch. So a pushed ref can stand in for another.
import type { Finding } from "../../workflow/finding.ts";

const REPLACEMENTS = "refs/replace/";
/** What a clone or git itself already means by a short name. */
const TAKEN =
  /^((refs|heads|tags|remotes|origin|upstream)\/|(origin|upstream|([a-z]+_)*head|[0-9a-f]{40}|[0-9a-f]{64})$)/;
/** A branch called origin or upstream/x is common, and no clone reads it under that name. */
const TAKEN_FOR_BRANCHES = /^(refs\/|(([a-z]+_)*head|[0-9a-f]{40}|[0-9a-f]{64})$)/;

/** Some file systems cannot tell names apart by case or by how an accent is encoded. */
const fold = (name: string) => name.normalize().toLowerCase();

/** For a ref that a push creates or moves. `targets` are the full names of the guarded branches. */
export function refUnambiguous(ref: string, targets: readonly string[]): Finding[] {
  const confusion = confusionOf(ref, targets);
  if (!confusion) return [];
  return [
    {
      rule: "ref-unambiguous",
      message: `${ref} ${confusion}.`,
      next: { actor: "agent", repair: "Leave it out, or give it another name" },
    },
  ];
}

function confusionOf(ref: string, targets: readonly string[]): string | undefined {
  if (targets.includes(ref)) return undefined;
  const folded = fold(ref);
  if (folded.startsWith(REPLACEMENTS)) return "would have git serve one object in place of another";

  const [, place = "", short = ""] = /^refs\/(heads\/|tags\/|remotes\/)?(.*)/s.exec(folded) ?? [];
  const imitated = targets.find((target) =>
    imitates(place, short, fold(target).slice("refs/heads/".length)),
  );
  if (imitated) return `could be taken for the target, ${imitated}`;
  if (place === "remotes/") return undefined;
  return (place === "heads/" ? TAKEN_FOR_BRANCHES : TAKEN).test(short)
    ? "could be taken for another ref, or for a commit"
    : undefined;
}

function imitates(place: string, short: string, target: string): boolean {
  if (place === "remotes/") return false;
  if (short === target) return true;
  // A remote can have any name, but a branch hides one only once somebody checks it out.
  if (place === "tags/") return short.endsWith(`/${target}`);
  return ["origin", "upstream", "heads"].some((prefix) => short === `${prefix}/${target}`);
}
