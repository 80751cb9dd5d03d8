// What callers make of the gaps.
import type { Delta } from "../../workflow/manifest.ts";
import { byPath } from "../../workflow/manifest.ts";
import type { Policy } from "../../workflow/policy.ts";
import { isGuarded, isRetired } from "../../workflow/policy.ts";
import type { Gaps } from "./facts.ts";
import type { SignedManifest } from "./signed-manifests.ts";

/** The gaps after edits that bring no approval with them. */
export function withFurtherEdits<T extends Gaps>(
  gaps: T,
  deltas: readonly Delta[],
  policy: Policy,
): T {
  const open = new Map(gaps.uncovered.map((delta) => [delta.path, delta]));
  for (const delta of deltas) {
    const known = open.get(delta.path);
    if (known) open.set(delta.path, { ...known, new: delta.new });
    else if (!isRetired(policy) && isGuarded(policy.settings, delta.path))
      open.set(delta.path, delta);
  }
  const left = [...open.values()].filter(
    (delta) => delta.old !== delta.new || Object.hasOwn(gaps.conflicts, delta.path),
  );
  return { ...gaps, uncovered: left.sort(byPath) };
}

/** The approvals that no longer cover what they were given for, with the paths in question. */
export function staleManifests({
  uncovered,
  conflicts,
  mismatches,
  manifests,
}: Gaps): { signed: SignedManifest; paths: string[] }[] {
  if (uncovered.length === 0) return [];
  const flawed = new Set(flawedIn({ manifests }).map(({ key }) => key));
  const blamed = new Map<string, string[]>();
  for (const { path } of uncovered) {
    const mismatch = Object.hasOwn(mismatches, path) ? mismatches[path] : undefined;
    const replaced = Object.hasOwn(conflicts, path) ? (conflicts[path] as string[]) : [];
    const keys = mismatch ? [mismatch, ...replaced.filter((key) => flawed.has(key))] : replaced;
    for (const key of keys) {
      if (!blamed.has(key)) blamed.set(key, []);
      blamed.get(key)?.push(path);
    }
  }
  return manifests.flatMap((signed) => {
    const paths = blamed.get(signed.key);
    return paths ? [{ signed, paths }] : [];
  });
}

export const flawedIn = ({ manifests }: Pick<Gaps, "manifests">) =>
  manifests.filter(({ flaw }) => flaw);
